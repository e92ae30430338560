"""Switching a vocabulary word off for a collection, and on again."""

import json
from dataclasses import replace

from codir.store.records import taught
from codir.store.records.queries import Records
from codir.store.records.taught import TaughtLabel

_OFF = "words off"


def off(records: Records) -> list[str]:
    """Return the words that are switched off."""
    return json.loads(records.fact(_OFF) or "[]")


def switch(records: Records, word: str, on: bool) -> None:
    """Switch a word on or off. Its marks stay, and count again once it is on."""
    others = set(off(records)) - {word}
    records.set_fact(_OFF, json.dumps(sorted(others if on else others | {word})))
    # As for a deleted label, this row has the images tagged anew and then goes.
    owed = taught.find(records, word) or TaughtLabel(word, deleted=True)
    taught.save(records, replace(owed, changes=owed.changes + 1))
