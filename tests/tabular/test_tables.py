import io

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
    assert others == [first] * 4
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
        ({"train": CSV, "target": "plan", "method": "best"}, InvalidInput, "one of blend, paper"),
    ],
)
def test_options_that_clash_are_refused(tables, options, error, cause):
    with pytest.raises(error, match=cause):
        tables.predict(CSV, **options)
