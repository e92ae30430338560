"""HTTP to Qdrant that notices a lost node in seconds, and then tries another of the same name."""

import socket
import time
from urllib.request import getproxies, proxy_bypass

import httpx

_CONNECT_SECONDS = 2
# A node that is cut off closes no connection. The last option also keeps the system from
# delivering an abandoned write much later, after a newer one.
_TCP = {"TCP_KEEPIDLE": 1, "TCP_KEEPINTVL": 1, "TCP_KEEPCNT": 3, "TCP_USER_TIMEOUT": 3000}


class Transport(httpx.HTTPTransport):
    """Connects to each address of the server's name in turn, with TCP keep-alives."""

    def __init__(self, url: httpx.URL) -> None:
        options = [(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)] + [
            (socket.IPPROTO_TCP, getattr(socket, name), value)
            for name, value in _TCP.items()
            if hasattr(socket, name)
        ]
        # httpx reads the environment's proxies only for its own transport.
        proxies = {} if proxy_bypass(url.netloc.decode()) else getproxies()
        proxy = proxies.get(url.scheme) or proxies.get("all")
        super().__init__(socket_options=options, proxy=proxy)

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        """Send `request`, and once more if the connection fails before the read timeout."""
        limits, began = request.extensions["timeout"], time.monotonic()
        limits["connect"] = _CONNECT_SECONDS
        try:
            return super().handle_request(request)
        except httpx.TransportError:
            if time.monotonic() - began >= limits["read"]:  # It is there, and busy.
                raise
            return super().handle_request(request)  # No request of codir's does harm twice.
