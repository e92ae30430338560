"""The manifest's versions. A bundle may be mounted read-only, so it is migrated in memory."""

from typing import Any

from codir.formats import Format


def _name_the_search_space(fields: dict[str, Any]) -> None:
    """Migrate version 1 to 2. Until then every model ranked by labels."""
    fields["ranking"]["space"] = "labels"


def _name_the_encoder(fields: dict[str, Any]) -> None:
    """Migrate version 2 to 3. Until then no model pooled regions, or shared its records."""
    fields |= {"regions": False, "encoder_id": fields["id"]}


MANIFEST_FORMAT = Format[dict[str, Any]]([_name_the_search_space, _name_the_encoder])
