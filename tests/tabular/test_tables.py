import io
import json
import shutil
from pathlib import Path

import pytest

from codir import InvalidInput, NotFound, Tables
from tests.tabular.made import customers, workbook

ROWS = customers(20, seed=1)
CSV = ROWS.to_csv(index=False).encode()


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    tables = Tables(tmp_path_factory.mktemp("data"))
    tables.fit("plans", customers(60), "plan", ignore="member")
    return tables


def test_a_table_is_a_path_bytes_a_file_a_list_or_a_frame(tables, tmp_path):
    (tmp_path / "rows.csv").write_bytes(CSV)
    frame = ROWS.astype({"joined": "datetime64[s]"})
    sources = tmp_path / "rows.csv", CSV, io.BytesIO(CSV), ROWS.to_dict("records"), frame
    first, *others = (tables.predict(source, "plans").predictions for source in sources)
    for other in others:
        assert [p.probabilities for p in other] == [p.probabilities for p in first]
    assert (ROWS["plan"] == [prediction.label for prediction in first]).mean() > 0.7
    with pytest.raises(InvalidInput, match="not StringIO"):
        tables.inspect(io.StringIO("a\n1\n"))


def test_an_option_without_effect_gets_a_warning(tables):
    idle = ["`sheet` had no effect: only a workbook has sheets."]
    assert tables.inspect(CSV, sheet="Sheet1").warnings == idle
    assert tables.fit("other", CSV, "plan", method="paper", sheet="Sheet1").warnings[:1] == idle
    mixed = tables.predict(CSV, train=workbook(customers(60)), target="plan", sheet="Sheet1")
    assert mixed.warnings == []
    for use in tables.predict, tables.evaluate:
        [warning] = use(CSV, "plans", target="plan").warnings
        assert warning.startswith("`target` had no effect")


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"model": "plans", "target": "city"}, InvalidInput, "This model's target is plan"),
        ({"model": "plans", "ignore": "city"}, InvalidInput, "`ignore` is for fitting"),
        ({"model": "plan"}, NotFound, "'plans'"),
        ({"train": CSV, "target": "plan", "method": "best"}, InvalidInput, "'blend' or 'paper'"),
    ],
)
def test_options_that_clash_are_refused(tables, options, error, cause):
    with pytest.raises(error, match=cause):
        tables.predict(CSV, **options)


@pytest.mark.parametrize("labels", [[0.0, 1.0], [False, True]])
def test_labels_that_a_program_respelled_stay_the_models_own(tmp_path, labels):
    tables, rows = Tables(tmp_path), ROWS[["score"]].assign(y=labels * 10)
    known = tables.fit("m", rows, "y", method="paper").classes  # 0 and 1, or false and true
    card = tables.add_rows("m", rows.to_csv(index=False).encode())
    assert card.class_counts == dict.fromkeys(known, 20)
    assert any("read as the model's own" in warning for warning in card.warnings)


def test_a_class_called_na_can_be_kept_and_stays_kept(tmp_path):
    tables, rows = Tables(tmp_path), ROWS[["score"]].assign(y=["NA", "low", "high", "low"] * 5)
    card = tables.fit("m", rows, "y", method="paper")
    assert any("If 'NA' is a class, name it in `keep_label`" in text for text in card.warnings)
    tables.fit("m", rows, "y", method="paper", keep_label="NA")
    assert tables.add_rows("m", rows).class_counts["NA"] == 10


def test_a_model_remembers_the_encoding_that_it_was_told(tmp_path):
    tables, data = Tables(tmp_path), ("długość,y\n" + "1,mały\n9,duży\n" * 9).encode("cp1250")
    assert tables.fit("m", data, "y", method="paper", encoding="cp1250").classes == ["duży", "mały"]
    assert tables.predict(data, "m").predictions[0].label == "mały"


def test_a_few_rows_are_read_in_the_code_page_that_the_training_rows_showed(tmp_path):
    train = ("order,y\n" + "café,Zürich\n£5,São Paulo\nthé,São Paulo\n" * 9).encode("cp1252")
    rows = ("order\n" + "café\n£5\n" * 20).encode("cp1252")
    tables = Tables(tmp_path)
    assert tables.inspect(rows).rows[0] != {"order": "café"}  # alone, they pass for Cyrillic
    tables.fit("m", train, "y", method="paper")
    for model in {"model": "m"}, {"train": train, "target": "y", "method": "paper"}:
        assert tables.predict(rows, **model).csv().splitlines()[1].startswith("café,Zürich,")


@pytest.mark.parametrize(("labels", "positive"), [([0, 1], 1), (["False", "True"], True)])
def test_the_positive_label_need_not_be_a_string(tmp_path, labels, positive):
    rows = ROWS[["score"]].assign(y=labels * 10)
    options = {"target": "y", "method": "paper", "positive": positive, "threshold": 0}
    found = Tables(tmp_path).predict(rows, train=rows, **options).predictions
    assert {each.label for each in found} == {str(positive)}


def test_a_taken_name_is_refused_when_asked(tables):
    with pytest.raises(InvalidInput, match="'plans' exists"):
        tables.fit("plans", CSV, "plan", replace=False)


def test_a_model_of_the_first_release_gives_its_labels_and_reads_amounts(tmp_path):
    """It learned garbled names and a row of totals, and took `7 EUR` among numbers for missing."""
    sample = Path(__file__).parent / "release-1"
    shutil.copytree(sample / "tables", tmp_path / "tables")
    found = Tables(tmp_path).predict(sample / "untidy.csv", "untidy")
    expected = json.loads((sample / "untidy.json").read_text("utf-8"))["predictions"]
    assert [p.label for p in found.predictions] == [p["label"] for p in expected]
    assert not any("not a finite number" in warning for warning in found.warnings)

    # Rows with no amount among the numbers and no time zone were read as they are today.
    header, *lines = (sample / "untidy.csv").read_bytes().splitlines(keepends=True)
    plain = [1, 2, 4, 5, 7]
    again = Tables(tmp_path).predict(header + b"".join(lines[row] for row in plain), "untidy")
    for row, ours in zip(plain, again.predictions, strict=True):
        assert ours.probabilities == pytest.approx(expected[row]["probabilities"], abs=1e-6)
