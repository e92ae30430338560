"""The manifest's versions. A bundle may be mounted read-only, so it is migrated in memory."""

from typing import Any

from codir.formats import Format


def _name_the_search_space(fields: dict[str, Any]) -> None:
    """Migrate version 1 to 2. Until then every model ranked by labels."""
    fields["ranking"]["space"] = "labels"


MANIFEST_FORMAT = Format[dict[str, Any]]([_name_the_search_space])
