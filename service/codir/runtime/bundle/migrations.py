"""The manifest's versions. A bundle may be mounted read-only, so it is migrated in memory."""

from typing import Any

from codir.formats import Format

MANIFEST_FORMAT = Format[dict[str, Any]]()
