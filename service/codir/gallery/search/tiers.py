"""The filters of a search: which images may be hits, and which of them come first."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from codir.gallery.search import phrases
from codir.gallery.search.planning import Plan
from codir.gallery.search.resolving import SearchEdits
from codir.runtime.readout.query import Query
from codir.store.index import filters
from codir.store.index.filters import Filter
from codir.store.records import taught
from codir.store.records.queries import Records

_STEP = 10.0  # Between two tiers' scores: more than any photo gets by its picture.


class Tier(NamedTuple):
    """Images that are ranked among themselves, before those of the next tier."""

    selection: Filter
    close: float = -math.inf  # The least score of a close hit.
    reason: str | None = None  # Why it comes first, as a part of the score...
    bonus: float = 0  # ...and what that adds.


@dataclass(frozen=True)
class Tiers:
    """Builds the tiers of one search."""

    records: Records
    text: str  # The request's whole text.
    edits: SearchEdits
    plan: Plan
    strict: bool

    def build(self, query: Query, filtered: Filter, edited: Filter) -> list[Tier]:
        """Return the tiers in their order. The last is ranked by the picture alone.

        `filtered` has the request's own filters, and `edited` also the labels of a strict edit.
        """
        edited = self._narrowed(edited) if self.strict else edited
        first = [*self._mentions(filtered, edited), *self._marked(edited)]
        tiers = [x._replace(bonus=_STEP * (len(first) - n)) for n, x in enumerate(first)]
        if query.vector.any() or self.plan.added:
            tiers.append(Tier(edited, -math.inf if self._filter_says_all() else query.close))
        return tiers

    @property
    def may_be_name(self) -> bool:
        """Whether the text may be a name. Other portraits fit "Anna Berg" too, and are not her."""
        intent = self.plan.intent
        return bool(self.edits.text) and not (intent.photo or intent.like or self.edits.names_label)

    @property
    def _words(self) -> list[str]:
        """The added labels that only rank."""
        return [label for label in self.plan.added if label not in self.plan.required]

    def _narrowed(self, selection: Filter) -> Filter:
        """Return a selection without what the user's marks and the photos' own words rule out."""
        if self.edits.any_will_do:
            return filters.with_any_label(selection, self.plan.added)
        for phrase in self.edits.unwanted:
            selection = filters.not_mentioning(selection, phrase)
        return filters.without(selection, taught.marked(self.records, self._words, yes=False))

    def _mentions(self, filtered: Filter, edited: Filter) -> list[Tier]:
        """Return the photos whose own text has the whole text, and then those with its description.

        Beside a photo, an edit says what to change, and so is not looked up.
        """
        whole = "" if self.plan.intent.photo else phrases.content_words(self.text)
        description = phrases.content_words(self.edits.text or "")
        found = [filters.mentioning(filtered, whole)]
        if description.casefold() != whole.casefold():
            found.append(filters.mentioning(edited, description))
        return [Tier(selection, reason="metadata") for selection in found if selection]

    def _marked(self, edited: Filter) -> list[Tier]:
        """Return the photos that are marked yes for the one word that is searched for."""
        if self.plan.intent.photo or len(self._words) != 1 or self.edits.text:
            return []
        numbers = taught.marked(self.records, self._words, yes=True)
        return [Tier(filters.only(edited, numbers), reason="words")] if numbers else []

    def _filter_says_all(self) -> bool:
        """Return whether a hit that passes the filter has all that was asked for."""
        edits, intent = self.edits, self.plan.intent
        labels_only = not (intent.photo or intent.like or edits.text or edits.phrases_to_add)
        return self.strict and labels_only and (edits.any_will_do or not self._words)
