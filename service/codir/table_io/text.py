"""Bytes to text."""

import codecs
import re
from typing import NamedTuple

import chardet

from codir.errors import InvalidInput, UnreadableFile
from codir.table_io.table import quote

SAVE_AS = "Save it as CSV, TSV, XLSX, Parquet or JSON."
UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16"]
# Chosen with benchmarks/tables/encodings.py. Beside Windows-1250, the £ and ñ of Western files
# become other letters, and beside CP949 their °C becomes Korean.
ENCODINGS = [*UNICODE, "cp1252", "cp1251", "gb18030", "euc_kr", "cp932"]
_CHARACTER_SETS = re.compile(r"utf-(8|16|32)|cp\d|iso8859|mac-|koi8|gb|big5|euc|shift|tis|ascii")


class Decoded(NamedTuple):
    text: str
    encoding: str
    warnings: tuple[str, ...]


def decode(data: bytes, name: str, encoding: str | None = None) -> Decoded:
    """Return a file's text. `encoding` overrules the detected one, unless that is Unicode."""
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=ENCODINGS)["encoding"]
    if encoding and not (found and codec_name(found) in UNICODE):
        found = encoding
    if found is None:
        raise UnreadableFile(f"{name} is not a table. {SAVE_AS}")
    codec = codec_name(found)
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
    word = re.findall(r"\w{0,20}[^\x00-\x7f](?:\w|[^\x00-\x7f])*", around)[0]
    warning = (
        f"{name} is not Unicode. It was read in the encoding {found}, which gives {quote(word)}. "
        "If that is wrong, save it as UTF-8, or name another `encoding`, such as windows-1250."
    )
    return Decoded(text, codec, (warning,))


def codec_name(encoding: str) -> str:
    """Return Python's own name for a character set. Other codecs, such as zip, are refused."""
    try:
        if _CHARACTER_SETS.match(codec := codecs.lookup(encoding).name):
            return codec
    except (LookupError, ValueError):
        pass
    raise InvalidInput(
        f"{quote(encoding)} is not a known encoding. Use a name such as windows-1250 or big5."
    )
