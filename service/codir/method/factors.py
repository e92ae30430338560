"""C-CoDiR(k): an instance representation kept as its rank-k SVD factors (section 3.0.5)."""

import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np

_SHAPE = struct.Struct("<III")  # rows, k, n_e

# Subspace iteration follows this many vectors beyond the k that are wanted, since the k-th singular
# value is often close to the next.
_SPARE_VECTORS = 7
# How often D D' is applied before each orthogonalisation. More would exhaust float64.
_POWERS = 2, 3
_TOLERANCE = 1e-4  # Of an eigenvector's residual, as a share of its value. Float16 rounds by 5e-4.


@dataclass(frozen=True, eq=False)
class Factors:
    """The truncated SVD of one image's matrix, D ~ U diag(S) V.

    Each image has its own basis: never compare two images' U, S or V. `stack` puts several
    images on a leading axis, which the read-outs' `scores` keep.
    """

    u: np.ndarray  # (rows, k)
    s: np.ndarray  # (k,)
    v: np.ndarray  # (k, n_e), orthonormal rows

    @classmethod
    def stack(cls, images: Sequence[Self]) -> Self:
        """Return the factors of several images as one value, with a leading axis of images."""
        u, s, v = zip(*((x.u, x.s, x.v) for x in images), strict=True)
        return cls(np.array(u), np.array(s), np.array(v))

    def matrix(self) -> np.ndarray:
        """Return D at rank k, (rows, n_e)."""
        return (self.u * self.s[..., None, :]) @ self.v

    def rounded(self) -> Self:
        """Return it with the values that it has once it is stored."""
        return type(self)(*(x.astype("f2").astype("f4", "C") for x in (self.u, self.s, self.v)))

    def project(self, row: np.ndarray) -> np.ndarray:
        """Return the row of U, (k,), that comes nearest to giving this `row` of D, (n_e,)."""
        return np.divide(self.v @ row, self.s, out=np.zeros_like(self.s), where=self.s > 0)

    def with_rows(self, rows: Mapping[int, np.ndarray]) -> Self:
        """Return a copy with these `rows` of U replaced, and all else as it is."""
        u = self.u.copy()
        for index, row in rows.items():
            u[index] = row
        return replace(self, u=u)

    def to_bytes(self) -> bytes:
        """Return the shape as three uint32, then U, S and V as float16, all little-endian."""
        values = np.concatenate([self.u.ravel(), self.s, self.v.ravel()])
        return _SHAPE.pack(*self.u.shape, self.v.shape[1]) + values.astype("<f2").tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Return the factors in `data`, as `to_bytes` wrote them."""
        rows, k, n_e = _SHAPE.unpack_from(data)
        values = np.frombuffer(data, "<f2", offset=_SHAPE.size).astype(np.float32)
        u, s, v = np.split(values, [rows * k, rows * k + k])
        return cls(u.reshape(rows, k), s, v.reshape(k, n_e))


def represent(critics: np.ndarray, means: np.ndarray) -> np.ndarray:
    """Return D = E[f] - f(x), equation 2, for `critics` (..., rows, n_e), `means` (rows, n_e)."""
    return means - critics


def compress(d: np.ndarray, rank: int) -> Factors:
    """Return the best rank-k approximation of D, (rows, n_e), with k = min(rank, rows, n_e)."""
    d = d.astype(np.float64)
    # The eigenvectors of the smaller of D D' and D' D give D's leading column space for a fraction
    # of the cost of a full SVD. The small SVD that follows keeps V orthonormal where D lacks rank.
    if len(d) <= d.shape[1]:
        leading = np.linalg.eigh(d @ d.T).eigenvectors[:, -rank:]
    else:
        leading = np.linalg.qr(d @ np.linalg.eigh(d.T @ d).eigenvectors[:, -rank:]).Q
    rotation, s, v = np.linalg.svd(leading.T @ d, full_matrices=False)
    return Factors(*_signed(leading @ rotation, s, v))


def compress_all(matrices: Sequence[np.ndarray], rank: int) -> list[Factors]:
    """Return what `compress` gives for each D, (rows, n_e), in a fraction of the time.

    The singular values of critics fall quickly, so a few steps of subspace iteration find the
    leading ones. A matrix for which that cannot be proved is left to `compress`.
    """
    if not matrices or not 2 * (rank + _SPARE_VECTORS) <= len(matrices[0]) <= matrices[0].shape[1]:
        return [compress(d, rank) for d in matrices]
    # The large products go one at a time, since a whole batch in float64 overflows the CPU's cache.
    grams = np.empty((len(matrices), len(matrices[0]), len(matrices[0])))
    for gram, d in zip(grams, matrices, strict=True):
        np.matmul(exact := d.astype(np.float64), exact.T, out=gram)
    values, u, is_proved = _leading_eigenpairs(grams, rank)
    s = np.sqrt(np.where(is_proved[:, None], values, 1))
    v = np.array([x.T @ d for x, d in zip(u, matrices, strict=True)]) / s[:, :, None]
    return [
        Factors(*found) if proved else compress(d, rank)
        for d, proved, *found in zip(matrices, is_proved, *_signed(u, s, v), strict=True)
    ]


def _leading_eigenpairs(gram: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Estimate the `k` largest eigenpairs of each matrix D D' in `gram`, (n, rows, rows).

    Return the values, (n, k), the vectors, (n, rows, k), and whether they are right, (n,).
    """
    basis = _random_basis(gram.shape[1], k + _SPARE_VECTORS)
    for power in _POWERS:
        for _ in range(power):
            basis = gram @ basis
        basis = np.linalg.qr(basis).Q
    mapped = gram @ basis
    ritz_values, rotation = np.linalg.eigh(basis.mT @ mapped)
    values, rotation = ritz_values[:, : -k - 1 : -1], rotation[:, :, : -k - 1 : -1].copy()
    vectors = basis @ rotation

    residuals = np.linalg.norm(mapped @ rotation - vectors * values[:, None], axis=1)
    are_eigenpairs = (residuals < _TOLERANCE * values).all(axis=1)
    # The squares of all eigenvalues add up to those of the entries, and no Ritz value exceeds its
    # eigenvalue. That bounds the square of the largest one that is not among the k.
    unexplained = np.vecdot(gram, gram).sum(axis=1) - np.vecdot(ritz_values, ritz_values)
    are_largest = np.abs(unexplained) + ritz_values[:, -k - 1] ** 2 < values[:, -1] ** 2
    return values, vectors, are_eigenpairs & are_largest


@cache
def _random_basis(rows: int, count: int) -> np.ndarray:
    """Return the vectors that every iteration starts from, (rows, count)."""
    return np.random.default_rng(0).normal(size=(rows, count))


def _signed(u: np.ndarray, s: np.ndarray, v: np.ndarray) -> list[np.ndarray]:
    """Return U, S and V in float32, with the vectors' arbitrary signs fixed, to be repeatable."""
    sign = np.where(v.sum(axis=-1) < 0, -1.0, 1.0)
    return [x.astype(np.float32) for x in (u * sign[..., None, :], s, v * sign[..., None])]
