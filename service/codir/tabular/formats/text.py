"""Bytes to text."""

import codecs
import re
from dataclasses import dataclass
from itertools import islice

import chardet

from codir.errors import InvalidInput, UnreadableFile
from codir.tabular.formats.table import quote

FORMATS = "Save it as CSV, TSV, XLSX, Parquet or JSON."
WESTERN = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
# Windows-1250 is not among them: beside it, the £ and ñ of Western files become other letters.
CODE_PAGES = ["cp1252", "cp1251", "gb18030", "cp949", "cp932"]
_WORD = re.compile(rb"[A-Za-z]{0,20}[\x80-\xff][@-z\x80-\xff]*")
# A word of those scripts starts with a run of such bytes. One or two among letters are accents.
_FOREIGN = re.compile(
    rb"[\xb0-\xff][\xa1-\xff]+$|[\x80-\xff]{4}|(?:[\x82\x83\x88-\x9f][@-\xfc]){2}"
)
_CHARACTER_SETS = re.compile(r"utf-(8|16|32)|cp\d|iso8859|mac-|koi8|gb|big5|euc|shift|tis|ascii")


@dataclass(frozen=True)
class Decoded:
    text: str
    encoding: str
    warnings: tuple[str, ...]


def decode(data: bytes, name: str, encoding: str | None) -> Decoded:
    """`encoding` is for bytes that are not recognisably Unicode."""
    found = _detect(data, WESTERN)
    if found and data.isascii() and b"\0" not in data:
        found = "ascii"
    elif encoding and not (found or "").lower().startswith("utf"):
        found = encoding
    elif found == "Windows-1252":
        found = _code_page(data) or found
    if found is None:
        raise UnreadableFile(f"{name} is not a table. {FORMATS}")
    codec = codec_of(found)
    try:
        text = data.decode(codec).replace("\0", "")  # fixed-width exports pad with NUL
    except UnicodeError:
        raise UnreadableFile(
            f"{name} is in an unknown encoding, not {found}. Name it with `encoding`, or save the "
            "file as UTF-8."
        ) from None
    if codec.startswith("utf") or not (first := re.search(r"[^\x00-\x7f]", text)):
        return Decoded(text, codec, ())
    around = text[max(0, first.start() - 20) : first.end() + 20]
    word = re.findall(r"\w{0,20}[^\x00-\x7f](?:\w|[^\x00-\x7f])*", around)
    warning = (
        f"{name} is not Unicode. It was read in the encoding {found}, which gives "
        f"{quote(word[0])}. If that is wrong, name another with `encoding`, such as windows-1250 "
        "or gb18030."
    )
    return Decoded(text, codec, (warning,))


def _code_page(data: bytes) -> str | None:
    """chardet gets each word once: among a table's figures, it overlooks a few that repeat."""
    words = dict.fromkeys(word[0] for word in islice(_WORD.finditer(data), 20_000))
    if sum(bool(_FOREIGN.match(word)) for word in words) <= sum(len(w) > 1 for w in words) / 2:
        return None
    return _detect(b" ".join(words), CODE_PAGES)


def _detect(data: bytes, choices: list[str]) -> str | None:
    return chardet.detect(data, max_bytes=len(data) + 1, include_encodings=choices)["encoding"]


def codec_of(encoding: str) -> str:
    """Python's own name for it. Not every codec of Python's is a character set."""
    try:
        if _CHARACTER_SETS.match(codec := codecs.lookup(encoding).name):
            return codec
    except (LookupError, ValueError):
        pass
    raise InvalidInput(
        f"{quote(encoding)} is not a known encoding. Use a name such as windows-1250 or big5."
    )
