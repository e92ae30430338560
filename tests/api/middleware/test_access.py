import httpx
import pytest

from tests.api.asking import KEY, refusal
from tests.pictures import encoded
from tests.serving import until

DOG = encoded("dog")


def test_with_a_key_only_the_probes_answer_without_it(guarded):
    guarded.http.put("/images/rex", content=DOG).raise_for_status()
    with httpx.Client(base_url=guarded.url, trust_env=False) as stranger:
        statuses = {
            f"{method} {path}": stranger.request(method, path.replace("{id}", "rex")).status_code
            for path, methods in stranger.get("/openapi.json").json()["paths"].items()
            for method in methods
        }
        assert stranger.get("/").is_success and stranger.get("/docs").is_success
    assert {route for route in statuses if statuses[route] != 401} == {"get /health", "get /ready"}
    assert guarded.http.get("/images/rex/preview").is_success


@pytest.mark.parametrize("given", ["", "Bearer", "Bearer wrong", f"Basic {KEY}", KEY, "Bearer é"])
def test_anything_but_the_key_is_refused(guarded, given):
    answer = guarded.http.get("/labels", headers={"Authorization": given.encode()})
    assert "Authorization: Bearer" in refusal(answer, 401)
    assert answer.headers["www-authenticate"] == "Bearer"


def test_the_key_counts_for_nothing_in_a_url_and_never_reaches_the_log(guarded):
    answer = guarded.http.get(f"/labels?key={KEY}", headers={"Authorization": ""})
    refusal(answer, 401)
    until(lambda: answer.headers["x-request-id"] in guarded.log())
    assert KEY not in guarded.log()


def test_with_a_key_any_host_name_will_do(guarded):
    assert guarded.http.get("/labels", headers={"Host": "anything.example.com"}).is_success


@pytest.mark.parametrize(
    "headers",
    [
        {"Sec-Fetch-Site": "cross-site", "Origin": "https://other.example"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site", "Host": "localhost:8000"},
        {"Origin": "http://other.example", "Host": "nas:8000"},
        {"Origin": "http://nas:9000", "Host": "nas:8000"},
        {"Origin": "http://photos.example.org:9000", "Host": "photos.example.org"},
        {"Origin": "null"},
        # After DNS rebinding, the browser takes the other site's page for the service's own.
        {"Host": "other.example:8000", "Origin": "http://other.example:8000"},
        {"Host": "localhost.other.example", "Sec-Fetch-Site": "same-origin"},
        {"Host": "other.example", "X-Forwarded-Host": "localhost"},
    ],
)
def test_without_a_key_another_sites_page_can_neither_read_nor_write(http, headers):
    refusal(http.post("/images", files={"files": DOG}, headers=headers), 403)
    refusal(http.get("/images", headers=headers), 403)
    assert http.get("/images").json()["total"] == 0


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "localhost:8000", "Sec-Fetch-Site": "same-origin"},
        {"Host": "[::1]:8000", "Sec-Fetch-Site": "none"},
        {"Host": "codir:8000"},
        {"Host": "192.168.1.5:8000", "Origin": "http://192.168.1.5:8000"},
        {"Host": "NAS.local", "Origin": "http://NAS.local"},
        {"Host": "photos.example.org", "Origin": "https://photos.example.org"},
        # A proxy that rewrites the Host.
        {"Origin": "http://photos.example.org"},
        {"Origin": "http://nas.fritz.box:8080", "Host": "nas.fritz.box"},
        {"Origin": "http://nas.lan", "X-Forwarded-Host": "nas.lan"},
    ],
)
def test_without_a_key_it_works_in_compose_on_a_lan_and_behind_a_proxy(http, headers):
    assert http.post("/images", files={"files": DOG}, headers=headers).is_success


def test_browsers_are_told_not_to_embed_frame_or_share_an_answer(http):
    preview = http.get(http.put("/images/rex", content=DOG).json()["preview_url"])
    assert preview.headers["cross-origin-resource-policy"] == "same-origin"
    assert "access-control-allow-origin" not in preview.headers
    policy = http.get("/").headers["content-security-policy"]
    assert "frame-ancestors 'none'" in policy and "unsafe" not in policy
