"""From images to what is stored about them, on every core."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from io import BytesIO
from itertools import islice
from typing import BinaryIO, TypeVar

import numpy as np

from codir.errors import InvalidInput, UnreadableFile
from codir.gallery.inputs import ImageLike, Loaded, Upload, name_of
from codir.gallery.process import Process
from codir.runtime.imaging.picture import Picture
from codir.runtime.imaging.version import READER_VERSION, decodes_differently
from codir.runtime.model import Model
from codir.runtime.readout.readout import Readout
from codir.runtime.readout.space import Encoding
from codir.store.databases.interface import Database
from codir.store.records import placeholders, trash
from codir.store.records.record import Analysis, Content, Record

Item = TypeVar("Item")
Done = TypeVar("Done")

# A write waits for the disk several times, so many images share one.
BATCH_SIZE = 256
BATCH_SECONDS = 1.0
# Work queued for each core, to keep it busy while a batch is written.
AHEAD = 8


@dataclass(frozen=True, eq=False)
class Reading:
    """An image, ready to be stored."""

    name: str
    content: Content
    preview: bytes
    is_placeholder: bool  # The preview is only the file's thumbnail.

    @property
    def id(self) -> str:
        return self.content.hash[:32]


def model_labels(readout: Readout, encoding: Encoding) -> dict[str, float]:
    """Return the trained labels and the vocabulary's words that a photo shows, best first."""
    trained = {tag.label: tag.score for tag in readout.present_tags(encoding.factors)}
    return readout.vocabulary.amended(trained, encoding.embedding)


class Analyser:
    """Reads images with one model, in the process's pool for that model."""

    def __init__(self, model: Model, database: Database, process: Process) -> None:
        self._model, self._database, self._pool = model, database, process.pool(model)
        self.load = partial(Loaded.of, settings=process.settings)

    def read(self, image: ImageLike) -> Reading:
        """Read an upload, with its full preview, since that cannot be made later."""
        loaded = self.load(image)
        reading = self._read(loaded, name_of(image))
        if reading.is_placeholder:
            preview = loaded.picture().turned(reading.content.turn).preview()
            return replace(reading, preview=preview, is_placeholder=False)
        return reading

    def read_file(self, path: str, turn: int | None = None) -> Reading:
        """Read a file that stays where it is, so that its preview may be a placeholder for now.

        Without a `turn`, a picture that is known keeps the one that it has.
        """
        return self._read(self.load(path), name_of(path), turn)

    def analyse(self, loaded: Loaded) -> tuple[Analysis, Picture]:
        """Decode an image and run the model on it. Return the analysis and the decoded picture."""
        picture = loaded.picture(self._model.description.image_size)
        encoding = self._model.encode(picture.image)
        vector = self._model.readout.vector(encoding.factors, encoding.embedding)
        if not np.isfinite(vector).all():  # The embedded engine would take it, and rank by it.
            raise UnreadableFile(f"The model gives no usable answer for {loaded.name}.")
        labels, embedding = model_labels(self._model.readout, encoding), encoding.embedding
        packed = None if embedding is None else embedding.astype("<f2").tobytes()
        return Analysis(labels, vector, encoding.factors.to_bytes(), packed), picture

    def analyse_again(self, record: Record, preview: bytes) -> tuple[Analysis, bool]:
        """Analyse a stored image from one of its files, or else from its preview.

        Also return whether a file was used.
        """
        for source in record.sources:
            with suppress(InvalidInput):
                file = self.load(source.path)
                if file.hash() == record.content.hash:
                    return self.analyse(replace(file, turn=record.content.turn))[0], True
        return self.analyse(self.load(Upload(record.name, preview)))[0], False

    def batches(
        self, work: Callable[[Item], Done], items: Iterable[Item]
    ) -> Iterator[list[tuple[Item, Done | InvalidInput]]]:
        """Do `work` on every core, and yield the items in order, in batches worth one write.

        Each comes with its result, or with the InvalidInput that refused it.
        """
        waiting = iter(items)
        running: deque[tuple[Item, Future[Done]]] = deque()

        def start(count: int) -> None:
            running.extend((item, self._pool.submit(work, item)) for item in islice(waiting, count))

        try:
            start(AHEAD * self._model.workers)
            while running:
                batch: list[tuple[Item, Done | InvalidInput]] = []
                deadline = time.monotonic() + BATCH_SECONDS
                while running and len(batch) < BATCH_SIZE and time.monotonic() < deadline:
                    item, future = running.popleft()
                    try:
                        batch.append((item, future.result()))
                    except InvalidInput as error:
                        # Without its traceback, which holds on to the file's bytes.
                        batch.append((item, type(error)(*error.args)))
                    start(1)
                yield batch
        finally:
            for _, future in running:
                future.cancel()

    def _read(self, loaded: Loaded, name: str, turn: int | None = None) -> Reading:
        """Analyse an image, unless the collection or the trash already has its pixels."""
        hash, exif = loaded.hash(), loaded.metadata()
        if known := self._known(hash, name):
            turn, data = turn or known.content.turn, loaded.data
            is_stale = isinstance(data, bytes) and is_outdated(known.content, BytesIO(data))
            if turn == known.content.turn and not is_stale:
                return replace(known, content=replace(known.content, exif=exif))
        analysis, picture = self.analyse(replace(loaded, turn=turn or 1))
        size = picture.width, picture.height
        content = Content(hash, *size, exif, analysis, READER_VERSION, turn or 1)
        return Reading(name, content, picture.preview(), picture.is_placeholder)

    def _known(self, hash: str, name: str) -> Reading | None:
        """Return what this model has made of some bytes before, if anything."""
        with self._database.read() as records:
            if known := max(records.by_hash(hash), key=lambda x: x.is_from_files, default=None):
                return Reading(name, known.content, *placeholders.preview(records, known))
            entry = trash.by_file_hash(records, hash)
        if entry and (entry.record.content.hash, entry.bundle) == (hash, self._model.bundle.id):
            return Reading(name, entry.record.content, entry.preview, entry.has_placeholder_preview)
        return None


def is_outdated(content: Content, file: BinaryIO) -> bool:
    """Return whether an older reader decoded a picture, and today's may give other pixels."""
    return content.reader < READER_VERSION and decodes_differently(file, content.reader)
