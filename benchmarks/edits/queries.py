"""The queries of each kind of edit, with their right hits and the rival's vectors."""

from collections.abc import Callable
from itertools import permutations
from typing import NamedTuple

import numpy as np

from benchmarks.edits.library import noun

SETTINGS = {
    "beach": "beach",
    "forest": "forest|woods",
    "grass": "grassy?",
    "kitchen": "kitchen",
    "lake": "lake",
    "mountain": "mountains?",
    "night": "night",
    "park": "park",
    "rain": "rainy?",
    "snow": "snowy?",
    "street": "street|road",
}
COLOURS = "black", "blue", "brown", "green", "red", "white", "yellow"
SWAPS = "swap the {old} for a {new}", "the same, but a {new} rather than the {old}"
NEGATIONS = "a {new} and no {old}", "{new} without any {old}"
LARGE = 0.04  # Of the photo's area.


class Query(NamedTuple):
    request: dict  # As `Library.search` takes it.
    right: set[int]
    # The rival's vector, given what the words count beside the photo, and the old beside the new.
    arithmetic: Callable[[float, float], np.ndarray]


def _moved(library, row, new, old=None):
    def vector(weight, share):
        minus = library.word(old) if old else 0
        return library.embeddings[row] + weight * (library.word(new) - share * minus)

    return vector


def settings(library, rng):
    """Right is a photo with the query's subject, whose captions name the setting."""
    for row in range(len(library.photos)):
        if not (subject := library.subject(row)):
            continue
        with_subject = library.having(subject, LARGE / 2)
        for word, pattern in SETTINGS.items():
            right = with_subject & library.saying(pattern)
            if row not in library.saying(pattern) and 0 < 2 * len(right) <= len(with_subject):
                yield Query({"id": row, "add": word}, right, _moved(library, row, word))


def colours(library, rng):
    """Right is a photo whose captions give the query's subject that colour."""
    for row in range(len(library.photos)):
        for colour in COLOURS if (subject := library.subject(row)) else ():
            described = library.saying(rf"{colour} (?:\w+ ){{0,2}}{noun(subject)}e?s?")
            if (right := described & library.having(subject)) and row not in library.saying(colour):
                phrase = f"{colour} {subject}"
                request = {"id": row, "replace": {subject: phrase}}
                yield Query(request, right, _moved(library, row, phrase, subject))


def counts(library, rng):
    """Right is a photo with exactly that many boxes of the query's one large subject."""
    for row, found in enumerate(library.counts):
        subject = library.subject(row)
        if subject and found[subject] == 1 and library.areas[row][subject] > LARGE:
            for number, word in (2, "two"), (3, "three"):
                large = library.having(subject, LARGE)
                if right := {x for x in large if library.counts[x][subject] == number}:
                    phrase = f"{word} {subject}{'es' if subject[-1] in 'sh' else 's'}"
                    request = {"id": row, "replace": {subject: phrase}}
                    yield Query(request, right, _moved(library, row, phrase, subject))


def sentences(library, rng):
    """Right is a photo with the new object and not the old."""
    common = [x for x in library.objects if x != "person" and len(library.having(x)) >= 20]
    for row, areas in enumerate(library.areas):
        if (old := library.subject(row)) and areas[old] > LARGE:
            new = rng.choice([x for x in common if x not in areas])
            request = {"id": row, "text": rng.choice(SWAPS).format(old=old, new=new)}
            right = library.having(new) - library.having(old)
            yield Query(request, right, _moved(library, row, new, old))


def negations(library, rng):
    """Right is a photo with one object and without another, which often comes with it."""
    having = {x: library.having(x) for x in library.objects}
    for new, old in permutations(library.objects, 2):
        right, both = having[new] - having[old], having[new] & having[old]
        if len(right) >= 3 and len(both) >= max(5, 2 * len(right) / 3):

            def vector(weight, share, new=new, old=old):
                return library.word(new) - share * library.word(old)

            yield Query({"text": rng.choice(NEGATIONS).format(new=new, old=old)}, right, vector)


def examples(library, rng):
    """Right is a photo with the object that three examples share, though it leads none of them."""
    for thing in (x for x in library.objects if x != "person"):
        having = library.having(thing)
        lesser = [
            row
            for row in sorted(library.having(thing, LARGE / 4))
            if library.areas[row][thing] < max(library.areas[row].values())
        ]
        for _ in range(4 if len(lesser) >= 8 else 0):
            like = rng.sample(lesser, 3)
            alike = np.argsort(-(library.embeddings @ library.embeddings[like[0]])).tolist()
            unlike = next(row for row in alike if row not in having)

            def vector(weight, share, like=like, unlike=unlike):
                return library.embeddings[like].mean(axis=0) - share * library.embeddings[unlike]

            yield Query({"like": like, "unlike": [unlike]}, having - {*like}, vector)


KINDS = {
    "setting": settings,
    "colour": colours,
    "count": counts,
    "sentence": sentences,
    "negation": negations,
    "examples": examples,
}
