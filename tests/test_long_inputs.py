"""Long, awkward input is read right. At these lengths, a quadratic step would never finish.

`benchmarks/long_inputs.py` measures the growth itself.
"""

import io
import json
import unicodedata
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from codir.errors import InvalidInput, UnreadableFile
from codir.escaping import inert, normalize
from codir.gallery.library import sheets
from codir.store.metadata import terms_matching
from codir.table_io.writing import same_format
from codir.tabular.columns.inspection import inspect
from tests.tabular.made import table_of, workbook

ACCENTS = "\u0301\u0316"  # of two combining classes, which normalisation sorts


def test_a_padded_formula_stays_text_and_a_padded_number_a_number():
    number = "-1" + " " * 1_000_000
    assert (inert(number), inert(number + "x")) == (number, f"'{number}x")


def test_a_padded_cell_of_a_metadata_file_is_refused_for_its_size():
    with pytest.raises(InvalidInput, match=r"Row 2 .* bytes"):
        sheets.read(("id,note\n" + f"a,'-1{' ' * 130_000}x\n" * 20).encode(), "notes.csv")


@pytest.mark.parametrize("marks", [ACCENTS, "\u0f73", "\uff9e\u0334"], ids=ascii)
def test_a_long_run_of_marks_is_normalised_whole(marks):
    found = normalize("NFKD", "a" + marks * 500_000)
    assert len(found) == 1 + 500_000 * len(unicodedata.normalize("NFKD", marks))


def test_a_filter_may_hold_a_long_run_of_marks():
    [term] = terms_matching("note", "1" + ACCENTS * 500_000)
    assert term.count("\u0316") == 500_000


@given(
    st.sampled_from(["NFC", "NFD", "NFKC", "NFKD"]),
    st.lists(st.text(st.sampled_from(list(f"ae\u1100\u1161\uff76\uff9e{ACCENTS}")), max_size=29)),
)
def test_real_text_is_normalised_as_unicode_says(form, words):
    assert normalize(form, " ".join(words)) == unicodedata.normalize(form, " ".join(words))


@pytest.mark.parametrize(
    "cell", ["\uff11" + ACCENTS * 300_000, "2024-01-01" + " ," * 300_000 + "10:00"], ids=len
)
def test_a_very_long_cell_is_no_date(cell):
    rows = [{"day": day} for day in ("2024-03-01", "\uff12024-03-02", "2024-03-03", cell)]
    [column] = inspect(table_of(json.dumps(rows))).columns
    assert (column.type, column.missing) == ("date", 1)


def test_a_late_duplicate_among_many_keys_is_named():
    with pytest.raises(InvalidInput, match="duplicate key, '99999'"):
        table_of(json.dumps([dict.fromkeys([*range(100_000), "99999"], 1)]))


def test_a_long_name_is_matched_with_its_typo():
    name = "".join(chr(0x4E00 + n % 150) for n in range(100_000))
    with pytest.raises(InvalidInput, match="Did you mean"):
        table_of(json.dumps([{name: 1}])).require(f"x{name}", "the target")


def test_rows_that_start_like_a_long_header_are_rows():
    assert len(table_of(f"a,{'b ' * 60_000}\n" + "a,1\n" * 20_000)) == 20_000


def with_xml(insert, before, rows=2):
    file = io.BytesIO()
    plain = zipfile.ZipFile(io.BytesIO(workbook(pd.DataFrame({"a": range(rows), "b": 5}))))
    with zipfile.ZipFile(file, "w") as archive:
        for path in plain.namelist():
            archive.writestr(path, plain.read(path).decode().replace(before, insert + before, 1))
    return file.getvalue()


@pytest.mark.parametrize(
    ("part", "before"),
    [("<c ", "</row>"), (' r="A1" t="e" ', "</row>"), ("<row>", "</worksheet>")],
)
def test_a_workbook_with_a_long_comment_in_its_xml_is_answered(part, before):
    table = table_of(with_xml(f"<!--{part * 200_000}-->", before))
    answer = same_format(table, {"c": np.array([7.0, 8.0])}, ".").data
    sheet = openpyxl.load_workbook(io.BytesIO(answer)).active
    assert list(sheet.values) == [("a", "b", "c"), (0, 5, 7), (1, 5, 8)]


def test_of_merged_areas_that_overlap_one_counts():
    areas = '<mergeCell ref="A2:A3001"/>' * 100_000
    table = table_of(with_xml(f"<mergeCells>{areas}</mergeCells>", "<pageMargins", rows=3000))
    assert table.values("a").unique().to_pylist() == ["0"]


def test_a_workbook_with_an_endless_tag_is_refused():
    file = io.BytesIO(workbook(pd.DataFrame({"a": [1]})))
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr("xl/sharedstrings.xml", f'<sst a="{"x" * 6_000_000}"/>')
    with pytest.raises(UnreadableFile, match="damaged"):
        table_of(file.getvalue())
