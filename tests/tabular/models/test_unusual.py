"""Rows that are unlike the training rows are flagged, and a regression is less sure of them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from codir.tabular.dataset.scaling import Scaler
from codir.tabular.learners.trend import Trend
from tests.tabular.made import csv_rows, customers, prepared, table_of


def flats(rows, seed=0):
    """A flat has a room for every 25 square metres, and its floor does not change its price."""
    rng = np.random.default_rng(seed)
    area = rng.integers(30, 131, rows)
    rooms, floor = (area / 25 + rng.normal(0, 0.2, rows)).round(1), rng.integers(9, size=rows)
    price = rng.normal(3000 * area, 8000).round()
    return pd.DataFrame({"area": area, "rooms": rooms, "floor": floor, "price": price})


@pytest.fixture(scope="module")
def prices():
    return prepared(flats(150), "price").fit().model


def width(estimate):
    return estimate.high - estimate.low


def test_a_plain_trend_goes_on_with_a_wider_interval_a_flag_and_a_warning(prices):
    answers = prices.predict(table_of("AREA,rooms,floor\n100,4,2\n135,5.4,2\n600,5,2\n"))
    within, near, far = answers.predictions
    assert [each.unusual for each in answers.predictions] == [[], [], ["AREA"]]
    assert (near.value, far.value) == pytest.approx((405_000, 1_800_000), rel=0.1)
    assert far.low < 1_800_000 < far.high and width(far) > 10 * width(within)
    [warning] = answers.warnings
    assert "row 4 ('600') lies far outside the training rows, which run from 30 to 130" in warning
    assert [row["unusual"] for row in csv_rows(answers.csv())] == ["", "", "AREA"]


def test_a_column_without_a_trend_is_given_none(prices):
    usual, high = prices.predict(table_of("area,rooms,floor\n100,4,8\n100,4,80\n")).predictions
    assert high.value == pytest.approx(usual.value, rel=0.02)
    assert high.unusual == ["floor"] and width(high) > width(usual)


def test_values_that_never_came_together_are_unusual_though_each_is_in_range(prices):
    answers = prices.predict(table_of("area,rooms,floor\n35,1.4,2\n35,5,2\n35,,2\n"))
    usual, odd, gapped = answers.predictions
    assert odd.unusual and set(odd.unusual) <= {"area", "rooms"}
    assert usual.unusual == [] and width(odd) > 1.5 * width(usual)
    assert "rooms" not in gapped.unusual
    assert answers.warnings[0].startswith("Row 3 of data.csv is far from every training row")


def test_ordinary_rows_are_seldom_flagged(prices, fitted):
    for model, rows in (prices, flats(1000, seed=1)), (fitted.model, customers(1000, seed=1)):
        assert model.predict(table_of(rows)).unusual.any(axis=1).mean() <= 0.02


@pytest.mark.parametrize(
    ("column", "value"),
    [("Annual income", 3.2), ("Annual income", 900_000), ("joined", "1999-01-01"), ("score", -9e3)],
)
def test_a_classifier_flags_another_scale_or_another_time(fitted, column, value):
    [found] = fitted.model.predict(table_of(customers(1).assign(**{column: value}))).predictions
    assert found.unusual == [column]


@given(st.floats(-3, 3), st.floats(-3, 3), st.floats(0.1, 50))
def test_the_trend_at_each_edge_is_that_of_its_own_side(left, right, step):
    x = np.linspace(-2, 2, 201)[:, None]
    y = left * np.minimum(x[:, 0] + 1, 0) + right * np.maximum(x[:, 0] - 1, 0)
    numbers = np.ones(1, bool)
    trend = Trend.fit(x, y, np.arange(201), numbers, Scaler.fit(x, ~numbers), np.ones(1))
    added, _, distance = trend.beyond_range(np.array([[-2 - step], [2 + step], [1.9], [np.nan]])).T
    assert added == pytest.approx([-left * step, right * step, 0, 0], abs=0.01 * step)
    assert (distance[:2] > 0).all() and not distance[2:].any()
