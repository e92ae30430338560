"""A collection of photos and the model that reads them."""

import logging
import math
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, closing
from functools import wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from codir.errors import InvalidInput, Unavailable
from codir.gallery import ordering, requests, results, stored_images, tagging
from codir.gallery.bundles import newer_model, open_model
from codir.gallery.duplicates import groups, keeping
from codir.gallery.indexing.indexer import Indexer
from codir.gallery.indexing.jobs import Job
from codir.gallery.inputs import ImageLike, Loaded, check_range, each
from codir.gallery.interface import BaseGallery
from codir.gallery.labels import overview, teaching
from codir.gallery.labels.taxonomy import Taxonomy
from codir.gallery.library.library import Library
from codir.gallery.moving.follower import Follower
from codir.gallery.moving.gate import Gate
from codir.gallery.moving.host import Host
from codir.gallery.moving.mover import Mover
from codir.gallery.parts import Parts
from codir.gallery.previews import Previews
from codir.gallery.search.searcher import Question, Window, edits
from codir.gallery.selection import Conditions, listing
from codir.gallery.trash import transitions
from codir.gallery.trash.transitions import Deletion
from codir.gallery.trash.trash import Trash, erase_expired
from codir.runtime.bundle.manifest import Card
from codir.runtime.model import Encoding, Model
from codir.settings import Settings
from codir.store.collection import Collection
from codir.store.metadata import checked
from codir.store.records.record import Record

log = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")
_TAKE_OVER_SECONDS = 5


def _on_one_model(
    method: Callable[Concatenate["Gallery", P], T],
) -> Callable[Concatenate["Gallery", P], T]:
    """A move does not exchange the model in the middle of such a method."""

    @wraps(method)
    def gated(self: "Gallery", /, *args: P.args, **kwargs: P.kwargs) -> T:
        with self._gate.passing():
            return method(self, *args, **kwargs)

    return gated


class Gallery(BaseGallery):
    """A gallery in this process, made by `Gallery.open`. `BaseGallery` describes the methods."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        with ExitStack() as opened:
            self._collection = opened.enter_context(closing(Collection(settings)))
            self._database = self._collection.database
            model = open_model(self._database, settings)
            self._parts = opened.enter_context(closing(Parts(self._collection, settings, model)))
            self._gate, self._previews = Gate(), Previews(self._database, settings)
            self._indexer = Indexer(self._parts, self._gate)
            opened.callback(self._indexer.close)
            self._library = Library(
                self._parts, self._indexer, self._gate, settings, self._conditions
            )
            self._trash = Trash(self._parts, self._indexer, self._gate, settings)
            host = Host(self._gate, self._indexer, self._parts)
            self._mover = opened.enter_context(closing(Mover(self._collection, settings, host)))
            follower = opened.enter_context(closing(Follower(self._database, settings, host)))
            self._collection.check_model = follower.check
            try:
                erase_expired(self._database, settings)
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
        """Open the data folder `data_dir`, or start one.

        `model` is a shipped model's name or a bundle's folder, and `settings` are any others, by
        name. What is not given comes from the `CODIR_*` variables.
        """
        return cls(Settings.read(data_dir=data_dir, model=model and os.fspath(model), **settings))

    def close(self) -> None:
        self._opened.close()

    def check(self) -> None:
        self._collection.check()

    def card(self) -> Card:
        # In this order, so that the card after a move never names the old model.
        moving, error = self._mover.state()
        with self._database.read() as records:
            self._collection.check_model(records)
        told = {"moving": moving, "move_error": error, "newer": newer_model(self._model.bundle)}
        return self._model.card().model_copy(update=told)

    def move(self, name: str, *, wait: bool = True) -> Card:
        self._mover.start(name, wait)
        if (card := self.card()).move_error and wait:
            raise Unavailable(card.move_error)
        return card

    def prepare_text(self) -> None:
        if tower := self._model.text:
            tower.prepare()

    @property
    def text_tower_pending(self) -> bool:
        """Whether free text would have to wait. It asks no database, so it never blocks."""
        return self._model.text is not None and not self._model.text.ready

    @property
    def concurrency(self) -> int:
        return self._model.workers

    @property
    def library(self) -> Library:
        return self._library

    @property
    def trash(self) -> Trash:
        return self._trash

    @_on_one_model
    def _classify(
        self, image: ImageLike | None, request: requests.ClassifyRequest
    ) -> results.Classification:
        check_range("threshold", request.threshold, -math.inf, math.inf)
        encoding, record = self._look_at(image, request.id)
        marks = record.marks if record else {}
        found = tagging.tags(
            self._taxonomy(), encoding, marks, request.method, request.threshold, request.all
        )
        if request.explain and record:  # Heat maps are not stored.
            encoding, _ = self._look_at(self.preview(record.id), None)
        if request.explain:
            found = tagging.explained(self._model, found, encoding.heatmaps)
        return results.Classification(model=self._model.description.name, labels=found)

    @_on_one_model
    def _embed(self, image: ImageLike | None, request: requests.EmbedRequest) -> results.Embedding:
        encoding, _ = self._look_at(image, request.id, request.rank)
        return tagging.embedding(self._model, encoding, request.rank)

    @_on_one_model
    def add(
        self, images: ImageLike | Iterable[ImageLike], metadata: Mapping[str, Any] | None = None
    ) -> results.Outcomes:
        patch = checked({} if metadata is None else metadata)
        analyser, outcomes = self._parts.analyser, []
        for batch in analyser.batches(analyser.read, each(images)):
            with self._collection.write() as records:
                outcomes += [stored_images.add(records, *pair, patch) for pair in batch]
        return results.Outcomes(results=outcomes)

    @_on_one_model
    def put(
        self, id: str, image: ImageLike, metadata: Mapping[str, Any] | None = None
    ) -> results.StoredImage:
        stored_images.check_id(id)
        given = None if metadata is None else checked(metadata)
        reading = self._parts.analyser.read(image)
        with self._collection.write() as records:
            return stored_images.image(stored_images.put(records, id, reading, given))

    def get(self, id: str) -> results.StoredImage:
        with self._database.read() as records:
            return stored_images.image(stored_images.find(records, id))

    def _patch(self, id: str, request: requests.ImagePatch) -> results.StoredImage:
        with self._collection.write() as records:
            record = stored_images.find(records, id)
            if request.labels:
                taxonomy = self._parts.taxonomies.current(records)
                record = teaching.mark(records, taxonomy, record, request.labels)
            patch = dict.fromkeys(record.metadata) if request.metadata is None else request.metadata
            if patch:
                record = records.save(record.patched(patch))
        if request.labels:
            self._parts.learning.wake()
        return stored_images.image(record)

    def _delete(self, id: str, request: requests.DeleteRequest) -> None:
        with self._collection.write() as records:
            deletion = Deletion(request.ignore, request.permanent, request.deletion)
            transitions.delete(records, stored_images.find(records, id), deletion)

    def _keep(self, request: requests.KeepRequest) -> results.StoredImage:
        with self._collection.write() as records:
            kept = keeping.keep(records, request.id, request.remove, request.deletion)
        self._parts.learning.wake()
        return stored_images.image(kept)

    def preview(self, id: str | None = None, *, image: ImageLike | None = None) -> bytes:
        if image is not None:
            return Loaded.of(image, self._settings).picture().preview()
        return self._previews.of(id or "")

    def _images(self, request: requests.ListRequest) -> results.Listing:
        conditions, order = self._conditions(**request.filters()), ordering.order_of(request.order)
        return listing(self._collection, conditions, order, request.limit, request.cursor)

    def _labels(self, filters: requests.Filters) -> results.LabelCounts:
        taxonomy = self._taxonomy()
        within = Conditions.of(taxonomy, **filters.filters())
        return overview.counts(self._collection, taxonomy, within)

    def label(self, name: str) -> results.LabelState:
        with self._database.read() as records:
            taxonomy = self._parts.taxonomies.current(records)
            return overview.state(records, taxonomy, teaching.known(taxonomy, name))

    def _teach(self, name: str, request: requests.TeachRequest, wait: bool) -> results.LabelState:
        told = teaching.Teaching(name, **request.keywords())
        with self._gate.passing():
            name = teaching.teach(self._collection, self._parts.taxonomies, told)
        if wait:
            self._parts.learning.finish()
        else:
            self._parts.learning.wake()
        return self.label(name)

    def _review(self, name: str, request: requests.ReviewRequest) -> results.Review:
        if not (label := self.label(name)).ready:
            # In a large library, the questions of the round before have to do.
            self._parts.learning.finish(seconds=3)
        return overview.review(self._collection, self._taxonomy(), label.label, request.limit)

    def delete_label(self, name: str) -> None:
        with self._collection.write() as records:
            teaching.forget(records, self._parts.taxonomies.current(records), name)
        self._parts.learning.finish()

    @_on_one_model
    def _suggestions(self, request: requests.SuggestionsRequest) -> results.Suggestions:
        return self._parts.suggester.suggest(self._taxonomy(), request.limit)

    def _duplicates(self, request: requests.DuplicatesRequest, wait: bool) -> results.Duplicates:
        self._taxonomy().need_look("Finding duplicates")
        if wait:
            self._parts.comparing.finish()
        else:
            self._parts.comparing.wake()
        with self._database.read() as records:
            return groups.page(records, request.limit, request.cursor)

    @_on_one_model
    def _search(
        self, image: ImageLike | None, request: requests.SearchRequest
    ) -> results.SearchResults:
        window = Window(request.limit, request.offset, request.min_score)
        taxonomy = self._taxonomy()
        conditions = Conditions.of(taxonomy, **request.filters())
        text = (request.text or "").strip() or None
        add, remove = edits(request.swaps, request.add, request.remove)
        question = Question(
            image, request.id, text, add, remove, request.strict, request.context, request.method
        )
        return self._parts.searcher.search(taxonomy, question, conditions, window)

    def index(
        self,
        folder: str | os.PathLike[str],
        *,
        prune: bool = False,
        progress: Callable[[results.Indexing], object] | None = None,
    ) -> results.Indexing:
        return self._indexer.run(Job(folders=[Path(folder)], prune=prune), progress)

    def indexing(self) -> results.Indexing:
        return self._indexer.progress

    @property
    def _model(self) -> Model:
        return self._parts.model

    def _take_up_work(self) -> None:
        """In a service: go on with a move, and with whatever another process leaves undone."""
        period = _TAKE_OVER_SECONDS if self._settings.qdrant_url else None
        self._parts.serve(period)
        self._mover.resume(period)

    def _conditions(self, **filters: Any) -> Conditions:
        return Conditions.of(self._taxonomy(), **filters)

    def _taxonomy(self) -> Taxonomy:
        with self._database.read() as records:
            self._collection.check_model(records)
            return self._parts.taxonomies.current(records)

    def _look_at(
        self, image: ImageLike | None, id: str | None, rank: int | None = None
    ) -> tuple[Encoding, Record | None]:
        if (image is None) == (id is None):
            raise InvalidInput("Give either an image or the id of a stored one.")
        if image is not None:
            picture = Loaded.of(image, self._settings).picture(self._model.description.image_size)
            return self._model.encode(picture.image, rank), None
        with self._database.read() as records:
            record = stored_images.find(records, id or "")
        return stored_images.encoding(record), record
