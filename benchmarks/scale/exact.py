"""Every vector in memory, to tell what a search should have found."""

import numpy as np


class Exact:
    def __init__(self, database, size, model):
        """Begins with what is stored, and has room for `size` records."""
        with database.read() as records:
            size, last = max(size, records.tally("image")), 0
            self.vectors = np.zeros((size, model.bundle.manifest.vector_size), np.float32)
            self.shows = {name: np.zeros(size, bool) for name in model.readout.labels.names}
            self.wheres = {"album:7": np.zeros(size, bool), "taken_at>=2020": np.zeros(size, bool)}
            while page := records.after(last, 1000):
                last = page[-1].number
                self.add(page)

    def add(self, records):
        for record in records:
            row = int(record.id)
            self.vectors[row] = record.content.analysis.vector
            self.wheres["album:7"][row] = record.user_metadata["album"] == 7
            self.wheres["taken_at>=2020"][row] = record.user_metadata["taken_at"] >= "2020"
            for label in record.content.analysis.labels:
                self.shows[label][row] = True

    def best(self, scores, params):
        allowed = self.wheres[params["where"]].copy() if "where" in params else None
        allowed = np.ones(len(self.vectors), bool) if allowed is None else allowed
        if "id" in params:
            allowed[int(params["id"])] = False
        if "with" in params and "strict" not in params:
            allowed &= self.shows[params["with"]] & ~self.shows[params["replace"]]
        rows = np.flatnonzero(allowed)
        if not len(rows):
            return set()
        return {
            str(row) for row in rows[np.argpartition(-scores[rows], min(10, len(rows) - 1))[:10]]
        }
