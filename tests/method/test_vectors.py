import numpy as np
from hypothesis import given
from pytest import approx

from codir.method.vectors import counted, overlap_query, query_profile, spread, stored_profile
from tests.method import reference
from tests.method.draws import generators

ONES = np.ones(3)


@given(generators)
def test_the_dot_product_is_the_expected_overlap_of_two_photos_labels(rng):
    wanted, scores, weights = rng.random(6), rng.random(6) ** 3, rng.choice([0.5, 1], 6)
    overlap = sum(w * w * a * b for w, a, b in zip(weights, wanted, scores, strict=True))
    sizes = reference.dot(weights**2, wanted**2) * max(reference.dot(weights**2, scores), 1)
    stored = stored_profile(scores, weights)
    assert query_profile(wanted, wanted, weights, 0.3) @ stored == approx(overlap / sizes**0.5)
    assert np.linalg.norm(stored) == approx(1)


def test_a_removed_label_counts_against_a_hit_more_than_a_stray_one():
    query = query_profile(np.array([1.0, 0, 0]), np.array([0, 1.0, 0]), ONES, push=0.15)
    exact, stray, kept = ([0, 1.0, 0], [0, 1.0, 1], [1.0, 1, 0])
    scores = [query @ stored_profile(np.array(x), ONES) for x in (exact, stray, kept)]
    assert scores[0] > scores[1] > scores[2]


def test_just_the_wanted_labels_score_one_and_a_stray_costs_less_than_a_missing_one():
    query = overlap_query(np.array([1.0, 1, 0]), ONES)
    exact, stray, missing = (
        query @ counted(x, ONES) for x in np.array([[1, 1, 0], [1, 1, 1], [1, 0, 0]])
    )
    assert approx(1) == exact
    assert exact > stray > missing > 0


@given(generators)
def test_spreading_keeps_dot_products_and_leaves_no_number_large(rng):
    signs, (a, b) = rng.choice([-1, 1], 101), rng.normal(size=(2, 101))
    assert spread(a, signs) @ spread(b, signs) == approx(a @ b, abs=1e-4)
    for lumped in np.eye(101)[rng.integers(101)], np.full(101, 0.1):
        assert np.abs(spread(lumped, signs)).max() < 0.5
