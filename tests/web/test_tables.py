import csv
import io
import os

import pandas as pd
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
        service.http.get("/tabular/models")  # The first request waits for the libraries to load.
        yield service


def test_from_a_dropped_table_to_scores_and_a_csv_of_predictions(page, service):
    page.goto(service.url)
    page.get_by_role("link", name="Tables").click()
    expect(page.get_by_role("heading", name="Predict a column")).to_be_visible()
    drop(page, "Drop the table", "My fruit.csv", EXAMPLES.encode())
    page.get_by_label("Column to predict").select_option("kind")
    page.get_by_label("Use shade").uncheck()
    page.get_by_role("button", name="Fit the model").click()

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
    expect(predicted).to_have_text([HTML, "small"])
    expect(page.locator("#injected")).to_have_count(0)
    expect(page.locator(".reason").first).to_contain_text("size: 77")
    # What is saved is what is shown, though the model has changed since.
    other = EXAMPLES.replace("small", "tiny")
    service.http.put("/tabular/models/My-fruit?target=kind&method=paper", content=other)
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
    page.get_by_role("button", name="Fit the model").click()
    expect(page.get_by_role("alert")).to_have_text(refusal.json()["detail"])
    expect(page.get_by_role("button", name="Fit the model")).to_be_enabled()


def book(**sheets):
    file = io.BytesIO()
    with pd.ExcelWriter(file) as writer:
        for name, columns in sheets.items():
            pd.DataFrame(columns).to_excel(writer, sheet_name=name, index=False)
    return file.getvalue()


def test_a_price_from_a_second_sheet_comes_back_in_the_workbook(page, service):
    page.goto(f"{service.url}/#tables")
    areas = [20 + n * 37 % 100 for n in range(40)]
    flats = {"area": areas, "floor": 1, "price": [1000 * area + n for n, area in enumerate(areas)]}
    choose(page, "Choose a table", {"flats.xlsx": book(Cover={"note": ["Hello"]}, Flats=flats)})
    page.get_by_label("Sheet").select_option("Flats")
    expect(page.get_by_label("Column to predict")).to_have_value("price")

    page.get_by_label("Type of floor").select_option("category")
    # The name is taken after the page has loaded.
    service.http.put("/tabular/models/flats?target=kind&method=paper", content=EXAMPLES)
    page.get_by_role("button", name="Fit the model").click()
    page.get_by_role("button", name="Cancel").click()
    assert service.http.get("/tabular/models/flats").json()["target"] == "kind"
    page.get_by_role("button", name="Fit the model").click()
    page.get_by_role("button", name="Replace").click()
    expect(page.locator(".score", has_text="RMSE")).to_be_visible(timeout=60_000)
    assert service.http.get("/tabular/models/flats").json()["columns"][1]["type"] == "category"

    new = book(May={"area": [30], "floor": 1}, June={"area": [50, 100], "floor": 1})
    choose(page, "Choose rows to predict", {"new.xlsx": new})
    page.get_by_label("Sheet").select_option("June")
    shown = page.get_by_role("region", name="Predictions").locator("strong")
    expect(shown).to_have_count(2)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download XLSX").click()
    assert download.value.suggested_filename == "new-predicted.xlsx"
    saved = pd.read_excel(download.value.path(), "June", engine="calamine")["prediction"]
    assert list(saved) == pytest.approx([50_000, 100_000], rel=0.05)
    assert [float(x.replace(",", "")) for x in shown.all_inner_texts()] == pytest.approx(
        saved, abs=1
    )


def test_a_threshold_is_chosen_by_its_effect_and_answers_stand_by_their_rows(page, service):
    rows = "".join(
        f"{n % 10},{'rare' if n % 10 == 9 and n % 3 == 0 else 'usual'}\n" for n in range(120)
    )
    service.http.put("/tabular/models/rare?target=kind", content=f"size,kind\n{rows}")
    page.goto(f"{service.url}/#tables?model=rare")
    expect(page.locator(".score", has_text="Accuracy")).to_contain_text("Always “usual” 96.7%")
    expect(page.locator(".score", has_text="Accuracy").locator(".better")).to_have_count(0)
    expect(page.get_by_role("region", name="Confusion")).to_contain_text("Answered rare")
    # Read without the model's columns in mind, the first line would be taken for the header.
    choose(page, "Choose rows to predict", {"new.csv": b"From,Anna\nsize,note\n1,a\n9,b\n"})
    lines = page.get_by_role("region", name="Predictions").locator("tbody tr")
    expect(lines.locator("td:last-child")).to_have_text(["b", "a"])
    expect(lines.locator("td:first-child")).to_have_text(["4", "3"])
    expect(page.get_by_role("columnheader", name="Probability of “rare”")).to_be_visible()
    page.get_by_role("slider").fill("5")
    expect(page.locator(".threshold")).to_contain_text("finds 100% of the true “rare” rows")
    expect(lines.locator("strong")).to_have_text(["rare", "usual"])
    expect(page.get_by_text("1 of 2 rows in new.csv flagged “rare”")).to_be_visible()
    counts = page.get_by_role("region", name="Confusion").locator("td")
    expect(counts).to_have_text(["rare", "4", "0", "usual", "8", "108"])
    page.reload()
    expect(page.get_by_role("slider")).to_have_value("5")
    expect(counts).to_have_text(["rare", "4", "0", "usual", "8", "108"])
    choose(page, "Choose rows to predict", {"new.csv": b"size\n1\n9\n"})
    expect(lines.locator("strong")).to_have_text(["rare", "usual"])
    page.get_by_role("slider").press("End")
    expect(lines.locator("strong")).to_have_text(["usual", "usual"])


def test_a_model_takes_the_name_as_typed_and_shows_all_rows_with_nothing_clipped(page, service):
    page.set_viewport_size({"width": 1440, "height": 900})
    page.goto(f"{service.url}/#tables")
    name = "distance that the lorry drove in the last twelve months in kilometres"
    rows = "".join(
        f"{n * 37 % 90},{'needs a repair' if n * 37 % 90 > 70 else 'good'}\n" for n in range(60)
    )
    choose(page, "Choose a table", {"fuel.csv": f"{name},state\n{rows}".encode()})
    page.get_by_label("Model name").fill("Fuel use 2025")
    page.get_by_role("button", name="Fit the model").click()
    expect(page.get_by_role("heading", name="Fuel use 2025")).to_be_visible(timeout=60_000)
    new = "\n".join([name, *map(str, range(39)), "900"])
    choose(page, "Choose rows to predict", {"new.csv": new.encode()})
    expect(page.get_by_role("region", name="Predictions").locator("tbody tr")).to_have_count(40)
    expect(page.locator(".unusual")).to_have_text([f"Unusual {name}"])
    clipped = "all => all.filter(x => x.scrollWidth > x.clientWidth + 1).map(x => x.textContent)"
    parts = ".score, .pair .scroller, .pair td, .pair th, td:has(.reason), .reason span"
    assert page.locator(parts).evaluate_all(clipped) == []
    page.get_by_role("button", name="Delete this model").click()
    page.get_by_role("button", name="Delete", exact=True).click()
    expect(page.get_by_role("heading", name="Predict a column")).to_be_visible()


def test_a_late_answer_does_not_replace_a_newer_files(page, service):
    page.goto(f"{service.url}/#tables")
    expect(page.get_by_role("heading", name="Predict a column")).to_be_visible()
    page.route("**/tabular/inspect", lambda route: None, times=1)
    with page.expect_request("**/tabular/inspect"):
        drop(page, "Drop the table", "large.csv", EXAMPLES.encode())
    with page.expect_event("requestfailed"):
        drop(page, "Drop the table", "small.csv", b"a,b\n1,2\n")
    expect(page.get_by_role("heading", name="small.csv")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_file_that_changed_on_disk_is_named_as_the_cause(page, service, tmp_path):
    (file := tmp_path / "draft.csv").write_text(EXAMPLES)
    page.goto(f"{service.url}/#tables")
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a table").click()
    chooser.value.set_files(file)
    expect(page.get_by_role("heading", name="draft.csv")).to_be_visible()
    file.write_text(EXAMPLES * 2)
    os.utime(file, (0, 0))
    page.get_by_role("button", name="Fit the model").click()
    expect(page.get_by_role("alert")).to_contain_text("changed")
