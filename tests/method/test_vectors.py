import numpy as np
from hypothesis import given
from pytest import approx

from codir.method.vectors import fit_scene_space, query_profile, stored_profile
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


@given(generators)
def test_the_scene_space_keeps_only_the_axes_that_vary(rng):
    rows = 3 + rng.normal(size=(50, 3)) @ np.linalg.qr(rng.normal(size=(12, 3))).Q.T
    assert fit_scene_space(rows, most_axes=8)(rows).shape == (50, 3)
    assert fit_scene_space(rows, most_axes=2)(rows).shape == (50, 2)
    assert np.linalg.norm(fit_scene_space(rows, 8)(rows), axis=1) == approx(1)
