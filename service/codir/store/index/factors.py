"""Search hits together with their factors, which the records hold and the index does not."""

from typing import Any

from codir.store.databases.interface import Database
from codir.store.index.filters import Filter
from codir.store.index.interface import SEARCH_WIDTH, Index, Match


class WithFactors:
    """An `Index` whose `nearest` can also give each hit's factors, for `method=paper`."""

    def __init__(self, index: Index, database: Database) -> None:
        self._index, self._database = index, database

    def __getattr__(self, name: str) -> Any:
        return getattr(self._index, name)

    def nearest(
        self,
        vector: list[float],
        selection: Filter,
        limit: int,
        factors: bool = False,
        width: int = SEARCH_WIDTH,
    ) -> list[Match]:
        found = self._index.nearest(vector, selection, limit, width=width)
        if not factors:
            return found
        with self._database.read() as records:
            stored = records.by_numbers(match.number for match in found)
        return [
            match._replace(factors=stored[match.number].content.analysis.factors)
            for match in found
            if match.number in stored
        ]
