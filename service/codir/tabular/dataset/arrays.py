"""Arrays as fields of a stored model, and two helpers on them."""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import PlainSerializer, PlainValidator, SerializationInfo, ValidationInfo
from scipy import sparse

from codir.tabular.columns.encoding import Inputs

Rowwise = TypeVar("Rowwise", np.ndarray, Inputs)


def _store_array(array: np.ndarray, info: SerializationInfo) -> int:
    assert info.context is not None
    info.context.append(array)
    return len(info.context) - 1


def _load_array(index: int, info: ValidationInfo) -> np.ndarray:
    assert info.context is not None
    return info.context[index]


# In JSON an array is its index in a list that travels beside it: see `archives`.
Array = Annotated[np.ndarray, PlainValidator(_load_array), PlainSerializer(_store_array)]


def _store_sparse(ones: sparse.csr_array, info: SerializationInfo) -> list[int]:
    return [_store_array(ones.indices, info), _store_array(ones.indptr, info), int(ones.shape[1])]


def _load_sparse(saved: Any, info: ValidationInfo) -> sparse.csr_array:
    indices, starts = (_load_array(index, info) for index in saved[:2])
    shape = len(starts) - 1, saved[2]
    return sparse.csr_array((np.ones(len(indices), np.float32), indices, starts), shape)


# A matrix of ones and zeros.
Sparse = Annotated[sparse.csr_array, PlainValidator(_load_sparse), PlainSerializer(_store_sparse)]


def in_chunks(
    function: Callable[[Rowwise], np.ndarray], rows: Rowwise, size: int = 512
) -> np.ndarray:
    """Return `function(rows)`, computed a few rows at a time to keep temporary arrays small."""
    return np.concatenate([function(rows[i : i + size]) for i in range(0, len(rows), size)])


def squared_distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return squared Euclidean distances, (n, h), (m, h) -> (n, m), by one matrix product."""
    squares = a @ (-2 * b).T if len(a) > len(b) else (-2 * a) @ b.T
    # Taking off the rounding error makes equal rows lie at exactly 0, whatever the batch.
    squares += np.einsum("ij,ij->i", a, a)[:, None] - 1e-12
    squares += np.einsum("ij,ij->i", b, b)
    return np.maximum(squares, 0, out=squares)
