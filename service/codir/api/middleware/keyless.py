"""Whom a service without a key lets in: anyone but another site's page."""

import ipaddress
import re
import socket
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import Scope

from codir.api.problems import problem
from codir.settings import Settings

# Public DNS has no such names, so no site can point one at this machine (DNS rebinding).
_PRIVATE_SUFFIXES = (".localhost", ".local", ".lan", ".internal", ".home.arpa")
# The headers in which proxies, tunnels and CDNs say whom they speak for.
_PROXY_HEADER = re.compile(
    r"forwarded|(real|client|connecting|remote)-?(ip|addr)|^(via|cdn-loop|x-scheme|x-varnish)$"
    r"|^(cf|tailscale|x-envoy|x-original|x-arr|x-amzn)-"
)


def may_get_originals(settings: Settings, scope: Scope) -> bool:
    """Return whether a request that passed `AccessMiddleware` may be given originals."""
    if settings.originals is not None:
        return settings.originals
    return bool(settings.api_key) or (_is_loopback(settings.host) and _is_direct(scope))


def _is_direct(scope: Scope) -> bool:
    """Return whether a request comes from this machine, with no sign of a proxy on the way."""
    headers = Headers(scope=scope)
    # By default nginx adds no header and sends our own address as the host. It still gives itself
    # away by speaking HTTP/1.0, or by passing on the address of the page that a browser shows.
    if scope["http_version"] == "1.0" or any(map(_PROXY_HEADER.search, headers)):
        return False
    pages = map(_address, headers.getlist("origin") + headers.getlist("referer"))
    hosts = map(_hostname, [headers.get("host", ""), *pages])
    peer = scope["client"][0] if scope.get("client") else ""
    return all(map(_is_loopback, [peer, *hosts]))


def _is_loopback(host: str) -> bool:
    """Return whether a host name or IP address can only mean this machine."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


class SiteCheck:
    """Refuses a request that comes from another site's page, or under an unknown host name."""

    def __init__(self, settings: Settings) -> None:
        self._listed = {_address(host) for host in settings.allowed_hosts.split(",")} - {""}
        self._names = set(map(_hostname, [*self._listed, socket.gethostname(), settings.host]))

    def refusal(self, headers: Headers) -> Response | None:
        """Return the answer that turns a request away, or None if it may pass."""
        host = _hostname(headers.get("host", "localhost"))
        if not self._is_our_name(host):
            return problem(
                403,
                f"This service does not know itself by the name `{host}`. "
                "Add the name to CODIR_ALLOWED_HOSTS, or set CODIR_API_KEY.",
            )
        if not self._is_from_our_page(headers):
            return problem(
                403,
                "Another site's page may not use this service. If this is the service's own page, "
                "behind a proxy, pass the Host header on, or add the page's name (and port, if its "
                "address shows one) to CODIR_ALLOWED_HOSTS.",
            )
        return None

    def _is_our_name(self, host: str) -> bool:
        """Return whether a host name is listed, or is one that public DNS cannot point here."""
        if host in self._names or host.endswith(_PRIVATE_SUFFIXES):
            return bool(host)
        try:
            ipaddress.ip_address(host)
        except ValueError:
            return bool(host) and "." not in host
        return True

    def _is_from_our_page(self, headers: Headers) -> bool:
        """Return whether a request comes from the service's own page, or from no browser."""
        if site := headers.get("sec-fetch-site"):
            return site in ("same-origin", "none")
        # Over plain HTTP to another machine, browsers send only the origin.
        if (origin := headers.get("origin")) is None:
            return True
        address = origin.partition("://")[2]
        ours = (headers.get("host"), headers.get("x-forwarded-host"))
        # With its port, since another program's page may be served under the same name.
        return address in ours or address in self._listed


def _address(entry: str) -> str:
    """Return the `name` or `name:port` in an entry, which may be a whole URL."""
    return entry.strip().lower().rpartition("://")[2].partition("/")[0]


def _hostname(address: str) -> str:
    """Return the lower-case name in `name:port`, or "" where there is none."""
    try:
        return (urlsplit(f"//{address}").hostname or "").rstrip(".")
    except ValueError:
        return ""
