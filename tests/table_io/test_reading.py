"""However a table was saved, it is learned from and predicted exactly as the clean one is."""

import io
import json
import uuid
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from codir.errors import InvalidInput, TooLarge, UnreadableFile
from codir.table_io import limits, parquet
from codir.tabular.columns.inspection import inspect
from tests.tabular.made import customers, prepared, table_of, workbook

NUMBERS = ["Annual income", "score"]


def text(frame, **options):
    return frame.to_csv(index=False, **{"lineterminator": "\n"} | options)


def grouped(frame, thousands, decimal):
    marks = str.maketrans({",": thousands, ".": decimal})
    written = {
        name: frame[name].map(lambda n: f"{n:,}".translate(marks), na_action="ignore")
        for name in NUMBERS
    }
    return frame.assign(**written)


def dated(frame, pattern):
    return frame.assign(joined=pd.to_datetime(frame["joined"]).dt.strftime(pattern))


def native(frame):
    return frame.assign(joined=pd.to_datetime(frame["joined"]), member=frame["member"] == "yes")


SAVED = {
    "semicolons": lambda f: text(f, sep=";"),
    "tabs": lambda f: text(f, sep="\t"),
    "pipes": lambda f: text(f, sep="|"),
    "JSON Lines": lambda f: f.to_json(orient="records", lines=True),
    "currency codes": lambda f: text(f.assign(score=f["score"].map("{} EUR".format, "ignore"))),
    "joined with titles and BOMs": lambda f: "".join(
        f"\ufeffExport\n{text(p)}" for p in (f[:9], f[9:])
    ),
    "joined in another order": lambda f: (
        text(f[:9]) + text(f[9:].iloc[:, ::-1].rename(columns=str.upper))
    ),
    "a Markdown fence": lambda f: f"```csv\n{text(f)}```\n",
    "sep line": lambda f: "sep=;\r\n" + text(f, sep=";"),
    "BOM and sep line": lambda f: ("sep=,\n" + text(f)).encode("utf-8-sig"),
    "decimal commas": lambda f: text(f, sep=";", decimal=","),
    "quoted decimal commas": lambda f: text(f, decimal=","),
    "thousands commas": lambda f: text(grouped(f, ",", ".")),
    "thousands points": lambda f: text(grouped(f, ".", ","), sep=";"),
    "thousands spaces": lambda f: text(grouped(f, "\u00a0", ","), sep="\t"),
    "thousands apostrophes": lambda f: text(grouped(f, "'", "."), sep=";"),
    "BOM": lambda f: text(f).encode("utf-8-sig"),
    "UTF-16": lambda f: text(f, sep="\t").encode("utf-16"),
    "Windows-1252": lambda f: text(f, sep=";", decimal=",").encode("cp1252"),
    "CRLF": lambda f: text(f, lineterminator="\r\n"),
    "CR": lambda f: text(f, lineterminator="\r"),
    "all quoted": lambda f: text(f, quoting=1),
    "titles": lambda f: "Customers, by plan\nExported,2024-05-01\n\n" + text(f),
    "padded titles": lambda f: "Customers;;;;;\n;;;;;\n" + text(f, sep=";"),
    "empty rows": lambda f: text(f).replace("\n", "\n\n,,,,,\n", 5) + "\n  \n",
    "trailing columns": lambda f: text(f).replace("\n", ",,\n"),
    "header repeated": lambda f: text(f[:9]) + text(f[9:]),
    "header case": lambda f: text(f.rename(columns=str.upper)),
    "header spacing": lambda f: text(f.rename(columns=lambda n: f" {n.replace(' ', '_')} ")),
    "column order": lambda f: text(f[f.columns[::-1]]),
    "index column": lambda f: f.to_csv(),
    "row id": lambda f: text(f.assign(customer_id=[f"C{n}" for n in f.index])),
    "empty and constant columns": lambda f: text(f.assign(notes="", country="CH")),
    "NA": lambda f: text(f, na_rep="NA"),
    "?": lambda f: text(f, na_rep="?"),
    "null": lambda f: text(f, na_rep="null"),
    "NUL padding": lambda f: text(f).replace("Zürich", "Zürich\0", 1),
    "TRUE and FALSE": lambda f: text(f.replace({"yes": "TRUE", "no": "FALSE"})),
    "day first": lambda f: text(dated(f, "%d/%m/%Y")),
    "month first": lambda f: text(dated(f, "%m/%d/%y")),
    "dotted dates": lambda f: text(dated(f, "%d.%m.%Y")),
    "month names": lambda f: text(dated(f, "%b %d, %Y")),
    "XLSX": lambda f: workbook(native(f)),
    "XLSX away from the corner": lambda f: workbook(f, startrow=3, startcol=2),
    "Parquet": lambda f: native(f).astype({"city": "category"}).to_parquet(),
    "JSON": lambda f: f.assign(member=f["member"] == "yes").to_json(orient="records"),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_training_table_is_read_as_the_clean_one(way, fitted):
    found, clean = prepared(SAVED[way](customers())), fitted.model
    assert found.labels == clean.labels
    assert [f.type for f in found.fields] == [f.type for f in clean.fields]
    np.testing.assert_array_equal(found.rows.x, clean.predictor.rows.x)
    np.testing.assert_array_equal(found.rows.y, clean.predictor.rows.y)
    quoted = [any(word in text for word in ("Zürich", "café", "São")) for text in found.warnings]
    assert quoted == [True] * (way == "Windows-1252")


@pytest.mark.parametrize("way", SAVED)
def test_rows_are_predicted_as_the_clean_ones(way, fitted):
    rows = customers(20, seed=1).drop(columns="plan")
    found = fitted.model.predict(table_of(SAVED[way](rows), expected=fitted.model.header))
    clean = fitted.model.predict(table_of(rows))
    np.testing.assert_array_equal(found.outputs, clean.outputs)
    assert len(found.warnings) == (way == "Windows-1252")


@pytest.mark.parametrize("way", ["titles", "padded titles", "XLSX away from the corner"])
def test_the_header_is_found_without_knowing_a_name(way):
    assert table_of(SAVED[way](customers())).header == tuple(customers())


@pytest.mark.parametrize("title", ["", "Weights\n\n"])
def test_one_column_of_decimal_commas_stays_one_column(title):
    table = table_of(f"{title}weight\n1,5\n2,25\n3\n", expected=["weight"])
    assert table.values("weight").to_pylist() == ["1,5", "2,25", "3"]


def test_known_names_settle_a_file_that_splits_evenly_at_commas_too():
    table = table_of("Weight, kg;Height, m\n1,5;2,5\n3,5;4,5\n", expected=["Weight, kg"])
    assert table.header == ("Weight, kg", "Height, m")


@pytest.mark.parametrize(
    ("content", "header"),
    [
        ("Weight, kg;Height, m\n1,5;2,5\n3,5;4,5\n", ("Weight, kg", "Height, m")),
        ("Sales, net\nMay 1, 2024\nname;sum\nLee, Ann;3\nLi, Bo;4\n", ("name", "sum")),
        ("sum|city\n3,943,696|Bern\n4,110,957|Oslo\n", ("sum", "city")),
        ("a\tb\n1,5\tx;y\n2,5\tx;z\n", ("a", "b")),
    ],
)
def test_the_delimiter_is_found_among_cells_that_hold_the_others(content, header):
    assert table_of(content).header == header


def test_a_single_column_may_hold_other_delimiters():
    table = table_of("tags\nred|blue\nsea;sun\nred|green\n", expected=["tags"])
    assert table.values("tags").to_pylist() == ["red|blue", "sea;sun", "red|green"]


def test_a_label_spelled_like_the_target_is_never_taken_for_the_header():
    frame = pd.DataFrame({"x": [5, 7, 9, 4], "spam": ["ham", "spam", "ham", "spam"]})
    assert len(prepared(frame.to_csv(), target="spam").rows.y) == 4
    with pytest.raises(InvalidInput, match=r"no column 'spam'.* are 'x', 'label'"):
        prepared(frame.rename(columns={"spam": "label"}), target="spam")


@pytest.mark.parametrize("way", ["JSON", "Parquet"])
def test_a_column_of_lists_is_refused_only_where_it_is_used(way, fitted):
    saved = SAVED[way](customers().assign(tags=[["new"]] * 90))
    found, clean = (fitted.model.predict(table_of(rows)) for rows in (saved, customers()))
    np.testing.assert_array_equal(found.outputs, clean.outputs)
    np.testing.assert_array_equal(
        prepared(saved, ignore=["tags"]).rows.x, fitted.model.predictor.rows.x
    )
    with pytest.raises(InvalidInput, match=r"Column 'tags' .* lists"):
        prepared(saved)


def test_a_key_that_one_json_row_mistypes_is_named():
    [warning] = table_of('[{"age": 1, "b": null}, {"aeg": 2, "b": 1}]').warnings
    assert "row 1, 2: 'age', 'aeg'." in warning


def test_quotes_inside_one_line_are_read_leniently():
    assert table_of('a,b\n"Big" Al,1\n5" nail,2\n').values("a").to_pylist() == ["Big Al", '5" nail']


def test_an_accent_far_into_a_file_decides_its_encoding():
    data = ("a,b\n" + "1,plain\n" * 40_000 + "2,café\n").encode("cp1252")
    assert table_of(data).values("b")[-1].as_py() == "café"


def test_sheets_are_chosen_by_name_and_the_first_comes_with_a_warning():
    file = io.BytesIO()
    with pd.ExcelWriter(file) as writer:
        for name in "Old", "R&D":
            pd.DataFrame({name: [1]}).to_excel(writer, sheet_name=name, index=False)
    first, chosen = table_of(file.getvalue()), table_of(file.getvalue(), sheet="r&d")
    assert (first.header, chosen.header, chosen.warnings) == (("Old",), ("R&D",), ())
    assert "several sheets" in first.warnings[0]
    assert chosen.name == "data.csv (sheet 'R&D')"
    with pytest.raises(InvalidInput, match=r"no sheet 'New'\. Its sheets are 'Old', 'R&D'"):
        table_of(file.getvalue(), sheet="New")


def test_a_mistyped_column_is_looked_for_on_the_likeliest_sheet_and_the_others_are_named():
    file = io.BytesIO()
    with pd.ExcelWriter(file) as writer:
        for name, columns in ("Notes", ["note"]), ("Data", ["age", "plan"]), ("New", ["age"]):
            pd.DataFrame(1, [0], columns).to_excel(writer, sheet_name=name, index=False)
    table = table_of(file.getvalue(), expected=["age", "plam"])
    with pytest.raises(InvalidInput, match=r"'Data'.* mean 'plan'.* also has 'Notes', 'New'"):
        table.require("plam", "the target")


def test_a_worksheets_rows_keep_their_numbers_and_error_cells_are_named():
    table = table_of(workbook(pd.DataFrame({"a": [1, 2], "b": [3, "#DIV/0!"]}), startrow=2))
    assert list(table.row_numbers) == [4, 5]
    assert "B5" in table.warnings[0]


def test_a_short_row_is_padded_with_a_warning():
    table = table_of("a,b,c\n1,2,3\n4,5\n7,8,9\n")
    assert table.values("c").to_pylist() == ["3", None, "9"]
    assert "row 3" in table.warnings[0]


def zipped(name):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(name, "a,b")
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "error", "cause"),
    [
        ("", InvalidInput, "is empty"),
        (workbook(pd.DataFrame()), InvalidInput, "is empty"),
        (customers().to_csv(header=False, index=False), InvalidInput, "no header row"),
        ("1.5,1.5,a\n2.5,3,b\n7,8,a\n9,1,a\n4,4,b\n5,5,a\n", InvalidInput, "no header row"),
        ("<!DOCTYPE html>\n<html><body>Sign in, please</body></html>", UnreadableFile, "HTML"),
        ("a,b\n", InvalidInput, "has no rows"),
        ("[]", InvalidInput, "has no rows"),
        ("a,b,a\n1,2,3\n", InvalidInput, "duplicate header: 2 columns are named 'a'"),
        ('[{"a": 1, "a": 2}]', InvalidInput, "duplicate key, 'a'"),
        ("a,b\n1,2\n3,4,5\n6,7\n8,9\n", InvalidInput, "Row 3 .* has 3 cells"),
        ('a,b\n1,2\n3,"open\n5,6\n', InvalidInput, "Row 3 .* never ends"),
        ('a,b\n1,"x"\n2,"open\n3,y\n4,"z"\n', InvalidInput, "Row 3 .* never ends"),
        ('[{"a": "\\ud800"}]', InvalidInput, "surrogate"),
        ('[{"a": 1},]', InvalidInput, "not valid JSON"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), UnreadableFile, "not a table"),
        (b"\xd0\xcf\x11\xe0" + bytes(99), UnreadableFile, "old .xls"),
        (zipped("data.csv"), UnreadableFile, "not XLSX"),
        (workbook(customers(5))[:-200], UnreadableFile, "damaged"),
        (customers(5).to_parquet()[:-200], UnreadableFile, "damaged Parquet"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_wrong_file_gets_a_message_that_names_the_cause(content, error, cause):
    with pytest.raises(error, match=cause):
        table_of(content)


@pytest.mark.parametrize("way", ["tabs", "XLSX", "Parquet", "JSON"])
@pytest.mark.parametrize(
    ("limit", "value"), [("MAX_ROWS", 19), ("MAX_COLUMNS", 5), ("MAX_CELLS", 119), ("MAX_BYTES", 9)]
)
def test_a_table_past_a_limit_is_refused(way, limit, value, monkeypatch):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(TooLarge, match="limit"):
        table_of(SAVED[way](customers(20)))


def test_thousands_of_empty_trailing_columns_do_not_count_against_the_limit():
    padding = "," * 16_000
    assert table_of(f"a,b{padding}\n1,2{padding}\n").header == ("a", "b")


def test_a_stray_cell_far_from_the_table_is_refused_before_memory_is_spent():
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active["XFD1048576"] = "a", "stray"
    book.save(file)
    with pytest.raises(TooLarge, match="used range"):
        table_of(file.getvalue())


cells = st.text(st.sampled_from(list("ab1.,;\t\"'\né ")), max_size=6).map(lambda s: f"x{s}")


@given(st.lists(st.tuples(cells, cells, cells), min_size=1, max_size=8), st.sampled_from(",;\t"))
def test_any_cells_survive_a_round_trip(rows, separator):
    frame = pd.DataFrame(rows, columns=["a", "b", "c"])
    for saved in text(frame, sep=separator), json.dumps(frame.to_dict("records")):
        table = table_of(saved, expected=["a"])
        assert list(zip(*(column.to_pylist() for column in table.cells), strict=True)) == rows


@given(
    st.sampled_from(["tabs", "XLSX", "Parquet", "UTF-16"]), st.floats(0, 1), st.binary(max_size=9)
)
def test_a_damaged_file_is_read_or_refused_but_never_crashes(way, place, noise):
    data = SAVED[way](customers(5))
    data = data.encode() if isinstance(data, str) else data
    at = int(place * len(data))
    try:
        assert len(table_of(data[:at] + noise + data[at + len(noise) :])) > 0
    except InvalidInput as error:
        assert "data.csv" in str(error)


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1251", ["высокий", "низкий"]),
        ("gbk", ["高级", "普通"]),
        ("cp949", ["서울", "부산", "대한민국", "고객 만족도"]),
        ("cp932", ["東京", "大阪", "りんごを買う", "お客様の評価"]),
        ("cp1252", ["café", "£5", "Zürich", "São Paulo"]),
    ],
)
def test_a_code_page_is_recognised_and_named_with_a_word_as_read(encoding, words):
    table = table_of(text(pd.DataFrame({"n": 1, "word": words * 20})).encode(encoding))
    assert table.values("word").to_pylist() == words * 20
    [warning] = table.warnings
    assert "encoding" in warning and repr(words[0]) in warning


def test_an_encoding_can_be_named_but_only_a_character_set():
    data = "size\nduży\nmały\n".encode("cp1250")
    assert table_of(data, encoding="windows-1250").values("size").to_pylist() == ["duży", "mały"]
    for wrong in "klingon", "unicode_escape", "zip":
        with pytest.raises(InvalidInput, match="not a known encoding"):
            table_of(data, encoding=wrong)


@pytest.mark.parametrize(
    ("content", "header"),
    [
        ("2019,2020,2021\n5,7,2\n3,1,9\n4,4,4\n", ("2019", "2020", "2021")),
        ("file,tags\na.jpg,dog|cat\nb.jpg,cat|cow\n", ("file", "tags")),
    ],
)
def test_an_unusual_header_is_still_a_header(content, header):
    assert table_of(content).header == header


def sheet_of(rows, merged=()):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append([None, *row])
    for area in merged:
        book.active.merge_cells(area)
    book.save(file)
    return file.getvalue()


TWO_ROWS = [
    ["region", "Box", None, "Item", None],
    [None, "width", "weight", "count", "weight"],
    *(["north" if n == 0 else None, n, 2 * n, 3 * n, 4 * n] for n in range(3)),
]


def test_merged_cells_count_in_a_two_row_header_and_in_the_body():
    table = table_of(sheet_of(TWO_ROWS, ["B1:B2", "C1:D1", "E1:F1", "B3:B5"]))
    assert table.header == ("region", "width", "Box weight", "count", "Item weight")
    assert table.values("region").to_pylist() == ["north"] * 3
    assert table_of(text(pd.DataFrame(TWO_ROWS, dtype=object), header=False)).header == table.header


@pytest.mark.parametrize("way", ["semicolons", "XLSX", "Parquet"])
@pytest.mark.parametrize(
    ("place", "cells", "what"),
    [
        (0, {"Annual income": "EUR", "score": "points"}, "units"),
        (0, {"score": "[kg]"}, "units"),
        (0, {"Annual income": "-", "score": "-"}, "units"),
        (20, {"city": "Total", "score": "12"}, "totals"),
        (9, {"Annual income": "Subtotal:"}, "totals"),
        (20, {"Annual income": str(customers(20)["Annual income"].sum())}, "totals"),
        (20, {"Annual income": "Source: our own survey"}, "a note"),
    ],
)
def test_a_row_of_units_or_totals_is_left_out_with_a_warning(way, place, cells, what):
    clean = customers(20).astype(str).fillna("")
    frame = pd.concat([clean[:place], pd.DataFrame([cells]), clean[place:]]).fillna("")
    save = {"XLSX": workbook, "Parquet": lambda f: f.to_parquet(index=False)}.get(way, SAVED[way])
    table, expected = table_of(save(frame)), table_of(save(clean))
    assert table.cells == expected.cells
    assert [f"looks like {what}" in warning for warning in table.warnings] == [True]


@pytest.mark.parametrize(
    "content",
    [
        "firm,sales\nShell,5\nBP,7\nTotal,9\n",
        "cover,note,fee\ntotal,,5\npartial,a,1\ntotal,b,5\n",
        "text,tag,by\nit came late,a,\nall was well,,\nit never came,,\n",
        "size,kind\nten,a\n2,b\n3,c\n",
        "a,b\n1,1\n2,2\n3,3\n4,4\n10,10\n",
    ],
)
def test_a_record_is_not_taken_for_units_or_totals(content):
    assert len(table_of(content)) == content.count("\n") - 1


def test_a_note_does_not_hide_the_totals_above_it():
    table = table_of(
        "firm,town,seats,fee\nA,Zug,2,5\nB,Bern,3,6\nC,Zug,4,7\nTotal,,9,18\nAs of May 2024,,,\n"
    )
    assert table.row_numbers.tolist() == [2, 3, 4]


def test_parquets_uuids_are_read_and_its_binary_columns_are_named():
    file, key = io.BytesIO(), uuid.UUID(int=2**127 + 255)
    pq.write_table(
        pa.table({"key": pa.array([key.bytes], pa.uuid()), "blob": [b"\xff"], "n": [1]}), file
    )
    table = table_of(file.getvalue())
    assert [cells[0].as_py() for cells in table.cells] == [str(key), "", "1"]
    assert "'blob'" in table.warnings[0]


def test_a_workbooks_date_out_of_range_is_named_and_the_rest_is_read():
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["day", "took"])
    for row, cells in enumerate([(45_000, 1.5), (2_958_466, 1), (45_001, 1e10), (45_002, 1)], 2):
        for column, (value, form) in enumerate(
            zip(cells, ["yyyy-mm-dd", "[h]:mm"], strict=True), 1
        ):
            book.active.cell(row, column, value).number_format = form
    book.save(file)
    found = inspect(table_of(file.getvalue()))
    assert (found.row_count, found.rows[0]) == (3, {"day": "2023-03-15", "took": "36:00:00"})
    assert ["Row 4" in found.warnings[0], "row 3 ('2958466')" in found.warnings[1]] == [True] * 2


def repeating(way, rows):
    """A file of a few kilobytes whose first column is `rows` times 30,000 characters."""
    long, file = "x" * 30_000, io.BytesIO()
    if way == "merged cell":
        return sheet_of(
            [["a", "b"], *([None if n else long, n] for n in range(rows))], [f"B2:B{rows + 1}"]
        )
    if way == "shared string":
        plain = zipfile.ZipFile(io.BytesIO(sheet_of([["a"], *[[0]] * rows])))
        with zipfile.ZipFile(file, "w") as archive:
            for path in set(plain.namelist()) - {"xl/sharedStrings.xml"}:
                xml = plain.read(path).replace(b't="s"><v>0', b't="str"><v>a')
                archive.writestr(path, xml.replace(b't="n"', b't="s"'))
            archive.writestr("xl/sharedStrings.xml", f"<sst><si><t>{long}</t></si></sst>")
        return file.getvalue()
    column = pa.array([long] * rows, pa.binary(30_000) if way == "fixed width" else pa.string())
    delta = {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}
    pq.write_table(pa.table({"a": column}), file, **delta if way == "delta" else {})
    return file.getvalue()


@pytest.mark.parametrize(
    "way", ["shared string", "merged cell", "dictionary", "delta", "fixed width"]
)
def test_a_value_that_repeats_past_the_limit_is_refused_before_it_is_unpacked(way, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 2**20)
    assert table_of(repeating(way, 20)).values("a")[19].as_py() == "x" * 30_000
    monkeypatch.setattr(parquet, "_strings", None)
    if way == "shared string":
        monkeypatch.setattr("codir.table_io.workbook.from_grid", None)
    with pytest.raises(TooLarge, match="unpacks to"):
        table_of(repeating(way, 40))
