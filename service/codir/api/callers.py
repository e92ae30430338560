"""Who has sent a request, and what each route asks of its caller."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from codir.gallery.admin.messages import Access, KeyAccess
from codir.store.collection_ref import CollectionRef
from codir.store.registry import StoredKey

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])

_RANK: dict[Access | None, int] = {None: 0, "read": 1, "write": 2, "admin": 3}


@dataclass(frozen=True)
class Caller:
    """The sender of a request, as `request.state.caller`."""

    access: Access | None = None
    key: StoredKey | None = None  # None for the administrator, and for a stranger.

    @classmethod
    def holding(cls, key: StoredKey) -> "Caller":
        return cls(key.access, key)

    @property
    def collection(self) -> CollectionRef | None:
        """The one collection that the caller's key opens."""
        return self.key.collection if self.key else None

    def may(self, need: Access) -> bool:
        return _RANK[self.access] >= _RANK[need]


STRANGER = Caller()
ADMINISTRATOR = Caller("admin")  # Also everyone who is let in to a service that has no key.


def needs(access: KeyAccess) -> Callable[[Endpoint], Endpoint]:
    """Open a route to the keys with this `access`. Without this, it is the administrator's."""

    def declare(endpoint: Endpoint) -> Endpoint:
        vars(endpoint)["needs"] = access
        return endpoint

    return declare


def need_of(endpoint: Callable[..., Any]) -> Access:
    """Return what a route has declared that it `needs`."""
    return getattr(endpoint, "needs", "admin")
