"""IPTC's Information Interchange Model, as older photo programs and agencies write it."""

from collections import defaultdict

from codir.runtime.imaging.metadata import values
from codir.runtime.imaging.metadata.values import Fields

_TITLE, _KEYWORDS, _DATE, _TIME, _CAPTION = 5, 25, 55, 60, 120
_MAX_DATASETS = 10_000


def fields(block: bytes) -> Fields:
    """Return the date, keywords, title and caption in an IPTC block."""
    sets = _datasets(block)
    first = {number: found[0] for number, found in sets.items()}
    return values.present(
        taken_at=values.moment(first.get(_DATE, b"") + b" " + first.get(_TIME, b"")),
        keywords=values.keywords(sets[_KEYWORDS]),
        title=values.text(first.get(_TITLE)),
        caption=values.caption(first.get(_CAPTION)),
    )


def _datasets(block: bytes) -> dict[int, list[bytes]]:
    """Return the values of record 2 by number. Pillow cannot read them from a RAW file."""
    found, start = defaultdict(list), 0
    for _ in range(_MAX_DATASETS):
        if start + 5 > len(block) or block[start] != 0x1C:
            break
        record, number = block[start + 1 : start + 3]
        end = start + 5 + int.from_bytes(block[start + 3 : start + 5])
        if record == 2:
            found[number].append(block[start + 5 : end])
        start = end
    return found
