"""IPTC's Information Interchange Model, as older photo programs and agencies write it."""

import re
from collections import defaultdict

from codir.runtime.imaging.metadata import values
from codir.runtime.imaging.metadata.values import Fields

_CHARACTER_SET = 1, 90
_TITLE, _KEYWORDS, _DATE, _TIME, _CAPTION = ((2, number) for number in (5, 25, 55, 60, 120))
_MAX_DATASETS = 10_000
_MAX_SAMPLE = 20_000
# The last letter of an escape sequence of ISO 2022 names a part of ISO 8859.
_ISO_8859 = {b"B": 2, b"C": 3, b"D": 4, b"L": 5, b"G": 6, b"F": 7, b"H": 8, b"M": 9, b"b": 15}
_DECLARED = {b"A": "cp1252"} | {letter: f"iso8859-{n}" for letter, n in _ISO_8859.items()}


def fields(block: bytes) -> Fields:
    """Return the date, keywords, title and caption in an IPTC block."""
    if not (sets := _datasets(block)):
        return {}
    encoding = _encoding(sets)

    def texts(name: tuple[int, int]) -> list[str]:
        return [x.decode("utf-8" if _is_utf_8(x) else encoding, "replace") for x in sets[name]]

    def first(name: tuple[int, int]) -> str:
        return next(iter(texts(name)), "")

    return values.present(
        taken_at=values.moment(f"{first(_DATE)} {first(_TIME)}"),
        keywords=values.keywords(texts(_KEYWORDS)),
        title=values.text(first(_TITLE)),
        caption=values.caption(first(_CAPTION)),
    )


def _encoding(sets: dict[tuple[int, int], list[bytes]]) -> str:
    """Return the character set of texts that are not UTF-8: as declared, or guessed from all."""
    declared = re.search(rb"\x1b[-./](.)", b"".join(sets[_CHARACTER_SET]))
    if declared and declared[1] in _DECLARED:
        return _DECLARED[declared[1]]
    legacy = [x for name in (_CAPTION, _TITLE, _KEYWORDS) for x in sets[name] if not _is_utf_8(x)]
    return values.legacy_encoding(b" ".join(legacy)[:_MAX_SAMPLE]) if legacy else "utf-8"


def _is_utf_8(value: bytes) -> bool:
    """Return whether a text is UTF-8, even if its field's limit has cut the last letter in two."""
    try:
        value.decode()
    except UnicodeDecodeError as error:
        return error.reason == "unexpected end of data" and not value[: error.start].isascii()
    return True


def _datasets(block: bytes) -> dict[tuple[int, int], list[bytes]]:
    """Return the values by record and number. Pillow cannot read them from a RAW file."""
    found, start = defaultdict(list), 0
    for _ in range(_MAX_DATASETS):
        if start + 5 > len(block) or block[start] != 0x1C:
            break
        end = start + 5 + int.from_bytes(block[start + 3 : start + 5])
        found[block[start + 1], block[start + 2]].append(block[start + 5 : end])
        start = end
    return found
