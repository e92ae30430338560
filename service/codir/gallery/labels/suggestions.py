"""Groups of like photos that no label describes, for the user to name."""

import json
import statistics
import threading
from collections import Counter

import numpy as np

from codir.gallery import stored_images
from codir.gallery.labels.taxonomy import Taxonomy
from codir.gallery.results import Suggestion, Suggestions
from codir.runtime.model import Model
from codir.store.databases.interface import Database
from codir.store.records import embeddings, taught
from codir.store.records.record import Record

MAX_GROUPS = 100
SHOWN = 12
# Clustering takes the square of its photos in time and memory, so a large library is sampled.
SAMPLE = 3000
SMALLEST = 5


class Suggester:
    def __init__(self, database: Database, model: Model) -> None:
        self._database, self._model = database, model
        self._turn = threading.Lock()
        self._latest: tuple[bytes, list[list[int]]] = b"", []

    def suggest(self, taxonomy: Taxonomy, limit: int) -> Suggestions:
        taxonomy.need_look("Suggesting labels")
        groups: list[Suggestion] = []
        for numbers in self._clusters(taxonomy):
            with self._database.read() as records:
                found = records.by_numbers(numbers)
            members = [found[number] for number in numbers if number in found]
            if members and not self._described(taxonomy, members[:SHOWN]):
                images = [stored_images.image(record) for record in members[:SHOWN]]
                ids = [record.id for record in members]
                groups.append(Suggestion(size=len(members), images=images, ids=ids))
            if len(groups) == limit:
                break
        with self._database.read() as records:
            return Suggestions(groups=groups, ready=not taught.unready(records))

    def _clusters(self, taxonomy: Taxonomy) -> list[list[int]]:
        """Among the photos without a taught label: the largest first, each from its middle out."""
        with self._database.read() as records:
            sample = embeddings.sample(records, 3 * SAMPLE)
        names = taxonomy.taught.keys()
        free = np.flatnonzero([not x or names.isdisjoint(json.loads(x)) for x in sample.shown])
        numbers, values = sample.numbers[free[:SAMPLE]], sample.values[free[:SAMPLE]]
        if len(numbers) <= SMALLEST:
            return []
        with self._turn:
            if self._latest[0] != (key := values.tobytes() + numbers.tobytes()):
                rows = clusters(taxonomy.readout.look(values))
                self._latest = key, [numbers[x].tolist() for x in rows]
            return self._latest[1]

    def _described(self, taxonomy: Taxonomy, members: list[Record]) -> bool:
        """Whether most show one word, or one label of the model's that accounts for their look.

        Dolphins are all tagged surfboard. A search then leans on their look, which gives that away.
        """
        words = Counter(x for record in members for x in record.labels if x in taxonomy.words)
        if 2 * max(words.values(), default=0) > len(members):
            return True
        groups = {taxonomy.parents[x] for x in taxonomy.parents.keys() - taxonomy.words.keys()}
        counts = Counter(x for record in members for x in record.labels if x not in groups)
        if 2 * max(counts.values(), default=0) <= len(members):
            return False
        leaning = [self._model.query(stored_images.encoding(x)).context for x in members]
        usual = self._model.description.ranking.context
        return statistics.median(leaning) < (usual + 1) / 2


def clusters(looks: np.ndarray) -> list[np.ndarray]:
    """The rows of each dense group among looks, (n, d). Most photos are in none."""
    from sklearn.cluster import HDBSCAN  # It takes a second to import.

    distances = np.sqrt((2 - 2 * (looks @ looks.T).astype(np.float64)).clip(0))
    np.fill_diagonal(distances, 0)
    finder = HDBSCAN(SMALLEST, metric="precomputed", cluster_selection_method="leaf", copy=False)
    found = finder.fit_predict((distances + distances.T) / 2)
    groups = [np.flatnonzero(found == group) for group in range(found.max() + 1)]
    groups = [rows[np.argsort(-looks[rows] @ looks[rows].mean(axis=0))] for rows in groups]
    return sorted(groups, key=len, reverse=True)
