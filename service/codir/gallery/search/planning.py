"""Deciding what a search changes, what it holds still, and which labels it filters on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from codir.gallery.labels.taxonomy import Taxonomy
from codir.gallery.search import phrases
from codir.gallery.search.photo import QueryPhoto
from codir.gallery.search.resolving import SearchEdits, Term
from codir.runtime.model import Encoding
from codir.runtime.readout import concepts
from codir.runtime.readout.concepts import Concept
from codir.runtime.readout.query import Intent
from codir.runtime.text import PROMPT, TextTower

_NAMED_SHARE = 0.25  # From this share of the subject on, the answer names a label as kept.
_LEAST_SHARE = 0.01
# How much of "bus" is taken off "a yellow bus", and of "one dog" off "two dogs".
_NAME_SHARE, _ONE_SHARE = 0.5, 0.8
_AS_CLEARLY = 0.85


@dataclass(frozen=True, eq=False)
class Plan:
    """What the model is to search for, and what that means in labels."""

    intent: Intent
    added: list[str]  # The labels that the edits bring in...
    removed: list[str]  # ...and take out. A strict search rules these out.
    required: list[str]  # The labels that a strict search requires.
    kept: list[str]  # What is held still, for the answer.


class Planner:
    """Makes the `Plan` for one search's edits."""

    def __init__(
        self,
        taxonomy: Taxonomy,
        tower: TextTower | None,
        edits: SearchEdits,
        photo: QueryPhoto | None,
    ) -> None:
        self._taxonomy, self._readout, self._tower = taxonomy, taxonomy.readout, tower
        self._edits, self._photo = edits, photo
        self._shown = photo.labels if photo else {}
        self._added = _labels(edits.add)
        # What comes with the additions cannot go: "a puppy instead of the dog".
        self._brought = {x for label in self._added for x in self._kinds_of(label)}
        asked_to_go = _labels(edits.remove)
        self._refined = [x for x in asked_to_go if x in self._brought and taxonomy.is_thing(x)]
        self._refined += [x.label for x in edits.add if x.phrase and x.label in self._shown]
        self._removed = [x for x in asked_to_go if x not in self._brought and not self._may_stay(x)]
        self._gone = self._removed_with_kinds()
        self._boxed = boxed = photo.boxed if photo else None
        leaves = edits.removes_box or (boxed and {*boxed.labels} & {*self._gone, *self._refined})
        self._keeps_box = boxed is not None and not leaves
        self._concept = cache(self._make_concept)

    def plan(self, like: Sequence[Encoding], unlike: Sequence[Encoding]) -> Plan:
        """Return the plan, with these examples."""
        taxonomy, edits = self._taxonomy, self._edits
        description = None if self._photo or like else self._description()
        toward = [] if description is not None else self._toward()
        restyles = self._restyles()
        subject = self._held_by_default(restyles) if edits.add or edits.text else {}
        held = subject | dict.fromkeys(self._added if restyles else [], 1.0)
        held |= dict.fromkeys([*edits.keep, *self._refined], 1.0)
        in_model = self._readout.labels.names
        kept_concepts = [
            self._as_in_photo(concept).times(share)
            for label, share in held.items()
            if label not in in_model and Term(label) not in edits.add
            if (concept := self._concept(Term(label)))
        ]
        has_anchor = subject or self._refined or edits.keep or self._gone or self._boxed
        if restyles and self._photo and not has_anchor:
            kept_concepts.append(concepts.of_photo(self._readout, self._photo.encoding))
        groups = [x for x in _labels(edits.remove) if x in taxonomy.groups]
        intent = Intent(
            photo=self._photo.encoding if self._photo else None,
            add=[x for x in self._added if x in in_model],
            remove=[x for x in dict.fromkeys([*self._gone, *groups]) if x in in_model],
            implied=[x for x in in_model if x in self._brought and description is None],
            toward=toward,
            away=self._away(has_words=bool(toward and self._photo) and not restyles),
            description=description,
            describes_word=bool(self._added),
            kept_labels={x: share for x, share in held.items() if x in in_model},
            kept_concepts=kept_concepts,
            region=self._boxed.region if self._boxed and self._keeps_box else None,
            restyles=restyles,
            like=like,
            unlike=unlike,
        )
        required = [] if edits.any_will_do else [*self._added, *self._refined, *edits.keep]
        return Plan(
            intent,
            added=self._added,
            removed=self._removed,
            # Few of the photos that show a vocabulary word are tagged with it, so it only ranks.
            required=[x for x in dict.fromkeys(required) if x not in taxonomy.words],
            kept=self._kept_names(subject, restyles),
        )

    def _kinds_of(self, label: str) -> list[str]:
        """Return a label, its ancestors, and what most examples of a taught label also show."""
        taught = self._taxonomy.taught.get(label)
        implied = taught.probe.implied if taught and taught.probe else []
        return [label, *self._taxonomy.ancestors(label), *implied]

    def _may_stay(self, label: str) -> bool:
        """Return whether a new phrase may be a kind of `label`, as `samoyed` is of `dog`."""
        new = (term.phrase for term in self._edits.add if term.phrase and not term.label)
        nearest = (self._readout.vocabulary.nearest(self._embed(x)) for x in new)
        return any(x and label in (x, *self._taxonomy.ancestors(x)) for x in nearest)

    def _removed_with_kinds(self) -> list[str]:
        """Return the removed labels and, in a swap, the objects that they are a kind of.

        A heron takes its `bird` along, and your dog Rex his `dog`, but not his sofa.
        """
        taxonomy, swapped = self._taxonomy, self._removed if self._edits.add else []
        above = {x for label in swapped for x in taxonomy.ancestors(label)}
        subject = list(self._photo.subject if self._photo else ())[:1]
        above |= {x for label in swapped for x in self._kinds_of(label) if x in subject}
        above &= taxonomy.objects - self._brought - {*self._edits.keep, *self._removed}
        return [*self._removed, *sorted(above)]

    def _restyles(self) -> bool:
        """Return whether the photo's setting or its subject's look is to change, not its things."""
        is_thing, edits = self._taxonomy.is_thing, self._edits
        replaces_thing = edits.removes_box or any(is_thing(x) for x in _labels(edits.remove))

        def is_new_look(term: Term) -> bool:
            if term.label is None:
                return not replaces_thing
            if term.phrase or (term.label in self._taxonomy.words and self._refined):
                return True
            return not is_thing(term.label) and self._concept(term) is not None

        has_text = bool(edits.text and self._tower)
        return bool(self._photo) and (
            self._keeps_box or has_text or any(map(is_new_look, edits.add))
        )

    def _held_by_default(self, restyles: bool) -> dict[str, float]:
        """Return the labels to hold still although the user has not named them, with shares."""
        if not self._photo or self._edits.keep or self._keeps_box:
            return {}
        taxonomy, gone = self._taxonomy, {*self._gone, *_labels(self._edits.remove)}

        facet = self._readout.vocabulary.facet
        # A pizza that is also tagged `kebab` has one thing with two names.
        replaced = {facet(label) for label in gone if label in self._shown}

        def stays(label: str) -> bool:
            is_other_name = label in taxonomy.words and facet(label) in replaced
            return gone.isdisjoint(self._kinds_of(label)) and not is_other_name

        shares = {} if self._refined else self._photo.subject
        if not self._photo.subject:  # Then it is of a place: this street, in snow.
            changed = {taxonomy.words.get(label) for label in self._added}
            places = [x for x in self._shown if taxonomy.words.get(x) == "place"]
            shares = {} if "place" in changed else dict.fromkeys(places[:1], 1.0)
        taught = [x for x in self._shown if x in taxonomy.taught and x not in self._added]
        shares = shares | {x: 1 / len(taught) for x in taught}
        # Where only things change, the edited factors already hold the model's other objects.
        return {
            label: share
            for label, share in shares.items()
            if share > _LEAST_SHARE and stays(label) and (restyles or label not in taxonomy.objects)
        }

    def _kept_names(self, subject: dict[str, float], restyles: bool) -> list[str]:
        """Return what the answer names as held still."""
        named = [x for x, share in subject.items() if share >= _NAMED_SHARE and x in self._shown]
        if self._keeps_box and self._boxed and self._boxed.label:
            named.append(self._boxed.label)
        if not restyles and (self._edits.add or self._edits.remove):
            gone = {*self._gone, *self._added, *_labels(self._edits.remove)}
            objects = (x for x in self._shown if x in self._taxonomy.objects)
            named += [x for x in objects if gone.isdisjoint([x, *self._taxonomy.ancestors(x)])]
        return list(dict.fromkeys([*self._edits.keep, *self._refined, *named]))

    def _description(self) -> np.ndarray | None:
        """Return the embedding of the text or the word, if that is all there is to find."""
        match self._edits.add, self._edits.text:
            case [], str(text) if self._tower:
                return self._tower.embed(text)
            case [Term(None, str(phrase))], None:
                return self._embed(phrase)
            case [Term(str(label), None)], None if label in self._taxonomy.words:
                return self._readout.name_embedding(label)
        return None

    def _toward(self) -> list[Concept]:
        """Return the concepts of the added words and of the text."""
        found = [*filter(None, map(self._concept, self._edits.add))]
        if self._edits.text and self._tower:
            found.append(concepts.of_text(self._readout, self._tower.embed(self._edits.text)))
        return found

    def _away(self, has_words: bool) -> list[Concept]:
        """Return the concepts of the removed words.

        A new word lies near the label that it replaces, so with `has_words` that is one too.
        """
        terms = [x for x in self._edits.remove if x.label not in self._brought]
        found = [*filter(None, map(self._concept, terms))]
        if has_words and self._tower:
            replaced = (x for x in _labels(terms) if x in self._taxonomy.objects)
            found += [self._of_name(label) for label in replaced]
        if self._edits.removes_box and self._boxed and self._boxed.region.embedding is not None:
            found.append(concepts.of_region(self._readout, self._boxed.region.embedding))
        return found

    def _make_concept(self, term: Term) -> Concept | None:
        """Return a term's direction among the embeddings, or None if the factors say it all."""
        taxonomy, label = self._taxonomy, term.label or ""
        if term.phrase:
            return self._of_phrase(term.phrase, label)
        if label in taxonomy.taught:
            probe = taxonomy.taught[label].probe
            return concepts.of_classifier(self._readout, probe.classifier) if probe else None
        # The model's `kitchen` means utensils, and people mean the room too.
        is_place = label in taxonomy.groups and self._readout.vocabulary.facet(label) == "place"
        return self._of_name(label) if label in taxonomy.words or is_place else None

    def _of_phrase(self, phrase: str, label: str) -> Concept:
        """Return a phrase's concept: what it says beyond the `label` that it refines, if any."""
        if not label or label in self._taxonomy.taught:
            return concepts.of_text(self._readout, self._embed(phrase))
        text = self._embed(phrases.with_article(phrase))
        if phrases.is_several(phrase):
            return concepts.of_contrast(
                self._readout, text, self._embed(f"one {label}"), _ONE_SHARE
            )
        name = self._readout.name_embedding(label)
        return concepts.of_contrast(self._readout, text, name, _NAME_SHARE)

    def _as_in_photo(self, concept: Concept) -> Concept:
        """Return a concept that a close hit shows nearly as clearly as the query photo does."""
        if self._photo is None or self._photo.encoding.embedding is None:
            return concept
        own = self._readout.centred_embedding(self._photo.encoding.embedding) @ concept.direction
        return Concept(concept.direction, _AS_CLEARLY * float(own))

    def _of_name(self, label: str) -> Concept:
        return concepts.of_text(self._readout, self._readout.name_embedding(label))

    def _embed(self, phrase: str) -> np.ndarray:
        assert self._tower, "Without a text side, the edits hold no phrase."
        return self._tower.embed(PROMPT.format(phrase))


def _labels(terms: Iterable[Term]) -> list[str]:
    """Return the labels that the terms name or refine, each once."""
    return list(dict.fromkeys(term.label for term in terms if term.label))
