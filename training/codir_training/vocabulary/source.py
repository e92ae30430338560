"""Reading words.toml."""

import tomllib
from dataclasses import dataclass
from importlib.resources import files

from codir.runtime.bundle.manifest import Facet
from codir.runtime.text import PROMPT

_LIMITS = "floor", "reach", "tie", "overrules"


@dataclass(frozen=True)
class WordList:
    facets: dict[str, Facet]
    texts: list[str]  # What the text side reads. Facet by facet: its words, and then its rivals.


def read_source() -> WordList:
    facets, texts = {}, []
    source = files(__package__).joinpath("words.toml").read_text("utf-8")
    for facet, table in tomllib.loads(source).items():
        prompt, rivals = table.pop("prompt", PROMPT), _items(table.pop("rivals"))
        limits, words = {name: table.pop(name) for name in _LIMITS if name in table}, {}
        for parent, members in table.items():
            for name, _, phrase in (word.partition(" = ") for word in _items(members)):
                words[name] = None if parent == "-" else parent
                texts.append(prompt.format(phrase or name))
        texts += map(prompt.format, rivals)
        facets[facet] = Facet(**limits, rivals=len(rivals), words=words)
    return WordList(facets, texts)


def _items(text: str) -> list[str]:
    return [" ".join(item.split()) for item in text.split(",")]
