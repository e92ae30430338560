from dataclasses import astuple
from unittest.mock import patch

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from codir.method import factors as factors_module
from codir.method.factors import Factors, compress, compress_all, represent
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


def with_singular_values(rng, values, n_e=50):
    u, v = (np.linalg.qr(rng.normal(size=(n, len(values)))).Q for n in (len(values), n_e))
    return ((u * values) @ v.T).astype(np.float32)


@st.composite
def spectra(draw):
    """30 singular values that fall at any rate, with a cliff, a tie or an end anywhere."""
    values = draw(st.floats(0.4, 1)) ** np.arange(30)
    values[: draw(st.integers(0, 6))] *= draw(st.sampled_from([1, 30, 3000]))
    tie = draw(st.integers(0, 12))
    values[tie + 1] = values[tie] * draw(st.sampled_from([1, 0.9999, 0.99]))
    values[draw(st.sampled_from([0, 3, 8, 30, 30, 30])) :] = 0
    return np.sort(values)[::-1]


def assert_is_the_leading_svd(factors, d):
    """Without naming singular vectors, which a tie leaves open. Float16 rounds by 5e-4."""
    d, k = d.astype(np.float64), len(factors.s)
    u, s, v = (x.astype(np.float64) for x in (factors.u, factors.s, factors.v))
    noise = 1e-6 * s[0]
    assert_allclose(s, np.linalg.svdvals(d)[:k], rtol=1e-4, atol=noise / 100)
    assert_allclose([u.T @ u, v @ v.T], [np.eye(k)] * 2, atol=1e-4)
    assert (np.linalg.norm(d @ v.T - u * s, axis=0) <= 2e-4 * s + noise).all()
    assert (np.linalg.norm(d.T @ u - v.T * s, axis=0) <= 2e-4 * s + noise).all()


@settings(max_examples=200)
@given(generators, spectra(), st.integers(1, 8))
def test_the_quick_way_gives_a_true_svd_of_any_matrix(rng, values, rank):
    d = with_singular_values(rng, values)
    assert_is_the_leading_svd(*compress_all([d], rank), d)


def test_a_leading_vector_that_the_iteration_cannot_reach_is_still_found(monkeypatch):
    basis = np.random.default_rng(0).normal(size=(30, 12))
    basis[2] = 0
    monkeypatch.setattr(factors_module, "_random_basis", lambda *_: basis)
    d = np.eye(30, 50) * 0.6 ** np.arange(30)[:, None]
    assert_is_the_leading_svd(*compress_all([d], 5), d)


@given(generators)
def test_critics_take_the_quick_way_and_get_the_same_factors(rng):
    def critics():
        chances = rng.beta(0.1, 3, 91)
        return reference.structured_critics(chances, 1 + rng.gamma(2, 0.5, 300))

    d = represent(critics(), np.mean([critics() for _ in range(3)], axis=0)).astype(np.float32)
    with patch.object(factors_module, "compress", None):
        [quick] = compress_all([d], 5)
    for found, exact in zip(astuple(quick), astuple(compress(d, 5)), strict=True):
        assert_allclose(found, exact, atol=2e-4)


@given(generators, st.lists(spectra(), min_size=2, max_size=5))
def test_a_matrixs_factors_do_not_depend_on_its_batch(rng, all_values):
    batch = [with_singular_values(rng, values) for values in all_values]
    for d, found in zip(batch, compress_all(batch, 5), strict=True):
        assert all(map(np.array_equal, astuple(found), astuple(*compress_all([d], 5))))


@given(generators, sizes, sizes)
def test_rounding_gives_the_values_that_storing_does(rng, rows, n_e):
    factors = compress(rng.normal(size=(rows, n_e)), 5)
    stored = Factors.from_bytes(factors.to_bytes())
    assert all(map(np.array_equal, astuple(factors.rounded()), astuple(stored)))
