"""English noun phrases: their determiners, their attributes, and the noun that they are about."""

import re
from collections.abc import Callable
from typing import NamedTuple

DETERMINER = r"(?:an?|the|this|that|these|those|some|any|all|my|our|its|his|her|their|another)"
LOCATIVE = (
    r"(?:in front of|next to|on top of|in|on|at|under|by|near|beside|behind|during|inside|over|"
    r"among|against|along|into|onto)"
)
_QUANTITIES = "pair couple group herd flock crowd bunch lot lots row pile stack plenty dozens"
_NUMBERS = "two three four five six seven eight nine ten several many more few multiple"
_SEVERAL = re.compile(rf"(?:[2-9]|\d\d+|{_NUMBERS.replace(' ', '|')})\b", re.I)
_ATTRIBUTES = frozenset(
    f"""red orange yellow green blue purple violet pink brown black white grey gray silver gold
    golden beige tan ginger turquoise dark light bright pale colourful colorful striped spotted
    {_NUMBERS} one single only just {_QUANTITIES} of a and very much big bigger large
    larger huge giant small smaller little tiny tall taller short long old older young younger
    baby new newer modern vintage antique wooden metal leather wet dirty clean broken empty full
    open closed fluffy happy sleeping asleep sitting standing lying running walking jumping
    flying swimming eating playing parked coloured colored""".split()
)
_ENDS_NOUN = re.compile(rf"{LOCATIVE}|with|of|for|from|that|which|who|is|are")
_FUNCTION_WORD = re.compile(rf"{DETERMINER}|{LOCATIVE}|and|or|with|of|to|for|from|is|are|it", re.I)


class Head(NamedTuple):
    """The label that a phrase is about."""

    label: str
    # Whether the other words only describe it. A black dog is a dog, and a prairie dog is not.
    is_described: bool


def bare(phrase: str) -> str:
    """Return a phrase without its leading determiners and a closing "one": `red` of `a red one`."""
    phrase = re.sub(rf"^(?:{DETERMINER} (?:of )?)+", "", " ".join(phrase.split()), flags=re.I)
    return re.sub(r"(?<=\w) (?:ones?|of them|version|colou?r)$", "", phrase, flags=re.I)


def without_locative(phrase: str) -> str:
    """Return a phrase without its leading preposition: `snow` of `in the snow`."""
    return bare(re.sub(rf"^(?:{LOCATIVE}|with|as) ", "", phrase, flags=re.I))


def content_words(text: str) -> str:
    """Return a text without its articles, prepositions and the like, unless it has nothing else."""
    return " ".join(x for x in text.split() if not is_function_word(x)) or text


def is_function_word(word: str) -> bool:
    """Return whether a word is an article, a preposition or the like."""
    return bool(_FUNCTION_WORD.fullmatch(word))


def is_attribute(phrase: str) -> bool:
    """Return whether a phrase only says what something is like, as `two` and `dark red` do."""
    words = phrase.lower().replace("-", " ").split()
    return bool(words) and all(word in _ATTRIBUTES or word.isdecimal() for word in words)


def is_several(phrase: str) -> bool:
    """Return whether a phrase starts with a number above one, or with a word such as `many`."""
    return bool(_SEVERAL.match(phrase))


def described(attribute: str, noun: str) -> str:
    """Return a noun with an attribute, in the plural after a number: `two buses`."""
    if is_several(attribute):
        noun = "people" if noun == "person" else noun + ("es" if noun[-1] in "shx" else "s")
    return f"{attribute} {noun}"


def with_article(phrase: str) -> str:
    """Return `a red bus` for `red bus`, and a phrase that counts its things as it is."""
    if is_several(phrase) or re.search(r"^(?:one|1) |[^su]s$|people$", phrase):
        return phrase
    return f"{'an' if phrase[0] in 'aeiou' else 'a'} {phrase}"


def head(phrase: str, label_of: Callable[[str], str | None]) -> Head | None:
    """Return the label of a phrase's main noun: `dog` for `two big dogs lying on a sofa`."""
    words = phrase.lower().split()
    for end in range(1, len(words) + 1):
        following = words[end] if end < len(words) else "is"
        is_last = _ENDS_NOUN.fullmatch(following) and words[end - 1] not in _QUANTITIES.split()
        if not (is_last or following.endswith("ing")):
            continue
        for start in range(max(end - 3, 0), end):
            if label := label_of(" ".join(words[start:end])):
                return Head(label, not start or is_attribute(" ".join(words[:start])))
        if is_last:
            break
    return None
