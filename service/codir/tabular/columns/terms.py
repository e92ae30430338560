"""Free text to the words and pairs of words that each row has, by their hashes."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer

SLOTS = 2**20  # for each column's words, and as many again for its pairs
LONGEST = 20_000  # characters of a cell that count
# Chinese and Japanese have no spaces, so each sign counts as a word.
SIGNS = "\u3040-\u30ff\u3400-\u9fff"
_WORD = rf"[{SIGNS}]|[^\W{SIGNS}]+"
_HASHERS = [
    HashingVectorizer(
        token_pattern=_WORD,
        ngram_range=(n, n),
        n_features=SLOTS,
        binary=True,
        norm=None,
        alternate_sign=False,
        dtype=np.float32,
    )
    for n in (1, 2)
]


def terms_of(texts: Sequence[pa.Array]) -> sparse.csr_array:
    """Return which terms each row has, (n, 2 * SLOTS * columns). Hashes need no vocabulary."""
    blocks = []
    for cells in texts:
        strings = [(cell or "")[:LONGEST] for cell in cells.to_pylist()]
        blocks += [hasher.transform(strings) for hasher in _HASHERS]
    return sparse.csr_array(sparse.hstack(blocks, format="csr"))
