from fastapi.testclient import TestClient
from prometheus_client.parser import text_string_to_metric_families

from codir.api.app import create_app
from codir.settings import Settings
from tests.api.asking import refusal
from tests.serving import until


def counted(http):
    return {
        (sample.labels["route"], sample.labels["status"]): sample.value
        for family in text_string_to_metric_families(http.get("/metrics").text)
        for sample in family.samples
        if sample.name == "codir_requests_total"
    }


def test_requests_are_counted_by_route_and_not_by_path(http):
    before = counted(http).get(("GET /images/{id}", "404"), 0)
    for path in "/images/unheard-1", "/images/unheard-2", "/unheard":
        http.get(path)
    assert counted(http)["GET /images/{id}", "404"] == before + 2
    assert "unheard" not in http.get("/metrics").text


def test_a_fault_is_logged_and_the_client_gets_only_its_id(tmp_path, caplog):
    app = create_app(Settings(data_dir=tmp_path))
    app.add_api_route("/fault", lambda: 1 / 0)
    answer = TestClient(app, "http://localhost").get("/fault")
    assert answer.headers["x-request-id"] in refusal(answer, 500)
    assert "division" in caplog.text and "division" not in answer.text


def test_a_request_is_logged_under_the_id_that_its_answer_carries(service):
    made = service.http.get("/labels", headers={"X-Request-ID": "not fit] for a log"})
    kept = service.http.get("/model", headers={"X-Request-ID": "trace-7"})
    assert kept.headers["x-request-id"] == "trace-7"
    until(lambda: "[trace-7] GET /model 200" in service.log())
    assert f"[{made.headers['x-request-id']}] GET /labels 200" in service.log()
    assert "not fit" not in service.log()
