"""Table 2a: the nearest photo as it is (NN), and with one class swapped for another (M-NN)."""

from collections.abc import Callable, Sequence

import numpy as np

from benchmarks.codir_paper.heads import Data, Split
from codir.method.factors import Factors, compress
from codir.method.paper import Paper
from codir.method.vectors import unit
from codir_training.evaluation.metrics import photo_f1
from codir_training.evaluation.queries import Swap, choose_swaps

# A photo's similarity to every test photo, after the swap or without it.
Search = Callable[[Swap, bool], np.ndarray]

QUERIES = 400
_WORDS = 300


def judge(data: Data, search: Search) -> list[float | str]:
    """NN F1 of the classes, M-NN precision, and M-NN's caption-word F1 as a share of NN's."""
    classes, words = data.test.classes, data.test.words[:, :_WORDS]
    swaps = choose_swaps(classes & ~data.labels.is_group, data.labels.parents, QUERIES)
    photos, old, new = np.transpose(swaps)

    def first(swap: Swap, edited: bool) -> int:
        scores = search(swap, edited)
        scores[swap.photo] = -np.inf
        return int(scores.argmax())

    plain, swapped = ([first(swap, edited) for swap in swaps] for edited in (False, True))
    kept = [photo_f1(words[hits], words[photos]).mean() for hits in (swapped, plain)]
    return [
        float(photo_f1(classes[plain], classes[photos]).mean()),
        float((classes[swapped, new] & ~classes[swapped, old]).mean()),
        f"{100 * kept[0] / kept[1]:.0f}",
    ]


def semantic(outputs: np.ndarray) -> Search:
    """SEM: sigmoid outputs, in which a class is simply switched on or off."""
    stored = unit(outputs)

    def search(swap: Swap, edited: bool) -> np.ndarray:
        query = outputs[swap.photo].copy()
        if edited:
            query[[swap.old, swap.new]] = 0, 1
        return stored @ query

    return search


def by_class_means(data: Data, embed: Callable[[Split], np.ndarray]) -> Search:
    """CNN and CM: one class's mean vector is taken away, and the other's added."""
    classes, test = data.train.classes, embed(data.test)
    means = classes.T @ embed(data.train) / np.maximum(classes.sum(axis=0), 1)[:, None]
    stored = unit(test)
    return lambda x, edited: stored @ (test[x.photo] + edited * (means[x.new] - means[x.old]))


def correlation_matching(train: Split, axes: int = 100) -> Callable[[Split], np.ndarray]:
    """CM: features on their canonical axes with the caption words, lightly regularised."""

    def whitening(x: np.ndarray) -> np.ndarray:
        spread, basis = np.linalg.eigh(np.cov(x.T))
        return basis / np.sqrt(spread + 0.1 * spread.mean())

    centre, words = train.features.mean(axis=0), train.words[:, :_WORDS].astype(float)
    white = whitening(train.features)
    cross = ((train.features - centre) @ white).T @ words @ whitening(words)
    projection = white @ np.linalg.svd(cross).U[:, :axes]
    return lambda split: (split.features - centre) @ projection


def codir(paper: Paper, factors: Sequence[Factors], as_printed: bool = False) -> Search:
    """`Paper.similarities` for all photos at once. `as_printed` pastes the templates' own U."""
    stored = np.stack([unit(x.matrix()) for x in factors], axis=1)
    pasted = compress(paper.templates, len(factors[0].s)).u

    def search(swap: Swap, edited: bool) -> np.ndarray:
        query = factors[swap.photo]
        if edited:
            query = paper.edit(query, [swap.new], [swap.old])
        if edited and as_printed:
            query = query.with_rows({swap.new: pasted[swap.new]})
        rows = unit(query.matrix())
        return np.mean([stored[i] @ rows[i] for i in paper.relevant_rows(query)], axis=0)

    return search
