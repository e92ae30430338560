"""Finding the picture that a file with new bytes is an edited version of."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from codir.gallery import identity
from codir.gallery.analysis import BATCH_SIZE, Reading
from codir.gallery.collection import Collection
from codir.gallery.indexing.folder_diff import file_status
from codir.runtime.bundle.files import sha256
from codir.runtime.imaging import orientation
from codir.runtime.imaging.decoding import decode
from codir.store.databases.interface import Database
from codir.store.index import filters
from codir.store.records import exclusions, fingerprints, sightings, sources, trash
from codir.store.records.exclusions import Exclusion
from codir.store.records.fingerprints import OF_EXCLUSIONS, OF_IMAGES, OF_TRASH, FingerprintColumn
from codir.store.records.queries import Records
from codir.store.records.record import Record, Source
from codir.store.records.trash import TrashEntry

# In this order, so that a kept-out duplicate never claims an edit of the copy that was kept.
_COLUMNS = OF_IMAGES, OF_TRASH, OF_EXCLUSIONS
_NEAREST = 8  # Of each kind.
# Each of these is compared pixel by pixel with every new file, and chosen among so many.
_NEAREST_WITH_WORK, _MOST_WITH_WORK = 2, 10_000

Owner = Record | TrashEntry | Exclusion


@dataclass(frozen=True, eq=False)
class Candidate:
    """A stored, trashed or excluded picture, with what `identity` compares it by."""

    owner: Record | Exclusion
    preview: bytes
    taken_at: object
    turn: int = 1  # That of the preview.

    @classmethod
    def of(cls, records: Records, owner: Owner) -> "Candidate":
        if isinstance(owner, Exclusion):
            return cls(owner, owner.preview, owner.taken_at)
        record = owner.record if isinstance(owner, TrashEntry) else owner
        preview = owner.preview if isinstance(owner, TrashEntry) else records.preview(owner)
        return cls(record, preview, record.content.taken_at, record.content.turn)

    def is_picture_in(self, reading: Reading) -> bool:
        """Return whether a file that was just read shows this picture."""
        # Release 0.2 kept no preview of what it ignored, and went by the path alone.
        times = self.taken_at, reading.content.taken_at
        if not self.preview or identity.same_picture(self.preview, reading.preview, times):
            return True
        if self.turn == reading.content.turn:
            return False
        turn = orientation.between(self.turn, reading.content.turn)  # Its sidecar has changed too.
        turned = decode(self.preview, "a preview").turned(turn).preview()
        return identity.same_picture(turned, reading.preview, times)


class PredecessorFinder:
    """Looks first among the pictures that were at the file's own path, then among those that
    have left their files. It serves one scan, from any thread.

    `changed_paths` are the stored files that the scan has found changed or has not found.
    """

    def __init__(self, collection: Collection, changed_paths: Sequence[str]) -> None:
        self._collection, self._database = collection, collection.database
        self._changed_paths = changed_paths
        self._loading = threading.Lock()
        self._indexes: dict[FingerprintColumn, tuple[list[Any], identity.Fingerprints]] = {}
        # The images with a user's work whose files have changed or gone, and their search vectors.
        self._with_work: list[int] = []
        self._vectors_with_work = np.empty((0, 0))
        # The id of the image that each picture's edited version has become in this scan.
        self.successor_by_hash: dict[str, str] = {}
        self.successor_by_number: dict[int, str] = {}
        self._unsettled: set[str] = set()

    def find_all(self, readings: Mapping[str, Reading]) -> dict[str, Record | Exclusion | None]:
        """Return, by path, the picture whose work or exclusion each file inherits."""
        with self._database.read() as records:
            at_paths = {path: _at_path(records, path, x) for path, x in readings.items()}
        return {path: self._find(x, *at_paths[path]) for path, x in readings.items()}

    def _find(
        self, reading: Reading, candidates: list[Candidate], is_known: bool
    ) -> Record | Exclusion | None:
        """Return a file's predecessor: among the `candidates` at its path, or else elsewhere."""
        # Bytes that are known have been moved or copied, and were not made by an edit.
        elsewhere = () if is_known else self._look_alikes(reading)
        found = next((x for x in chain(candidates, elsewhere) if x.is_picture_in(reading)), None)
        if found and isinstance(found.owner, Exclusion) and found not in candidates:
            # Where only a spare copy is kept out, a new version of the picture is wanted.
            is_new_version = found.preview != reading.preview
            return None if is_new_version and self._is_in_library(reading) else found.owner
        return found.owner if found else None

    def note_successor(self, old: Record, new: Record) -> None:
        """Remember an edit, since another version of `old` may still turn up in this scan."""
        self.successor_by_hash[old.content.hash] = self.successor_by_number[old.number] = new.id
        self._unsettled |= {old.id, new.id}

    def note_lost_file(self, image: Record) -> None:
        """Remember that an image has lost one of its files, which may still turn up edited."""
        self._unsettled.add(image.id)

    def _is_in_library(self, reading: Reading) -> bool:
        """Return whether one of the indexed images nearest to a file shows its picture."""
        vector = reading.content.analysis.vector.tolist()
        nearest = self._collection.index().nearest(vector, filters.EVERYTHING, _NEAREST)
        with self._database.read() as records:
            images = records.by_numbers(match.number for match in nearest).values()
            candidates = [Candidate.of(records, image) for image in images if image.sources]
        return any(x.is_picture_in(reading) for x in candidates)

    def _look_alikes(self, reading: Reading) -> Iterator[Candidate]:
        """Yield the pictures like a file's that are excluded, or have left a file of their own."""
        found = [
            (column, keys[position])
            for column, (keys, index) in self._load().items()
            for position in index.nearest(reading.preview, _NEAREST)
        ]
        found += [(OF_IMAGES, number) for number in self._nearest_with_work(reading)]
        for column, key in dict.fromkeys(found):
            with self._database.read() as records:
                owner = self._owner(records, column, key)
                candidate = owner and Candidate.of(records, owner)
            if candidate and self._may_have_successor(candidate.owner):
                yield candidate

    def _nearest_with_work(self, reading: Reading) -> list[int]:
        """Return the images nearest to a file by the model, among those whose work is at stake.

        A fingerprint misses most crops that are large and off centre.
        """
        if not self._with_work:
            return []
        scores = self._vectors_with_work @ reading.content.analysis.vector
        return [self._with_work[place] for place in np.argsort(-scores)[:_NEAREST_WITH_WORK]]

    def _owner(self, records: Records, column: FingerprintColumn, key: Any) -> Owner | None:
        """Return a fingerprint's picture, wherever this scan has put it since."""
        if column is OF_EXCLUSIONS:
            return exclusions.by_id(records, key)
        if column is OF_IMAGES:
            if image := records.by_numbers([key]).get(key):
                return image
            if key in self.successor_by_number:
                return records.by_id(self.successor_by_number[key])
        entry = trash.by_number(records, key) if column is OF_IMAGES else trash.by_id(records, key)
        return entry if entry and not entry.ignored else None

    def _may_have_successor(self, owner: Record | Exclusion) -> bool:
        """Return False for a picture whose files are all in place. A look-alike is then a
        duplicate, which has a record of its own."""
        if isinstance(owner, Exclusion) or owner.id in self._unsettled:
            return True
        return any(has_left(owner, x) for x in owner.sources) or not (
            owner.sources or owner.uploaded
        )

    def _load(self) -> dict[FingerprintColumn, tuple[list[Any], identity.Fingerprints]]:
        """Return the keys and the index of each kind of fingerprint, read on first use."""
        with self._loading:
            if not self._indexes:
                vectors: dict[int, np.ndarray] = {}
                for start in range(0, len(self._changed_paths), BATCH_SIZE):
                    paths = self._changed_paths[start : start + BATCH_SIZE]
                    with self._database.write() as records:
                        numbers = sources.image_numbers(records, paths)
                        fingerprints.request(records, numbers)
                        for number, image in records.by_numbers(numbers).items():
                            if image.has_user_work and len(vectors) < _MOST_WITH_WORK:
                                vectors[number] = image.content.analysis.vector
                self._vectors_with_work, self._with_work = np.array([*vectors.values()]), [*vectors]
                for _ in make_fingerprints(self._database):
                    pass
                with self._database.read() as records:
                    stored = {column: column.stored(records) for column in _COLUMNS}
                self._indexes = {
                    column: ([*made], identity.Fingerprints([*made.values()]))
                    for column, made in stored.items()
                }
            return self._indexes


def _at_path(records: Records, path: str, reading: Reading) -> tuple[list[Candidate], bool]:
    """Return the other pictures that were at a file's path, and whether its bytes are known."""
    hash = reading.content.hash
    if not sightings.has_seen_file(records, path, hash, reading.id):
        return [], False
    image = records.by_path(path)
    owners = [image] if image and image.content.hash != hash else []
    is_known = bool(records.by_file_hash(hash) or trash.by_file_hash(records, hash))
    entries = [] if is_known else [x for x in trash.by_path(records, path) if not x.ignored]
    at_path = chain[Owner](owners, exclusions.by_path(records, path), entries)
    return [Candidate.of(records, owner) for owner in at_path], is_known


def make_fingerprints(database: Database) -> Iterator[None]:
    """Make the fingerprints that are still lacking, yielding after each batch."""
    for column in _COLUMNS:
        while True:
            with database.read() as records:
                previews = column.lacking(records, BATCH_SIZE)
            if not previews:
                break
            made = {key: x and identity.fingerprint(x) for key, x in previews.items()}
            with database.write() as records:
                for key, fingerprint in made.items():
                    column.save(records, key, fingerprint)
            yield


def has_left(record: Record, source: Source) -> bool:
    """Return whether one of an image's files is gone, or has other bytes now."""
    if file_status(source.path) == source.status:
        return False
    try:
        return sha256(Path(source.path)) != record.hash_of(source)
    except OSError:
        return True
