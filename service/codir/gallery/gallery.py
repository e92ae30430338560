"""A collection of photos and the model that reads them."""

import logging
import math
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, closing
from dataclasses import replace as changed
from pathlib import Path
from typing import Any, Self

from codir.errors import InvalidInput, Unavailable
from codir.gallery import ordering, results, stored_images, tagging
from codir.gallery.analysis import Analyser
from codir.gallery.bundles import open_model
from codir.gallery.indexing.indexer import Indexer
from codir.gallery.indexing.jobs import Job
from codir.gallery.inputs import ImageLike, Loaded, Words, check_range, each
from codir.gallery.library import bulk
from codir.gallery.library.library import Library
from codir.gallery.search import Question, Searcher, Swaps, Window, edits
from codir.gallery.selection import Conditions, listing
from codir.runtime.bundle.manifest import Card
from codir.runtime.model import Encoding
from codir.settings import Settings
from codir.store.collection import Collection
from codir.store.metadata import checked

log = logging.getLogger(__name__)


class Gallery:
    """Made by `Gallery.open`, and safe to share between threads.

    An image is a path, bytes, an open file, a Pillow image or an Upload.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        with ExitStack() as opened:
            self._collection = opened.enter_context(closing(Collection(settings)))
            self._database = self._collection.database
            self._model = open_model(self._database, settings)
            self._analyser = opened.enter_context(
                closing(Analyser(self._model, self._database, settings))
            )
            self.indexer = Indexer(self._collection, self._analyser, settings.data_dir)
            opened.callback(self.indexer.close)
            self._library = Library(self._collection, self.indexer, settings, self._conditions)
            self._searcher = Searcher(self._collection, self._model, settings)
            try:
                self.check()
            except Unavailable as error:
                log.warning("Only classify and embed work for now. %s", error)
            self._opened = opened.pop_all()

    @classmethod
    def open(
        cls,
        data_dir: str | os.PathLike[str] | None = None,
        model: str | os.PathLike[str] | None = None,
        **settings: Any,
    ) -> Self:
        """Open a data folder, or start one. What is not given comes from `CODIR_*` variables."""
        return cls(Settings.read(data_dir=data_dir, model=model and os.fspath(model), **settings))

    def close(self) -> None:
        """Stop indexing after the current batch, and free the data folder."""
        self._opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def check(self) -> None:
        """Raise Unavailable unless images can be stored and searched right now."""
        self._collection.check()

    def card(self) -> Card:
        """What the model is and can do, and what runs it."""
        return self._model.card()

    @property
    def concurrency(self) -> int:
        """How many images it reads at once. More threads than this only wait."""
        return self._model.workers

    @property
    def library(self) -> Library:
        """Folders, originals, changes in bulk, exports and watching."""
        return self._library

    def classify(
        self,
        image: ImageLike | None = None,
        *,
        id: str | None = None,
        all: bool = False,
        threshold: float | None = None,
        method: str | None = None,
        explain: bool = False,
    ) -> results.Classification:
        """The labels that an image, or a stored one, shows. With `all`, every label's score."""
        check_range("threshold", threshold, -math.inf, math.inf)
        if (image is None) == (id is None):
            raise InvalidInput("Give either an image or the id of a stored one.")
        if image is not None:
            encoding = self._encode(image)
        else:
            with self._database.read() as records:
                record = stored_images.find(records, id or "")
                preview = records.preview(record) if explain else None
            encoding = stored_images.encoding(record)
            if preview:  # Heat maps are not stored.
                encoding = changed(encoding, heatmaps=self._encode(preview).heatmaps)
        return tagging.classification(self._model, encoding, all, threshold, method, explain)

    def embed(self, image: ImageLike, *, rank: int | None = None) -> results.Embedding:
        """An image's search vector and factors. Nothing is stored."""
        return tagging.embedding(self._model, self._encode(image, rank))

    def add(
        self, images: ImageLike | Iterable[ImageLike], metadata: Mapping[str, Any] | None = None
    ) -> results.Outcomes:
        """Store images under their hashes. One that cannot be read fails alone, in its result."""
        patch = checked({} if metadata is None else metadata)
        outcomes = []
        for batch in self._analyser.batches(self._analyser.read, each(images)):
            with self._collection.write() as records:
                outcomes += [stored_images.add(records, *pair, patch) for pair in batch]
        return results.Outcomes(results=outcomes)

    def put(
        self, id: str, image: ImageLike, metadata: Mapping[str, Any] | None = None
    ) -> results.StoredImage:
        """Store an image under your own id. Without `metadata`, the id's old metadata stays."""
        stored_images.check_id(id)
        given = None if metadata is None else checked(metadata)
        reading = self._analyser.read(image)
        with self._collection.write() as records:
            return stored_images.image(stored_images.put(records, id, reading, given))

    def get(self, id: str) -> results.StoredImage:
        with self._database.read() as records:
            return stored_images.image(stored_images.find(records, id))

    def update(self, id: str, metadata: Mapping[str, Any] | None) -> results.StoredImage:
        """Merge in metadata. None as a value removes its key, and as the whole removes all."""
        patch = None if metadata is None else checked(metadata)
        with self._collection.write() as records:
            record = stored_images.find(records, id)
            patch = dict.fromkeys(record.metadata) if patch is None else patch
            return stored_images.image(records.save(record.patched(patch)))

    def delete(self, id: str, *, ignore: bool = False) -> None:
        """Remove an image. Its files are left alone and, with `ignore`, not indexed again."""
        with self._collection.write() as records:
            bulk.remove(records, stored_images.find(records, id), ignore)

    def preview(self, id: str) -> bytes:
        """An upright JPEG of at most 512 px."""
        with self._database.read() as records:
            return records.preview(stored_images.find(records, id))

    def images(
        self,
        *,
        must: Words = (),
        exclude: Words = (),
        where: Words = (),
        name: str | None = None,
        order: str = "added",
        limit: int = 50,
        cursor: str | None = None,
    ) -> results.Listing:
        """A page of the stored images, by `added` or `taken_at`, or with `-` newest first."""
        conditions = self._conditions(must, exclude, where, name)
        return listing(self._collection, conditions, ordering.order_of(order), limit, cursor)

    def labels(self) -> results.LabelCounts:
        """The model's labels, each with the number of stored images that show it."""
        with self._database.read() as records:
            tallies = records.tallies("label")
        counts = [
            results.LabelCount(label=x.name, parent=x.parent, count=tallies.get(x.name, 0))
            for x in self._model.bundle.manifest.labels
        ]
        return results.LabelCounts(labels=counts)

    def search(
        self,
        image: ImageLike | None = None,
        *,
        id: str | None = None,
        text: str | None = None,
        replace: Swaps = (),
        add: Words = (),
        remove: Words = (),
        strict: bool = True,
        must: Words = (),
        exclude: Words = (),
        where: Words = (),
        name: str | None = None,
        context: float | None = None,
        limit: int = 20,
        offset: int = 0,
        min_score: float | None = None,
        method: str | None = None,
    ) -> results.SearchResults:
        """Stored images like this one after the edits, such as `replace={"dog": "cat"}`."""
        window = Window(limit, offset, min_score)
        conditions = self._conditions(must, exclude, where, name)
        text = (text or "").strip() or None
        question = Question(image, id, text, *edits(replace, add, remove), strict, context, method)
        return self._searcher.search(question, conditions, window)

    def index(
        self,
        folder: str | os.PathLike[str],
        *,
        prune: bool = False,
        progress: Callable[[results.Indexing], object] | None = None,
    ) -> results.Indexing:
        """Add a tree's photos, or what changed in it. `prune` drops those whose files are gone."""
        return self.indexer.run(Job(folders=[Path(folder)], prune=prune), progress)

    def indexing(self) -> results.Indexing:
        """How far the current or the last `index` got."""
        return self.indexer.progress

    def _conditions(
        self, must: Words = (), exclude: Words = (), where: Words = (), name: str | None = None
    ) -> Conditions:
        return Conditions.of(self._model.readout.labels, must, exclude, where, name)

    def _encode(self, image: ImageLike, rank: int | None = None) -> Encoding:
        return self._model.encode(Loaded.of(image, self._settings).picture().image, rank)
