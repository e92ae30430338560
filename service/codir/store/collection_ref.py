"""A collection's name, and where it is stored."""

import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from codir.errors import InvalidInput, NotFound

if TYPE_CHECKING:  # The shell imports this for its help, which must be quick.
    from codir.settings import Settings

COLLECTIONS = "collections"
NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,127}")  # An image's id has the same form.


@dataclass(frozen=True)
class CollectionRef:
    """Names one collection for its whole life: another of the same name gets another `id`.

    It is stored under that id, since `Acme` and `acme` would be one folder on macOS, and
    PostgreSQL cuts a name at 63 bytes. The default collection has none, and lies at the top.
    """

    name: str
    id: str

    @property
    def is_default(self) -> bool:
        return not self.id

    @property
    def path(self) -> PurePosixPath:
        """Its folder, relative to the data folder."""
        return PurePosixPath(COLLECTIONS, self.id) if self.id else PurePosixPath()

    @property
    def url_prefix(self) -> str:
        """What its routes begin with."""
        return url_prefix(self.name)

    def folder(self, settings: "Settings") -> Path:
        return settings.data_dir / self.path


DEFAULT = CollectionRef("default", "")


def url_prefix(name: str) -> str:
    """Return what the routes of the collection `name` begin with."""
    return "" if name == DEFAULT.name else f"/{COLLECTIONS}/{checked_name(name)}"


def checked_name(name: str) -> str:
    """Return `name`, or raise InvalidInput if no collection can have it."""
    if not isinstance(name, str) or not NAME.fullmatch(name):
        raise InvalidInput(
            f"{name!r:.140} cannot name a collection. Use 1 to 128 of A-Z, a-z, 0-9, '.', '_' and "
            "'-', starting with a letter or digit."
        )
    return name


def no_such_collection(name: str) -> NotFound:
    return NotFound(
        f"There is no collection '{name}'. Make it with PUT /collections/{name}, or with "
        f"`codir collections create {name}`."
    )
