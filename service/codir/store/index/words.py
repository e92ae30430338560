"""The words of a text, as the full-text index stores and seeks them.

Qdrant is only asked to split at spaces. Its own folding knows neither Greek nor Cyrillic nor
decomposed accents, and `matching` could not repeat what its other tokenizers do.
"""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache

from anyascii import anyascii

from codir.escaping import normalize
from codir.store import metadata

# With the file names, these keys are what a search's text is looked for in.
DESCRIPTIVE_KEYS = frozenset({"title", "caption", "keywords"})
_LONGEST_PREFIX_BYTES = 24

_APOSTROPHES = "'`\u00b4\u02bc\u2018\u2019\uff07"
# What people leave out when they type: accents, the Hawaiian okina, Hebrew's and Arabic's vowel
# points and the latter's tatweel, and variation selectors. Other marks spell a word, as in Hindi.
_OPTIONAL = re.compile(
    "[\u02bb\u0300-\u036f\u0483-\u0489\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff\ufe20-\ufe2f"
    "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u0610-\u061a\u0640\u064b-\u065f\u0670"
    "\ufe00-\ufe0f\U000e0100-\U000e01ef]"
)
_EMOJI = re.compile("[\u2600-\u27bf\u2b50\U0001f1e6-\U0001faff]")
# Scripts that put no space between words, or between a word and its particles.
_UNSPACED_RUN = re.compile(
    "[\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]+"  # Han
    "|[\u3041-\u309f]+|[\u30a1-\u30ff\u31f0-\u31ff]+"  # hiragana, katakana
    "|[\uac00-\ud7a3]+"  # Hangul
    "|[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]+"  # Thai and Lao, Burmese, Khmer
)
_LETTERS_OR_DIGITS = re.compile(r"[0-9]+|[^0-9']+")
_SUFFIX = re.compile(r"\.[0-9]?[A-Za-z][A-Za-z0-9]{1,3}\b")


def of_image(names: Iterable[str], values: Mapping[str, metadata.Value]) -> str:
    """Return the text that is indexed for an image with these file names and this metadata.

    It has each key's words behind that key, and the words of the descriptive keys and of the names
    once more, bare. A name's suffix keeps its dot, so that no word finds it.
    """
    parts: list[str] = []
    for name in names:
        dot = name.rfind(".")
        if dot > 0 and _SUFFIX.fullmatch(name, dot):
            parts.append(name[dot:].lower())
            name = name[:dot]
        parts += stored(name)
    for key, value in values.items():
        if key in DESCRIPTIVE_KEYS or metadata.is_prose(value):
            text = " ".join(map(str, value)) if isinstance(value, list) else str(value)
            parts.append(_of_value(key, text))
    return " ".join(parts)


def stored(text: str) -> set[str]:
    """Return every word that finds `text`."""
    spaced, runs = _split(text)
    found = set(spaced)
    for word in spaced:
        if word.isalpha() or word.isdigit():
            continue
        # DSC1234 is found by DSC and by 1234.
        found.update(_LETTERS_OR_DIGITS.findall(word.removesuffix("'s")))
        if "'" in word:  # O'Brien's is found by Brien, OBrien and OBriens.
            parts = _between_apostrophes(word)
            found.update(parts, filter(None, ["".join(parts), word.replace("'", "")]))
            found.discard(word)
    for run in runs:
        found.update(run, _pairs(run))
    return found


def sought(text: str) -> list[str]:
    """Return the words that a text must have, to be found by the query `text`."""
    spaced, runs = _split(text)
    found = {part for word in spaced for part in _between_apostrophes(word)}
    return sorted(found.union(*(_pairs(run) or [run] for run in runs)))


def readings(text: str) -> list[list[str]]:
    """Return the words that a search's `text` seeks, in each way that it can be read.

    What follows the last dot in `berg.jpg` or `st.paul` is either a file name's suffix or a word.
    """
    found = [sought(text)]
    suffix = _SUFFIX.match(text, max(text.rfind("."), 0))
    if suffix and (others := sought(f"{text[: suffix.start()]} {text[suffix.end() :]}")):
        found.append([*others, suffix[0].lower()])
    return [reading for reading in found if reading]


def under(key: str, words: Iterable[str]) -> list[str]:
    """Return `words` as they are indexed for a metadata `key`."""
    if len(key.encode()) > _LONGEST_PREFIX_BYTES:  # It is repeated for each of thousands of words.
        key = "#" + hashlib.sha256(key.encode()).hexdigest()[:16]
    return [f"{key}~{word}" for word in words]


@lru_cache(maxsize=64)  # A shoot's photos share their camera, folder and often their keywords.
def _of_value(key: str, text: str) -> str:
    """Return what is indexed for one key's text."""
    found = stored(text)
    return " ".join([*under(key, found), *(found if key in DESCRIPTIVE_KEYS else ())])


def _split(text: str) -> tuple[list[str], list[str]]:
    """Fold `text`, and return its words and its runs of scripts without spaces."""
    if text.isascii():
        return text.encode().translate(_ASCII_FOLDED).decode().split(), []
    folded = normalize("NFC", "".join(map(_fold, text)))
    return _UNSPACED_RUN.sub(" ", folded).split(), _UNSPACED_RUN.findall(folded)


@lru_cache(maxsize=16_384)
def _fold(character: str) -> str:
    """Return a character without case or accents, or a space if it is no part of a word."""
    category = unicodedata.category(character)
    if character in _APOSTROPHES:
        return "'"
    if _OPTIONAL.match(character) or (category == "Cf" and character != "\u200b"):
        return ""
    if category[0] not in "LMN":
        return f" {character} " if _EMOJI.match(character) else " "
    if (plain := unicodedata.normalize("NFKD", character).casefold()) != character:
        return "".join(map(_fold, plain))
    if category == "Nd":
        return str(unicodedata.decimal(character))
    # Unicode does not take ø, ł or æ apart.
    if "LATIN" in unicodedata.name(character, "") and (letters := anyascii(character)).isalpha():
        return letters.lower()
    return character


_ASCII_FOLDED = "".join(_fold(chr(code)) for code in range(128)).encode().ljust(256)


def _between_apostrophes(word: str) -> list[str]:
    """Return the parts of a word such as l'été, without the s of a possessive."""
    return [part for part in word.strip("'").removesuffix("'s").split("'") if part]


def _pairs(run: str) -> list[str]:
    """Return each two neighbouring characters, which stand in for words that no space marks."""
    return [run[start : start + 2] for start in range(len(run) - 1)]
