"""Stored formats and their versions. Each format lists its migrations beside its own code."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from codir.errors import InvalidInput

Stored = TypeVar("Stored")


@dataclass(frozen=True)
class Format(Generic[Stored]):
    """A stored format, whose version follows from its migrations."""

    migrations: Sequence[Callable[[Stored], None]] = ()
    """Each changes what is stored, in place. The first leads from version 1 to 2."""

    @property
    def version(self) -> int:
        return len(self.migrations) + 1

    def check(self, version: int, what: str) -> None:
        """Refuse a version that this release cannot read. `what` begins the message."""
        if version > self.version:
            raise InvalidInput(
                f"{what} was written by a newer codir (format {version}; this release reads up to "
                f"{self.version}). It was left untouched. Upgrade codir to open it."
            )
        if version < 1:
            raise InvalidInput(f"{what} is damaged: no release wrote a format {version}.")

    def migrate(self, stored: Stored, version: int, what: str) -> None:
        """Bring `stored` from `version` to the newest. `what` begins the message of a refusal."""
        self.check(version, what)
        for migration in self.migrations[version - 1 :]:
            migration(stored)
