"""C-CoDiR(k): an instance representation kept as its rank-k SVD factors (section 3.0.5)."""

import struct
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

_SHAPE = struct.Struct("<III")  # rows, k, n_e


@dataclass(frozen=True, eq=False)
class Factors:
    """The truncated SVD of one image's matrix, D ~ U diag(S) V.

    Each image has its own basis: never compare two images' U, S or V.
    """

    u: np.ndarray  # (rows, k)
    s: np.ndarray  # (k,)
    v: np.ndarray  # (k, n_e), orthonormal rows

    def matrix(self) -> np.ndarray:
        """Return D at rank k, (rows, n_e)."""
        return (self.u * self.s) @ self.v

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
    # A singular vector's sign is arbitrary; fixing it makes the factors repeatable.
    sign = np.where(v.sum(axis=1) < 0, -1.0, 1.0)
    u, v = leading @ rotation * sign, v * sign[:, None]
    return Factors(u.astype(np.float32), s.astype(np.float32), v.astype(np.float32))
