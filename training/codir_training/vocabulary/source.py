"""Reading words.toml."""

import tomllib
from dataclasses import dataclass
from importlib.resources import files

from codir.runtime.readout.terms import PROMPT


@dataclass(frozen=True)
class Entry:
    facet: str
    name: str | None  # None for a rival.
    parent: str | None
    text: str  # What the text side reads.


def entries() -> list[Entry]:
    """Facet by facet."""
    found = []
    source = files(__package__).joinpath("words.toml").read_text("utf-8")
    for facet, table in tomllib.loads(source).items():
        prompt, rivals = table.pop("prompt", PROMPT), _items(table.pop("rivals"))
        for parent, words in table.items():
            for name, _, phrase in (word.partition(" = ") for word in _items(words)):
                text = prompt.format(phrase or name)
                found.append(Entry(facet, name, None if parent == "-" else parent, text))
        found += [Entry(facet, None, None, prompt.format(phrase)) for phrase in rivals]
    return found


def _items(text: str) -> list[str]:
    return [" ".join(item.split()) for item in text.split(",")]
