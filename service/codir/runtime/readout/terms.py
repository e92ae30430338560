"""What a search asks for, sorted into the model's labels and the words for its text side."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from codir.errors import InvalidInput
from codir.runtime.readout.labels import Labels, label_key
from codir.runtime.text import TextTower

MOST_WORDS = 10  # Each is a run of the text tower.
MOST_CHARACTERS = 1000
PROMPT = "a photo of {}."
_REMOVAL = 0.5

Action = Literal["add", "remove"]


class QueryEdit(NamedTuple):
    """A word to add or remove, and whether it is a label or goes through the text tower."""

    word: str
    action: Action
    by: Literal["label", "text"]


@dataclass(frozen=True, eq=False)
class QueryTerms:
    edits: list[QueryEdit]
    direction: np.ndarray | None = None  # Of the text and the other words, among the embeddings.
    warnings: list[str] = field(default_factory=list)

    def labels(self, action: Action) -> list[str]:
        return [edit.word for edit in self.edits if (edit.action, edit.by) == (action, "label")]


def read_terms(
    labels: Labels,
    tower: TextTower | None,
    add: Sequence[str] = (),
    remove: Sequence[str] = (),
    text: str | None = None,
) -> QueryTerms:
    """Sort the words of `add` and `remove` into labels and others, and embed those and `text`."""
    sides: dict[Action, Sequence[str]] = {"add": add, "remove": remove}
    edits: dict[str, QueryEdit] = {}
    for action, words in sides.items():
        for word in words:
            edit = _edit(labels, word, action, tower is not None)
            if edits.setdefault(label_key(word), edit).action != action:
                raise InvalidInput(
                    f"'{edit.word[:100]}' is both added and removed. Leave it out of one side."
                )
    others = [edit for edit in edits.values() if edit.by == "text"]
    if text is None and not others:
        return QueryTerms([*edits.values()])
    if tower is None:
        raise InvalidInput(
            "This model has no text side. Search by its labels, or move the collection to one "
            "that has: `codir reindex --model accurate`."
        )
    # A word lies near the label that it replaces, so that label's name is subtracted as well.
    swapped = any(edit.action == "add" for edit in others)
    replaced = [x for x in edits.values() if swapped and (x.action, x.by) == ("remove", "label")]
    spoken = others + replaced[:MOST_WORDS]
    texts = [(PROMPT.format(x.word), 1 if x.action == "add" else -_REMOVAL) for x in spoken]
    texts += [] if text is None else [(text, 1)]
    if len(others) > MOST_WORDS or any(len(words) > MOST_CHARACTERS for words, _ in texts):
        raise InvalidInput(
            f"A search takes {MOST_WORDS} words that are not labels, and texts of "
            f"{MOST_CHARACTERS:,} characters. Ask for less."
        )
    if any(re.search("[\ud800-\udfff]", words) for words, _ in texts):
        raise InvalidInput("The text is not valid Unicode. Send it as UTF-8.")
    warnings = [
        f"'{edit.word}' is not a label, so it went through the text side. Did you mean '{label}'?"
        for edit in others
        for label in labels.one_typo_from(edit.word)[:1]
    ]
    if any(tower.is_cut(words) for words, _ in texts):
        warnings.append("The text is longer than the model reads, so its end was left out.")
    direction = np.sum([weight * tower.embed(words) for words, weight in texts], axis=0)
    return QueryTerms([*edits.values()], direction, warnings)


def _edit(labels: Labels, word: str, action: Action, has_text: bool) -> QueryEdit:
    """Return a word's edit: by label if it is one, else by text if the model has a text tower."""
    if has_text and label_key(word) and word not in labels:
        return QueryEdit(word.strip(), action, "text")
    return QueryEdit(labels.names[labels.row(word)], action, "label")
