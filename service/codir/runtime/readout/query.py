"""From a photo's factors and what the user asked for to the vector that searches."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from codir.errors import InvalidInput
from codir.method.factors import Factors
from codir.method.hierarchy import spread_edit
from codir.method.vectors import query_profile
from codir.runtime.readout.readout import Readout, Tag
from codir.runtime.readout.terms import Edit, QueryTerms

CANDIDATES = 200  # How many of the nearest photos `method=paper` ranks again.


@dataclass(frozen=True, eq=False)
class Query:
    vector: np.ndarray
    factors: Factors | None  # After the edit.
    labels: list[Tag]  # Present before the edit...
    edited_labels: list[Tag]  # ...and after it.
    edits: list[Edit]
    added: list[str]  # What a strict search requires...
    removed: list[str]  # ...and rules out.
    warnings: list[str]
    context: float
    close: float | None  # A hit that scores less is far from the query. None if that is not known.
    rescore: Callable[[Sequence[Factors]], np.ndarray] | None


def build_query(
    readout: Readout,
    factors: Factors | None,
    terms: QueryTerms,
    context: float | None = None,
    method: str | None = None,
) -> Query:
    chosen, labels = readout.method(method), readout.labels
    reranked = factors is not None and chosen is readout.paper
    if reranked and terms.direction is not None:
        raise InvalidInput("method=paper ranks by labels alone. Leave it out, or the other words.")
    added, removed = ([*map(labels.row, terms.labels(side))] for side in ("add", "remove"))
    before = np.zeros(len(labels.names)) if factors is None else readout.scores(factors, method)
    present = readout.present(before, method)
    to_add, to_remove = spread_edit(added, removed, present, labels.parents)
    if readout.description.exclusive and to_add:
        to_remove |= set(np.flatnonzero(present).tolist()) - to_add

    if factors is None:
        edited = None
        old, new = np.isin(np.arange(len(before)), list(to_remove)) * 1.0, before.copy()
        new[list(to_add)] = 1
        edited_labels = [Tag(labels.names[i], 1.0, True) for i in sorted(to_add)]
    else:
        edited = chosen.edit(factors, to_add, to_remove)
        # Stored vectors hold the default method's scores, so the query's must as well.
        old, new = readout.scores(factors), readout.scores(edited)
        edited_labels = [tag for tag in readout.tags(edited, method) if tag.present]

    ranking, scene = readout.description.ranking, readout.scene(factors)
    context = (ranking.context if context is None else context) if scene.any() else 0.0
    objects = query_profile(old, new, readout.weights, ranking.push)
    if factors is None and not terms.edits and terms.direction is not None:
        objects = readout.objects_meant(terms.direction)
    words = None if terms.direction is None else ranking.words * terms.direction
    return Query(
        vector=readout.query_vector((1 - context) * objects, context * scene, words),
        factors=edited,
        labels=[tag for tag in readout.tags(factors, method) if tag.present] if factors else [],
        edited_labels=edited_labels,
        edits=terms.edits,
        added=[labels.names[i] for i in added],
        # "Replace animal with dog" cannot rule out the group that the dog belongs to.
        removed=[labels.names[i] for i in removed if i not in to_add],
        warnings=[
            f"The query photo does not seem to show '{labels.names[i]}'."
            for i in removed
            if factors and not present[i]
        ]
        + terms.warnings,
        context=context,
        close=None,
        rescore=partial(readout.paper.similarities, edited) if edited and reranked else None,
    )
