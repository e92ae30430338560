import csv

import pytest
from playwright.sync_api import expect

from tests.serving import serving
from tests.web.actions import choose, drop

HTML = "<b id=injected>big</b>"
EXAMPLES = "size;shade;kind\n" + "".join(
    f"{size},5;{'red' if size % 2 else 'blue'};{HTML if size > 40 else 'small'}\n"
    for size in range(80)
)


@pytest.fixture(scope="module")
def service(tmp_path_factory, bundle):
    with serving(tmp_path_factory.mktemp("data"), bundle) as service:
        yield service


def test_from_a_dropped_table_to_scores_and_a_csv_of_predictions(page, service):
    page.goto(service.url)
    page.get_by_role("link", name="Tables").click()
    expect(page.get_by_role("heading", name="Predict a column")).to_be_visible()
    drop(page, "Drop the table", "My fruit.csv", EXAMPLES.encode())
    page.get_by_label("Column to predict").select_option("kind")
    page.get_by_label("Use shade").uncheck()
    page.get_by_role("button", name="Train").click()

    expect(page.get_by_role("heading", name="Validation")).to_be_visible(timeout=60_000)
    card = service.http.get("/tabular/models/My-fruit").json()
    assert [column["name"] for column in card["columns"]] == ["size"]
    ours, baseline = (card["validation"][side]["log_loss"] for side in ("model", "baseline"))
    log_loss = page.locator(".score", has_text="Log-loss")
    expect(log_loss.locator("strong")).to_have_text(f"{ours:.3f}")
    expect(log_loss).to_contain_text(f"Baseline {baseline:.3f}")

    choose(page, "Choose rows to predict", {"wrong.csv": b"weight,age\n1,2\n"})
    expect(page.get_by_role("alert")).to_contain_text("size")
    choose(page, "Choose rows to predict", {"new.csv": b"size,note\n3,a\n77,b\n"})
    predicted = page.get_by_role("region", name="Predictions").locator("strong")
    expect(predicted).to_have_text(["small", HTML])
    expect(page.locator("#injected")).to_have_count(0)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    with download.value.path().open(encoding="utf-8-sig") as file:
        rows = [(row["note"], row["prediction"]) for row in csv.DictReader(file)]
    assert rows == [("a", "small"), ("b", HTML)]

    page.get_by_role("button", name="Delete this model").click()
    page.get_by_role("button", name="Delete", exact=True).click()
    expect(page.get_by_role("heading", name="Predict a column")).to_be_visible()
    assert service.http.get("/tabular/models").json()["models"] == []


def test_a_table_that_cannot_be_learnt_from_shows_why_and_keeps_the_form(page, service):
    table = b"size,kind\n1,same\n2,same\n3,same\n"
    refusal = service.http.put("/tabular/models/x?target=kind", files={"file": ("a.csv", table)})
    page.goto(f"{service.url}/#tables")
    choose(page, "Choose a table", {"a.csv": table})
    page.get_by_label("Column to predict").select_option("kind")
    page.get_by_role("button", name="Train").click()
    expect(page.get_by_role("alert")).to_have_text(refusal.json()["detail"])
    expect(page.get_by_role("button", name="Train")).to_be_enabled()
