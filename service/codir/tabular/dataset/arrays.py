"""Arrays as fields of a stored model, and two helpers on them."""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import PlainSerializer, PlainValidator, SerializationInfo, ValidationInfo
from scipy import sparse

from codir.tabular.columns.encoding import Inputs

Rowwise = TypeVar("Rowwise", np.ndarray, Inputs)


def _set_aside(array: np.ndarray, info: SerializationInfo) -> int:
    assert info.context is not None
    info.context.append(array)
    return len(info.context) - 1


def _take_back(index: int, info: ValidationInfo) -> np.ndarray:
    assert info.context is not None
    return info.context[index]


# In JSON an array is its index in a list that travels beside it: see `archives`.
Array = Annotated[np.ndarray, PlainValidator(_take_back), PlainSerializer(_set_aside)]


def _set_sparse_aside(ones: sparse.csr_array, info: SerializationInfo) -> list[int]:
    return [_set_aside(ones.indices, info), _set_aside(ones.indptr, info), int(ones.shape[1])]


def _take_sparse_back(saved: Any, info: ValidationInfo) -> sparse.csr_array:
    indices, starts = (_take_back(index, info) for index in saved[:2])
    shape = len(starts) - 1, saved[2]
    return sparse.csr_array((np.ones(len(indices), np.float32), indices, starts), shape)


# A matrix of ones and zeros.
Sparse = Annotated[
    sparse.csr_array, PlainValidator(_take_sparse_back), PlainSerializer(_set_sparse_aside)
]


def in_chunks(
    function: Callable[[Rowwise], np.ndarray], rows: Rowwise, size: int = 512
) -> np.ndarray:
    """`function(rows)`, a few rows at a time, so that its temporary arrays stay small."""
    return np.concatenate([function(rows[i : i + size]) for i in range(0, len(rows), size)])


def squared_distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """(n, h), (m, h) -> (n, m), by one matrix product."""
    squares = a @ (-2 * b).T if len(a) > len(b) else (-2 * a) @ b.T
    # Taking off the rounding error makes equal rows lie at exactly 0, whatever the batch.
    squares += np.einsum("ij,ij->i", a, a)[:, None] - 1e-12
    squares += np.einsum("ij,ij->i", b, b)
    return np.maximum(squares, 0, out=squares)
