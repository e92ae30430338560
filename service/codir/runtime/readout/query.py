"""From a photo's factors and what the user asked for to the vector that searches."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from codir.errors import InvalidInput
from codir.method.factors import Factors
from codir.method.hierarchy import spread_edit
from codir.runtime.readout.readout import Readout, ScoredLabel
from codir.runtime.readout.space import Encoding, SearchTarget
from codir.runtime.readout.terms import QueryEdit, QueryTerms

CANDIDATES = 200  # How many of the nearest photos `method=paper` ranks again.


@dataclass(frozen=True, eq=False)
class Query:
    """A search vector, with the edit that led to it and the labels of a strict search."""

    vector: np.ndarray
    factors: Factors | None  # After the edit.
    labels: list[ScoredLabel]  # Present before the edit...
    edited_labels: list[ScoredLabel]  # ...and after it.
    edits: list[QueryEdit]
    added: list[str]  # What a strict search requires...
    removed: list[str]  # ...and rules out.
    warnings: list[str]
    context: float
    close: float | None  # A hit that scores less is far from the query. None if that is not known.
    rescore: Callable[[Sequence[Factors]], np.ndarray] | None


def build_query(
    readout: Readout,
    photo: Encoding | None,
    terms: QueryTerms,
    context: float | None = None,
    method: str | None = None,
    shift: np.ndarray | None = None,
) -> Query:
    """Apply `terms` to a photo's factors, and return the query that searches for the result.

    `context` weighs the picture against its objects, and `method` names the read-out. `shift` moves
    the query's centred embedding, for labels that are no rows of the factors.
    """
    factors = photo.factors if photo else None
    chosen, labels = readout.method(method), readout.labels
    reranked = factors is not None and chosen is readout.paper
    if reranked and (terms.direction is not None or shift is not None):
        raise InvalidInput(
            "method=paper ranks by labels alone, and only the model's own. Leave it out, or the "
            "other words."
        )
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
        edited_labels = [ScoredLabel(labels.names[i], 1.0, True) for i in sorted(to_add)]
    else:
        edited = chosen.edit(factors, to_add, to_remove)
        # Stored vectors hold the default method's scores, so the query's must as well.
        old, new = readout.scores(factors), readout.scores(edited)
        edited_labels = [tag for tag in readout.tags(edited, method) if tag.present]

    edit = np.zeros(len(before))
    edit[[i for i in to_remove if i in removed or (present[i] and not labels.is_group[i])]] = -1
    edit[added] = 1
    meant = None
    if factors is None and not terms.edits and terms.direction is not None:
        meant = readout.objects_meant(terms.direction)
    if reranked and context is None:  # The embedding must not choose the paper's candidates.
        context = readout.description.ranking.context
    found = readout.space.query_vector(
        SearchTarget(photo, old, new, edit, meant, terms.direction, shift), context
    )
    return Query(
        vector=found.vector,
        factors=edited,
        labels=[tag for tag in readout.tags(factors, method) if tag.present] if factors else [],
        edited_labels=edited_labels,
        edits=terms.edits,
        added=[labels.names[i] for i in added],
        # "Replace animal with dog" cannot rule out the group that the dog belongs to.
        removed=[labels.names[i] for i in removed if i not in to_add],
        warnings=terms.warnings,
        context=found.context,
        close=None if reranked else found.close,
        rescore=partial(readout.paper.similarities, edited) if edited and reranked else None,
    )
