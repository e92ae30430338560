"""Signed preview URLs, which work where no header can be sent, as in an `<img>`."""

import hmac
import re
import time
from collections.abc import Callable

from codir.api.callers import Caller
from codir.gallery.admin import keys
from codir.settings import Settings
from codir.store.collection_ref import CollectionRef
from codir.store.registry import Registry, StoredKey

PARAMETER = "signature"
# A picture's URL stays the same for ten minutes, so that browsers can cache it. It then holds for
# 55 to 65 minutes in all.
_STEP_SECONDS, _LIFE_SECONDS = 600, 3900
_ADMIN = "admin"
_SIGNATURE = re.compile(r"(admin|[0-9a-f]{16})\.([0-9]{1,12})\.([0-9a-f]{32})")


class Signer:
    """Signs a preview's path for one key in one collection, and checks such signatures."""

    def __init__(self, settings: Settings, registry: Registry) -> None:
        assert settings.api_key
        self._registry = registry
        self._admin_hash = keys.digest(settings.api_key.get_secret_value())

    def signing(self, caller: Caller, ref: CollectionRef) -> Callable[[str], str]:
        """Return a function that adds the caller's signature to a `preview_url`."""
        expires = int(time.time()) // _STEP_SECONDS * _STEP_SECONDS + _LIFE_SECONDS
        start = f"?{PARAMETER}={caller.key.id if caller.key else _ADMIN}.{expires}."
        return lambda path: path + start + self._code(caller.key, ref, path, expires)

    def signer_of(self, signature: str, collection: str, path: str) -> Caller | None:
        """Return for whom a request's whole `path` was signed, unless that no longer holds."""
        if not (parts := _SIGNATURE.fullmatch(signature)) or int(parts[2]) < time.time():
            return None
        key = None if parts[1] == _ADMIN else keys.by_id(self._registry, parts[1])
        if key is None and parts[1] != _ADMIN:
            return None
        ref = key.collection if key else self._registry.find(collection)
        if not ref or not hmac.compare_digest(parts[3], self._code(key, ref, path, int(parts[2]))):
            return None
        return Caller.holding(key) if key else Caller("write")  # A URL is passed around.

    def _code(self, key: StoredKey | None, ref: CollectionRef, path: str, expires: int) -> str:
        # Under the registry's random secret, or a URL would let anyone test guesses at the key.
        signed = f"{key.hash if key else self._admin_hash} {ref.id} {expires} {path}"
        return hmac.digest(self._registry.secret, ascii(signed).encode(), "sha256").hex()[:32]
