import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from codir.method.calibrated import Calibrated, occupancy
from codir.method.factors import Factors, compress, represent
from tests.method import reference
from tests.method.draws import generators

N_E = 30
class_counts = st.integers(2, 14)


def drawn(rng, n_c, rank):
    """p, e, E, and the stored factors of an image with those p and e."""

    def image():
        return np.clip(rng.normal(0.2, 0.7, n_c), 0, 1), 1 + rng.gamma(2, 0.5, N_E)

    means = np.mean([reference.structured_critics(*image()) for _ in range(5)], axis=0)
    p, e = image()
    factors = compress(represent(reference.structured_critics(p, e), means), rank)
    return p, e, means, Factors.from_bytes(factors.to_bytes())


@given(generators, class_counts)
def test_at_full_rank_the_read_out_is_the_plain_one(rng, n_c):
    p, e, means, factors = drawn(rng, n_c, rank=N_E)
    assert_allclose(occupancy(factors, means), reference.occupancy(p, e), atol=0.01)


@given(generators, class_counts)
def test_at_rank_five_an_absent_class_still_reads_as_absent(rng, n_c):
    p, e, means, factors = drawn(rng, n_c, rank=5)
    found = occupancy(factors, means)
    assert (found[p == 0] < 0.002).all()
    assert_allclose(found, reference.occupancy(p, e), atol=0.05)


@given(generators, class_counts)
def test_an_edit_gives_the_rows_that_the_critic_would_have_given(rng, n_c):
    p, e, means, factors = drawn(rng, n_c, rank=5)
    edited = Calibrated(means, 1.0, np.zeros(n_c), 0.4).edit(factors, add=[0], remove=[1])
    p[:2] = 1, 0
    wanted = represent(reference.structured_critics(p, e), means) @ factors.v.T @ factors.v
    assert_allclose(edited.matrix()[:2], wanted[:2], atol=0.01)
    assert_array_equal(edited.matrix()[2:], factors.matrix()[2:])
    assert_allclose(occupancy(edited, means)[:2], [1, 0], atol=0.002)


@given(generators)
def test_scores_are_a_logistic_model_of_the_occupancies(rng):
    _, _, means, factors = drawn(rng, 4, rank=5)
    bias, o = rng.normal(size=4), occupancy(factors, means)
    odds = ((o + 0.001) / (1.001 - o)) ** 0.8 * np.exp(bias)
    assert_allclose(Calibrated(means, 0.8, bias, 0.4).scores(factors), odds / (1 + odds), atol=1e-5)
