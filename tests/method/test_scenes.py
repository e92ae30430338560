import numpy as np
from hypothesis import given
from pytest import approx

from codir.method.scenes import fit_scenes
from tests.method.draws import generators


@given(generators)
def test_a_scene_follows_the_words_and_ignores_what_else_is_seen(rng):
    words = np.eye(3)[rng.integers(3, size=400)]
    scenes = fit_scenes(np.hstack([words, rng.normal(size=(400, 4))]), words, most_axes=8)
    beach, other_beach, street = scenes(np.hstack([np.eye(3)[[0, 0, 1]], rng.normal(size=(3, 4))]))
    assert (beach @ other_beach, beach @ street) == approx((1, 0), abs=0.02)
