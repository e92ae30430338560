import pytest

from codir import Gallery, InvalidInput, Upload
from codir.gallery import ordering
from tests.pictures import encoded

DATES = ["2021-06-15T10:00:00", None, "1969-12-31", "2021-06-15T10:00:00", "2021-12-31T23:59:59"]
ROWS = [
    {"n": n, "taken_at": DATES[n % 5], "keywords": ["sea", "dog", "été"][: n % 4]}
    for n in range(40)
]


@pytest.fixture(scope="module")
def gallery(tmp_path_factory, bundle):
    with Gallery.open(tmp_path_factory.mktemp("selection"), bundle) as gallery:
        names = ["IMG_1.png", "IMG-2.PNG", "E\u0301te\u0301 100%.png"]
        for row in ROWS:
            name = names[row["n"]] if row["n"] < 3 else "other"
            gallery.put(f"n{row['n']}", Upload(name, encoded("dog")), row)
        yield gallery


def numbers(gallery, **filters):
    found, cursor = [], None
    while True:
        page = gallery.images(cursor=cursor, **{"limit": 50} | filters)
        found += [image.metadata["n"] for image in page.images]
        if (cursor := page.next) is None:
            assert page.total == len(found)
            return found


@pytest.mark.parametrize("order", ["added", "-added", "taken_at", "-taken_at"])
@pytest.mark.parametrize("least", [None, 4, 22, 37], ids=["all", "most", "half", "few"])
def test_pages_follow_the_order_with_the_undated_last(gallery, order, least, monkeypatch):
    monkeypatch.setattr(ordering, "_LARGEST_STEP", 9)
    rows = ROWS[least:]
    if order.endswith("taken_at"):
        dated = sorted((row for row in rows if row["taken_at"]), key=lambda row: row["taken_at"])
        parts = dated, [row for row in rows if not row["taken_at"]]
    else:
        parts = (rows,)
    expected = [row["n"] for part in parts for row in part[:: -1 if order[0] == "-" else 1]]
    asked = {"order": order, "where": f"n>={least}" if least else ()}
    assert numbers(gallery, limit=3, **asked) == expected
    assert [image.metadata["n"] for image in gallery.library.images(**asked)] == expected


def test_a_wrong_order_or_another_orders_cursor_is_refused(gallery):
    with pytest.raises(InvalidInput, match="-taken_at"):
        gallery.images(order="newest")
    with pytest.raises(InvalidInput, match="same order"):
        gallery.images(order="taken_at", cursor=gallery.images(limit=1).next)


@pytest.mark.parametrize(
    ("where", "count"),
    [
        (["taken_at:2021"], 24),
        (["taken_at:2021-06"], 16),
        (["taken_at:2021-12", "taken_at:1969"], 16),
        (["taken_at!=2021"], 16),
        (["taken_at:2022"], 0),
        (["keywords:sea", "keywords:été"], 30),
        (["keywords==sea", "keywords==été"], 10),
        (["keywords~ETE sea"], 10),
    ],
)
def test_periods_and_all_of_several_values(gallery, where, count):
    assert len(numbers(gallery, where=where)) == count


def test_a_range_that_ends_before_it_starts_gets_a_warning(gallery):
    assert "Swap" in gallery.images(where=["taken_at>=2021-06", "taken_at<=2021-05"]).warnings[0]
    assert not gallery.images(where=["taken_at>=2021-06-15", "taken_at<=2021-06-15"]).warnings


@pytest.mark.parametrize(
    ("name", "expected"),
    [("img", [0, 1]), ("g_", [0]), ("%", [2]), ("ÉTÉ", [2]), ("img??.png", [0, 1]), ("mg*", [])],
)
def test_a_name_is_matched_in_any_case_and_only_stars_and_marks_are_wild(gallery, name, expected):
    assert numbers(gallery, name=name) == expected
    assert (
        sorted(hit.metadata["n"] for hit in gallery.search(add="dog", name=name).hits) == expected
    )
