import pytest

from codir.api.middleware.keyless import may_get_originals
from codir.settings import Settings


def request(peer="127.0.0.1", http_version="1.1", headers=()):
    headers = {"host": "127.0.0.1:8000"} | dict(headers)
    raw = [(name.encode(), value.encode()) for name, value in headers.items()]
    return {"client": (peer, 50000), "http_version": http_version, "headers": raw}


FORWARDING = [
    *("forwarded", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "via", "x-real-ip"),
    *("cf-connecting-ip", "true-client-ip", "tailscale-user-login", "x-envoy-external-address"),
]
PROXIED = [
    *(request(headers={name: "127.0.0.1"}) for name in FORWARDING),
    *(request(headers={"host": host}) for host in ("nas", "192.0.2.7:8000", "localhost.lan", "")),
    request(headers={"referer": "http://nas/#localhost"}),
    request(headers={"origin": "https://photos.example.org"}),
    request(peer="192.0.2.7"),
    request(http_version="1.0"),
]


@pytest.mark.parametrize("proxied", PROXIED)
def test_a_proxied_request_needs_a_key_or_the_setting(proxied):
    assert not may_get_originals(Settings(), proxied)
    assert may_get_originals(Settings(api_key="k"), proxied)
    assert may_get_originals(Settings(originals=True), proxied)


@pytest.mark.parametrize("host", ["127.0.0.1:8000", "LOCALHOST:8000", "[::1]:8000", "a.localhost"])
def test_a_direct_request_is_served_only_while_the_service_listens_on_loopback(host):
    direct = request("::1", headers={"host": host, "referer": f"http://{host}/?must=dog"})
    assert may_get_originals(Settings(), direct)
    assert may_get_originals(Settings(host="localhost"), direct)
    assert not may_get_originals(Settings(host="0.0.0.0"), direct)
    assert not may_get_originals(Settings(host="nas"), direct)
    assert not may_get_originals(Settings(originals=False, api_key="k"), direct)
