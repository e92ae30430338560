import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from codir.method.factors import Factors, compress, represent
from tests.method import reference
from tests.method.draws import generators

sizes = st.integers(1, 9)


def test_an_instance_is_the_environment_mean_minus_its_critic():
    assert_array_equal(represent(np.array([[1.0, 5.0]]), np.array([[3.0, 2.0]])), [[2, -3]])


@given(generators, sizes, sizes, sizes)
def test_the_factors_give_the_truncated_svd(rng, rows, n_e, rank):
    d = rng.normal(size=(rows, n_e))
    factors, k = compress(d, rank), min(rank, rows, n_e)
    assert (factors.u.shape, factors.v.shape) == ((rows, k), (k, n_e))
    assert_allclose(factors.matrix(), reference.truncated(d, rank), atol=1e-4)
    assert_allclose(factors.s, np.linalg.svdvals(d)[:k], atol=1e-5)


@given(generators, st.integers(0, 3))
def test_the_basis_stays_orthonormal_when_d_lacks_rank(rng, true_rank):
    d = rng.normal(size=(6, true_rank)) @ rng.normal(size=(true_rank, 10))
    factors = compress(d, 5)
    assert_allclose(factors.v @ factors.v.T, np.eye(5), atol=1e-5)
    assert np.isfinite(Factors.from_bytes(factors.to_bytes()).project(np.ones(10))).all()


@given(generators, sizes, sizes)
def test_stored_factors_lose_only_rounding(rng, rows, n_e):
    factors = compress(rng.normal(size=(rows, n_e)), 5)
    stored = Factors.from_bytes(factors.to_bytes())
    assert_allclose(stored.matrix(), factors.matrix(), atol=0.01)
    assert stored.to_bytes() == factors.to_bytes()
