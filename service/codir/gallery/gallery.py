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
from codir.gallery import ordering, results, stored_images, tagging
from codir.gallery.bundles import newer_model, open_model
from codir.gallery.duplicates import groups, keeping
from codir.gallery.indexing.indexer import Indexer
from codir.gallery.indexing.jobs import Job
from codir.gallery.inputs import ImageLike, Loaded, Words, check_range, each, listed
from codir.gallery.labels import overview, teaching
from codir.gallery.labels.suggestions import MAX_GROUPS
from codir.gallery.labels.taxonomy import Taxonomy
from codir.gallery.library.library import Library
from codir.gallery.moving.follower import Follower
from codir.gallery.moving.gate import Gate
from codir.gallery.moving.host import Host
from codir.gallery.moving.mover import Mover
from codir.gallery.parts import Parts
from codir.gallery.previews import Previews
from codir.gallery.search.searcher import Question, Swaps, Window, edits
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


class Gallery:
    """Made by `Gallery.open`, and safe to share between threads.

    An image is a path, bytes, an open file, a Pillow image or an Upload.
    """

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
        # In this order, so that the card after a move never names the old model.
        moving, error = self._mover.state()
        with self._database.read() as records:
            self._collection.check_model(records)
        told = {"moving": moving, "move_error": error, "newer": newer_model(self._model.bundle)}
        return self._model.card().model_copy(update=told)

    def move(self, name: str, *, wait: bool = True) -> Card:
        """Move the collection to a shipped model. Everything goes on working meanwhile."""
        self._mover.start(name, wait)
        if (card := self.card()).move_error and wait:
            raise Unavailable(card.move_error)
        return card

    def prepare_text(self) -> None:
        """Get the model's text tower ahead of the first free text, which would wait for it."""
        if tower := self._model.text:
            tower.prepare()

    @property
    def concurrency(self) -> int:
        """How many images it reads at once. More threads than this only wait."""
        return self._model.workers

    @property
    def library(self) -> Library:
        """Folders, originals, changes in bulk, exports and watching."""
        return self._library

    @property
    def trash(self) -> Trash:
        """The images that were deleted, or whose files have gone."""
        return self._trash

    @_on_one_model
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
        encoding, record = self._look_at(image, id)
        marks = record.marks if record else {}
        found = tagging.tags(self._taxonomy(), encoding, marks, method, threshold, absent_too=all)
        if explain and record:  # Heat maps are not stored.
            encoding, _ = self._look_at(self.preview(record.id), None)
        if explain:
            found = tagging.explained(self._model, found, encoding.heatmaps)
        return results.Classification(model=self._model.description.name, labels=found)

    @_on_one_model
    def embed(
        self, image: ImageLike | None = None, *, id: str | None = None, rank: int | None = None
    ) -> results.Embedding:
        """The search vector and factors of an image, or of a stored one. Nothing is stored."""
        encoding, _ = self._look_at(image, id, rank)
        return tagging.embedding(self._model, encoding, rank)

    @_on_one_model
    def add(
        self, images: ImageLike | Iterable[ImageLike], metadata: Mapping[str, Any] | None = None
    ) -> results.Outcomes:
        """Store images under their hashes. One that cannot be read fails alone, in its result."""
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
        """Store an image under your own id. Without `metadata`, the id's old metadata stays."""
        stored_images.check_id(id)
        given = None if metadata is None else checked(metadata)
        reading = self._parts.analyser.read(image)
        with self._collection.write() as records:
            return stored_images.image(stored_images.put(records, id, reading, given))

    def get(self, id: str) -> results.StoredImage:
        with self._database.read() as records:
            return stored_images.image(stored_images.find(records, id))

    def update(self, id: str, metadata: Mapping[str, Any] | None) -> results.StoredImage:
        """Merge in metadata. None as a value removes its key, and as the whole removes all."""
        return self._patch(id, metadata, {})

    def mark(self, id: str, labels: Mapping[str, bool | None]) -> results.StoredImage:
        """Say yes or no to labels of an image, which overrules the model. None takes it back."""
        return self._patch(id, {}, labels)

    def delete(
        self, id: str, *, ignore: bool = False, permanent: bool = False, deletion: str | None = None
    ) -> None:
        """Move the image `id` to the trash, or with `permanent` erase it.

        Its files are left alone and, with `ignore`, not indexed again. `deletion` is any name of
        your own, by which `trash.restore` can undo this.
        """
        with self._collection.write() as records:
            record = stored_images.find(records, id)
            transitions.delete(records, record, Deletion(ignore, permanent, deletion))

    def keep(self, id: str, *, remove: Words, deletion: str | None = None) -> results.StoredImage:
        """Keep the copy `id` of a picture, with the marks and metadata of the copies in `remove`.

        Those go to the trash, and their files are kept out. `deletion` is as for `delete`.
        """
        with self._collection.write() as records:
            kept = keeping.keep(records, id, listed(remove), deletion)
        self._parts.learning.wake()
        return stored_images.image(kept)

    def preview(self, id: str | None = None, *, image: ImageLike | None = None) -> bytes:
        """An upright JPEG of at most 512 px, of a stored image or of any other."""
        if image is not None:
            return Loaded.of(image, self._settings).picture().preview()
        return self._previews.of(id or "")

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

    def labels(
        self, *, must: Words = (), exclude: Words = (), where: Words = (), name: str | None = None
    ) -> results.LabelCounts:
        """Every label, with the number of stored images that show it and match the filters."""
        taxonomy = self._taxonomy()
        within = Conditions.of(taxonomy, must, exclude, where, name)
        return overview.counts(self._collection, taxonomy, within)

    def label(self, name: str) -> results.LabelState:
        with self._database.read() as records:
            taxonomy = self._parts.taxonomies.current(records)
            return overview.state(records, taxonomy, teaching.known(taxonomy, name))

    def teach(
        self,
        name: str,
        *,
        yes: Words = (),
        no: Words = (),
        where: Words = (),
        description: str | None = None,
        parent: str | None = None,
        wait: bool = True,
    ) -> results.LabelState:
        """Mark images for a label, by id or by filter. A new name makes a taught label.

        `wait` returns only once every stored image reflects it.
        """
        told = teaching.Teaching(name, listed(yes), listed(no), listed(where), description, parent)
        with self._gate.passing():
            name = teaching.teach(self._collection, self._parts.taxonomies, told)
        if wait:
            self._parts.learning.finish()
        else:
            self._parts.learning.wake()
        return self.label(name)

    def review(self, name: str, *, limit: int = 10) -> results.Review:
        """The unmarked images whose yes or no would teach a label the most."""
        check_range("limit", limit, 1, overview.MAX_QUESTIONS)
        if not (label := self.label(name)).ready:
            # In a large library, the questions of the round before have to do.
            self._parts.learning.finish(seconds=3)
        return overview.review(self._collection, self._taxonomy(), label.label, limit)

    def delete_label(self, name: str) -> None:
        """Remove a taught label and its marks, or switch a vocabulary word off."""
        with self._collection.write() as records:
            teaching.forget(records, self._parts.taxonomies.current(records), name)
        self._parts.learning.finish()

    @_on_one_model
    def suggestions(self, *, limit: int = 20) -> results.Suggestions:
        """Groups of like photos that no label describes, to be named with `teach`."""
        check_range("limit", limit, 1, MAX_GROUPS)
        return self._parts.suggester.suggest(self._taxonomy(), limit)

    def duplicates(
        self, *, limit: int = 50, cursor: str | None = None, wait: bool = True
    ) -> results.Duplicates:
        """Groups of copies of one picture. `wait` first compares every image that is new."""
        check_range("limit", limit, 1, groups.MAX_GROUPS)
        self._taxonomy().need_look("Finding duplicates")
        if wait:
            self._parts.comparing.finish()
        else:
            self._parts.comparing.wake()
        with self._database.read() as records:
            return groups.page(records, limit, cursor)

    @_on_one_model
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
        taxonomy = self._taxonomy()
        conditions = Conditions.of(taxonomy, must, exclude, where, name)
        text = (text or "").strip() or None
        question = Question(image, id, text, *edits(replace, add, remove), strict, context, method)
        return self._parts.searcher.search(taxonomy, question, conditions, window)

    def index(
        self,
        folder: str | os.PathLike[str],
        *,
        prune: bool = False,
        progress: Callable[[results.Indexing], object] | None = None,
    ) -> results.Indexing:
        """Add the photos in `folder`, or what changed in it, calling `progress` now and then.

        An image whose files were deleted goes to the trash. `prune` erases it instead, unless it
        has metadata or marks of yours.
        """
        return self._indexer.run(Job(folders=[Path(folder)], prune=prune), progress)

    def indexing(self) -> results.Indexing:
        """How far the current or the last `index` got."""
        return self._indexer.progress

    @property
    def _model(self) -> Model:
        return self._parts.model

    def _take_up_work(self) -> None:
        """In a service: go on with a move, and with whatever another process leaves undone."""
        period = _TAKE_OVER_SECONDS if self._settings.qdrant_url else None
        self._parts.serve(period)
        self._mover.resume(period)

    def _patch(
        self, id: str, metadata: Mapping[str, Any] | None, labels: Mapping[str, bool | None]
    ) -> results.StoredImage:
        """`update` and `mark` in one step."""
        patch = None if metadata is None else checked(metadata)
        with self._collection.write() as records:
            record = stored_images.find(records, id)
            if labels != {}:
                taxonomy = self._parts.taxonomies.current(records)
                record = teaching.mark(records, taxonomy, record, labels)
            if patch := dict.fromkeys(record.metadata) if patch is None else patch:
                record = records.save(record.patched(patch))
        if labels:
            self._parts.learning.wake()
        return stored_images.image(record)

    def _conditions(
        self, must: Words = (), exclude: Words = (), where: Words = (), name: str | None = None
    ) -> Conditions:
        return Conditions.of(self._taxonomy(), must, exclude, where, name)

    def _lacks_text_tower(self) -> bool:
        """Asks no database, unlike `card`, so that an event loop may call it."""
        return self._model.text is not None and not self._model.text.ready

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
