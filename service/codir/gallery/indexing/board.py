"""The latest report on indexing, kept in the database so that every host gives the same."""

from contextlib import suppress

from codir.gallery.indexing.indexer import LOCK
from codir.gallery.indexing.jobs import Report
from codir.gallery.results import Indexing
from codir.store.databases.interface import Busy, Database

_FACT = "indexing report"


class Board:
    def __init__(self, database: Database) -> None:
        self._database = database

    def post(self, report: Report) -> None:
        with self._database.write() as records:
            records.set_fact(_FACT, report.model_dump_json())

    def latest(self) -> Report:
        report = self._read()
        if report.progress.running:
            with suppress(Busy), self._database.lock(LOCK):
                # Nobody leads: its host has died, or is about to post the end.
                report.progress.running = False
        return report

    def _read(self) -> Report:
        with self._database.read() as records:
            text = records.fact(_FACT)
        return Report.model_validate_json(text) if text else Report(progress=Indexing())
