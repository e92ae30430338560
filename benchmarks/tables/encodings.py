"""How often a table that is not Unicode is decoded right, by each library and list of encodings.

    pip install babel charset-normalizer
    python -m benchmarks.tables.encodings

A table has 30 to 1,000 rows of figures and one to three columns of words: the names of countries,
languages, currencies and months in Unicode's CLDR, through Babel. Half have an English header.
English tables have only a few signs and borrowed words. codir's list was chosen on seed 0, so
figures are reported on another.
"""

import argparse
import csv
import io
import random
import time
from collections import Counter

import chardet
import charset_normalizer
from babel import Locale

from codir.errors import InvalidInput
from codir.table_io.text import ENCODINGS, decode

GROUPS = {
    "English": ("cp1252", ["en"]),
    "Western": ("cp1252", ["de", "fr", "es", "pt", "it", "sv", "da", "nl", "fi"]),
    "Central": ("cp1250", ["pl", "cs", "hu", "sk", "hr"]),
    "Cyrillic": ("cp1251", ["ru", "uk", "bg"]),
    "Chinese": ("gbk", ["zh"]),
    "Japanese": ("cp932", ["ja"]),
    "Korean": ("cp949", ["ko"]),
}
SIGNS = [
    "£25",
    "€40",
    "21 °C",
    "80 m²",
    "café",
    "it\u2019s",
    "10\u201320",
    "José",
    "Müller",
    "5 µg",
]


def generated(rng, language, encoding):
    """Return the text of a table that holds something other than ASCII."""
    locale = Locale(language)
    names = locale.territories, locale.languages, locale.currencies, locale.months["format"]["wide"]
    pools = [
        sorted(w for w in pool.values() if w.encode(encoding, "replace").decode(encoding) == w)
        for pool in names
    ]
    columns = [
        rng.sample(pool, min(len(pool), rng.choice([3, 10, 100])))
        for pool in rng.sample(pools, rng.randint(1, 3))
    ]
    if language == "en":
        columns[0] += rng.sample(SIGNS, rng.randint(1, 2))
    width = 3 + len(columns)
    header = [f"column {n}" for n in range(width)]
    rows = [rng.sample(pools[1], width) if rng.random() < 0.5 else header]
    for n in range(rng.choice([30, 100, 1000])):
        figures = [n, f"{rng.uniform(0, 999):.2f}", f"2024-03-{rng.randrange(10, 29)}"]
        rows.append(figures + [rng.choice(words) for words in columns])
    text = io.StringIO()
    csv.writer(text, delimiter=rng.choice(",;")).writerows(rows)
    return generated(rng, language, encoding) if text.getvalue().isascii() else text.getvalue()


def by_chardet(encodings):
    def decoder(data):
        found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=encodings)
        return data.decode(found["encoding"] or "ascii", "replace")

    return decoder


def by_charset_normalizer(encodings):
    return lambda data: str(charset_normalizer.from_bytes(data, cp_isolation=encodings).best())


def by_codir(data):
    try:
        return decode(data, "table", None).text
    except InvalidInput:
        return None


def decoders():
    return {
        "codir: chardet, with its list": by_codir,
        "chardet, also Windows-1250": by_chardet([*ENCODINGS, "cp1250"]),
        "chardet, also CP949": by_chardet([*ENCODINGS, "cp949"]),
        "chardet, with no list": by_chardet(None),
        "charset-normalizer, codir's list": by_charset_normalizer(ENCODINGS),
        "charset-normalizer, with no list": by_charset_normalizer(None),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=100, help="of each group")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    rng = random.Random(arguments.seed)
    tables = [
        (group, encoding, generated(rng, rng.choice(languages), encoding))
        for group, (encoding, languages) in GROUPS.items()
        for _ in range(arguments.tables)
    ]
    print(f"{'':34}", *(f"{group:>8}" for group in [*GROUPS, "UTF-8", "CPU ms"]))
    for name, decoder in decoders().items():
        right, start = Counter(), time.process_time()
        for group, encoding, text in tables:
            right[group] += (decoder(text.encode(encoding)) == text) / arguments.tables
            right["UTF-8"] += (decoder(text.encode()) == text) / len(tables)
        milliseconds = 500 * (time.process_time() - start) / len(tables)
        shares = (f"{right[group]:8.0%}" for group in [*GROUPS, "UTF-8"])
        print(f"{name:34}", *shares, f"{milliseconds:8.1f}", flush=True)


if __name__ == "__main__":
    main()
