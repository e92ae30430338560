import json
import operator
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codir.errors import InvalidInput, TooLarge
from codir.store import metadata
from codir.store.index import filters

numbers = st.integers(-(10**30), 10**30) | st.floats(allow_nan=False, allow_infinity=False)
COMPARE = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
QDRANT = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}


def matches(stored, text):
    return bool({*metadata.terms({"k": stored})} & {*metadata.terms_matching("k", text)})


@pytest.mark.parametrize(
    "bad",
    [
        ["a"],
        "text",
        {"a b": 1},
        {"a.b": 1},
        {"": 1},
        {1: 1},
        {"a": {"b": 1}},
        {"a": [[1]]},
        {"a": [None]},
        {"a": float("nan")},
        {"a": 10**400},
        {"a": [0] * 1001},
        {"a": "\ud800"},
    ],
)
def test_metadata_that_is_not_flat_and_small_is_refused(bad):
    with pytest.raises(InvalidInput):
        metadata.checked(bad)


def test_metadata_past_the_limit_is_too_large():
    with pytest.raises(TooLarge, match="16,384 bytes"):
        metadata.checked({"a": "x" * metadata.MAX_BYTES})


@given(st.text() | numbers | st.booleans())
def test_a_value_matches_itself_as_written(value):
    assert matches(value, value if isinstance(value, str) else json.dumps(value))


@given(numbers, numbers)
def test_numbers_match_when_they_are_equal(stored, asked):
    assert matches(stored, json.dumps(asked)) == (stored == asked)


@given(st.datetimes(), st.dates(), st.sampled_from([*COMPARE]), st.sampled_from([4, 7, 10]))
def test_a_time_compares_with_a_year_month_or_day_as_a_whole(taken, day, sign, length):
    taken, period = taken.replace(microsecond=0).isoformat(), day.isoformat()[:length]
    selection, _ = filters.build([], [], [f"at{sign}{period}"], {"at", "at:date"}.__contains__)
    [(bound, edge)] = selection["must"][0]["nested"]["filter"]["must"][1]["range"].items()
    [(_, moment)] = metadata.ranges({"at": taken})
    assert QDRANT[bound](moment, edge) == COMPARE[sign](taken[:length], period)


@given(st.text(), st.sampled_from([*":~>=", "!=", "<=", ""]), st.text() | numbers.map(str))
def test_any_filter_gives_valid_json_or_is_refused(key, sign, value):
    with suppress(InvalidInput):
        selection, _ = filters.build([], [], [f"k{key}{sign}{value}"], bool)
        assert json.loads(json.dumps(selection, allow_nan=False)) == selection


@pytest.mark.parametrize("where", ["album", "album=trips", ":x", "stars>many", "at<2020-13-01"])
def test_a_filter_that_cannot_be_read_shows_one_that_can(where):
    with pytest.raises(InvalidInput, match="2020-06-01"):
        filters.build([], [], [where], bool)


def test_a_filter_that_cannot_match_gets_a_warning():
    _, warnings = filters.build([], [], ["albun:x", "album>3", "album:x"], {"album"}.__contains__)
    assert warnings == [
        "No image has the metadata key 'albun'.",
        "No value under 'album' can be compared with '3'.",
    ]
