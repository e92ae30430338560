import email
import io
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from filelock import FileLock
from PIL import Image

from tests.api.asking import begin, until_queued
from tests.serving import serving
from tests.tabular.made import csv_rows, customers, workbook

PREDICT = "/tabular/ifl-predict"
TRAIN, ROWS = customers(60), customers(4, seed=1).drop(columns="plan")


def records(frame):
    return json.loads(frame.to_json(orient="records"))


def upload(frame):
    return "data.csv", frame.to_csv(index=False).encode()


@pytest.fixture(scope="module")
def service(tmp_path_factory, bundle):
    with serving(tmp_path_factory.mktemp("data"), bundle) as running:
        files = {"file": upload(TRAIN)}
        running.http.put("/tabular/models/plans?target=plan", files=files).raise_for_status()
        yield running


@pytest.fixture
def http(service):
    return service.http


def test_fitting_at_once_and_a_stored_model_agree_over_json_and_files(http):
    body = {"train": records(TRAIN), "rows": records(ROWS)}
    at_once = http.post(f"{PREDICT}?target=plan", json=body).json()
    stored = http.post(f"{PREDICT}?model=plans", files={"rows": ("r.xlsx", workbook(ROWS))}).json()
    for answer, first in (at_once, 1), (stored, 2):
        assert [p.pop("row") for p in answer["predictions"]] == list(range(first, first + 4))
    assert at_once == stored
    assert [set(p) for p in stored["predictions"]] == [{"label", "probabilities", "unusual"}] * 4


def test_explain_adds_a_distance_to_each_class(http):
    files = {"train": upload(TRAIN), "rows": upload(ROWS)}
    answer = http.post(f"{PREDICT}?target=plan&method=paper&explain=true", files=files).json()
    assert list(answer["predictions"][0]["distances"]) == ["basic", "café", "pro"]


def test_csv_comes_when_it_is_preferred_with_its_warnings_in_a_header(http):
    def asking(accept):
        rows = {"rows": records(ROWS.assign(city="Århus"))}
        return http.post(f"{PREDICT}?model=plans", json=rows, headers={"Accept": accept})

    response = asking("text/csv, application/json;q=0.5")
    assert response.headers["content-type"] == "text/csv; charset=utf-8"
    assert list(csv_rows(response.text)[0])[:6] == [*ROWS, "prediction"]
    assert "'Århus'" in json.loads(response.headers["codir-warnings"])[0]
    assert len(asking("text/csv;q=0.1, application/json").json()["predictions"]) == 4


def test_a_files_headers_count_the_warnings_that_they_have_no_room_for(http):
    rows = {"rows": [dict.fromkeys(ROWS, "odd")]}
    warnings = http.post(f"{PREDICT}?model=plans", json=rows).json()["warnings"]
    headers = http.post(f"{PREDICT}?model=plans&format=same", json=rows).headers
    *shown, more = json.loads(headers["codir-warnings"])
    assert (shown, int(headers["codir-warning-count"])) == (warnings[:3], len(warnings))
    assert more.startswith(f"And {len(warnings) - 3} more")


def test_a_model_is_stored_grown_listed_and_deleted(http):
    url = "/tabular/models/life"
    card = http.put(
        f"{url}?target=plan&method=paper&ignore=city&types=score:category",
        json={"rows": records(TRAIN)},
    )
    assert http.get(url).json() == card.json()
    assert "city" not in card.json()["importance"]
    assert {"name": "score", "type": "category"}.items() <= card.json()["columns"][-1].items()
    grown = http.post(f"{url}/rows", files={"file": upload(ROWS.assign(plan="vip"))}).json()
    assert (grown["row_count"], grown["classes"][-1]) == (64, "vip")
    assert grown in http.get("/tabular/models").json()["models"]
    assert [http.delete(url).status_code, http.get(url).status_code] == [204, 404]


def test_a_table_may_be_the_whole_body(http):
    found = http.post("/tabular/inspect", content=upload(TRAIN)[1]).json()
    assert [column["name"] for column in found["columns"]] == list(TRAIN)


@pytest.mark.parametrize(
    ("query", "body", "status", "cause"),
    [
        ("model=plan", {"json": {"rows": [{}]}}, 404, "The stored ones are 'plans'"),
        ("", {"json": {"rows": [{}]}}, 422, "Name a stored `model`"),
        ("model=plans", {"json": {"rows": [{}], "train": []}}, 422, "one or the other"),
        ("model=plans&method=paper", {"json": {"rows": [{}]}}, 422, "method is blend"),
        ("", {"json": {"rows": [{}], "model": "plans"}}, 422, "go in the query"),
        ("model=plans", {"json": {"rows": [{"city": "x"}]}}, 422, "'Annual income'"),
        ("model=plans", {"json": {"rows": 3}}, 422, "list of row objects"),
        ("model=plans", {}, 422, "Send one table"),
        ("model=plans", {"files": {"rows": ("a.zip", b"PK\x03\x04")}}, 415, "a.zip"),
        ("model=plans", {"json": {"rows": [dict.fromkeys(range(2001))]}}, 413, "2,001 columns"),
    ],
)
def test_a_wrong_request_is_told_why(http, query, body, status, cause):
    response = http.post(f"{PREDICT}?{query}", **body)
    assert response.status_code == status
    assert cause in response.json()["detail"]


def test_only_fits_wait_behind_fits_and_those_whose_clients_left_are_dropped(service):
    http, table, photo = service.http, upload(TRAIN)[1], io.BytesIO()
    Image.new("RGB", (64, 64), "red").save(photo, "PNG")
    http.put("/tabular/models/old?target=plan&method=paper", content=table).raise_for_status()
    at_once = {"train": upload(TRAIN), "rows": upload(ROWS)}
    # Holding the model's lock keeps every thread for fits busy for as long as the test needs.
    with ThreadPoolExecutor() as pool, FileLock(service.data_dir / "tables/.slow.lock"):
        url = "/tabular/models/slow?target=plan&method=paper"
        fits = [pool.submit(http.put, url, content=table) for _ in range(2)]
        until_queued(service, 2)
        fits += [pool.submit(http.post, f"{PREDICT}?target=plan&method=paper", files=at_once)]
        with begin(service, "/tabular/models/plans/rows", Content_Length=len(table)) as leaving:
            leaving.sendall(table)
            until_queued(service, 4)
        until_queued(service, 3)

        for rows in upload(ROWS), ("large.xlsx", workbook(ROWS)):
            assert http.post(f"{PREDICT}?model=plans", files={"rows": rows}).status_code == 200
        assert http.post("/classify", content=photo.getvalue()).status_code == 200
        assert http.post("/tabular/inspect", content=table).status_code == 200
        assert http.delete("/tabular/models/old").status_code == 204
        assert not any(fit.done() for fit in fits)
    assert [fit.result().status_code for fit in fits] == [200] * 3
    http.put("/tabular/models/slow?target=plan", content=table)  # it queues behind them all
    assert http.get("/tabular/models/plans").json()["row_count"] == 60


def test_the_fronts_load_no_table_library_until_it_is_needed():
    script = "import sys, codir.api.app, codir.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"pandas", "sklearn", "lightgbm", "pyarrow"} & set(loaded)


def test_a_file_comes_back_in_its_own_form_with_a_threshold_and_reasons(http):
    sent = ROWS.to_csv(sep=";", decimal=",", index=False).encode("cp1252")
    query = "model=plans&format=same&reasons=true&positive=pro&threshold=0&encoding=cp1252"
    response = http.post(f"{PREDICT}?{query}", content=sent)
    assert response.headers["content-type"] == "text/csv; charset=cp1252"
    found = pd.read_csv(io.BytesIO(response.content), sep=";", decimal=",", encoding="cp1252")
    assert list(found["prediction"]) == ["pro"] * 4
    assert found.filter(like="probability").sum(axis=1).tolist() == pytest.approx([1] * 4, abs=1e-5)
    assert list(found)[-1] == "reason_3"


def test_a_preview_has_the_rows_with_their_reasons_and_the_file(http):
    rows = {"rows": upload(TRAIN[:12])}
    response = http.post(f"{PREDICT}?model=plans&format=preview", files=rows)
    head = f"Content-Type: {response.headers['content-type']}\r\n\r\n".encode()
    shown, file = email.message_from_bytes(head + response.content).get_payload()
    preview = json.loads(shown.get_payload(decode=True))
    whole = http.post(f"{PREDICT}?model=plans&reasons=true", files=rows).json()["predictions"]
    for ours, theirs in zip(preview["predictions"], whole, strict=True):
        assert ours["label"] == theirs["label"]
        assert ours["reasons"][0] == pytest.approx(theirs["reasons"][0])
    assert (preview["row_count"], preview["rows"][9][-1]) == (12, TRAIN["plan"][9])
    sure = [max(whole[place]["probabilities"].values()) for place in preview["order"]]
    assert sure == sorted(sure) and len(sure) == 12
    same = http.post(f"{PREDICT}?model=plans&format=same", files=rows)
    assert file.get_payload(decode=True) == same.content


def test_a_number_is_predicted_from_json_lines_and_scored_by_group(http):
    lines = TRAIN.to_json(orient="records", lines=True)
    card = http.put("/tabular/models/score?target=score&group=city", content=lines).json()
    assert (card["task"], card["held_out_by"]["column"]) == ("regression", "city")
    [found, *_] = http.post(f"{PREDICT}?model=score", content=lines).json()["predictions"]
    assert sorted(["value", "high", "low"], key=found.get) == ["low", "value", "high"]
    http.delete("/tabular/models/score")
