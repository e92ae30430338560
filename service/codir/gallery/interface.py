"""The methods of a gallery, in this process (`Gallery`) or behind a service (`codir.connect`).

A method with several options turns them into a request model here, and hands that to the subclass.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

from codir.errors import InvalidInput
from codir.gallery import requests, results
from codir.gallery.box_input import BoxLike
from codir.gallery.library.interface import BaseLibrary
from codir.gallery.requests import Words
from codir.gallery.trash.interface import BaseTrash
from codir.runtime.bundle.manifest import Card

if TYPE_CHECKING:
    from codir.gallery.admin.collections import Collections
    from codir.gallery.admin.keys import Keys
    from codir.gallery.inputs import ImageLike
    from codir.gallery.upload_lists import MetadataOrList

Swaps = Mapping[str, str] | Iterable[tuple[str, str]]
MarkedBoxes = Mapping[str, BoxLike] | Iterable[tuple[str, BoxLike] | Mapping[str, Any]]


class BaseGallery(ABC):
    """A collection of photos and the model that reads them. It is safe to share between threads.

    An image is a path, bytes, an open binary file, a Pillow image or an `Upload`.
    The filters are `must` and `exclude` (labels), `where` (metadata, such as `album:trips`) and
    `name` (part of a file's name, or a pattern). All but `name` take one string or several.
    """

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @abstractmethod
    def close(self) -> None:
        """Free the data folder, once indexing has ended its batch, or the connections."""

    @abstractmethod
    def check(self) -> None:
        """Raise `Unavailable` unless images can be stored and searched right now."""

    @abstractmethod
    def card(self) -> Card:
        """Return what the model is and can do, and what runs it."""

    @abstractmethod
    def move(self, name: str, *, wait: bool = True) -> Card:
        """Move the collection to the shipped model `name`, while everything goes on working.

        With `wait`, return the card once the move is over, and otherwise at once.
        """

    @abstractmethod
    def prepare_text(self) -> None:
        """Load the model's text tower ahead of the first free text, which would wait for it."""

    @property
    @abstractmethod
    def concurrency(self) -> int:
        """How many images the model reads at once. More threads than this only wait."""

    @property
    @abstractmethod
    def library(self) -> BaseLibrary:
        """Folders, originals, changes in bulk, exports and watching."""

    @property
    @abstractmethod
    def trash(self) -> BaseTrash:
        """The images that were deleted, or whose files have gone."""

    @property
    @abstractmethod
    def collections(self) -> "Collections":
        """All collections of the data folder or the service, to make, list and delete."""

    @property
    @abstractmethod
    def keys(self) -> "Keys":
        """The keys to those collections, to make, list and revoke."""

    def classify(
        self,
        image: "ImageLike | None" = None,
        *,
        id: str | None = None,
        all: bool = False,
        threshold: float | None = None,
        method: str | None = None,
        explain: bool = False,
    ) -> results.Classification:
        """Return the labels that `image`, or the stored image `id`, shows, best first.

        A label is present from the score `threshold` up. `all` adds the absent ones, and `explain`
        a heat map and a box for each present one. `method` is `calibrated` or `paper`.
        """
        return self._classify(image, requests.ClassifyRequest.from_arguments(locals()))

    def embed(
        self, image: "ImageLike | None" = None, *, id: str | None = None, rank: int | None = None
    ) -> results.Embedding:
        """Return the search vector and `rank` factors of `image`, or of the stored image `id`."""
        return self._embed(image, requests.EmbedRequest.from_arguments(locals()))

    def classify_many(
        self,
        images: "Iterable[ImageLike]",
        *,
        all: bool = False,
        threshold: float | None = None,
        method: str | None = None,
        explain: bool = False,
    ) -> results.Classifications:
        """Do `classify` on `images`, with its `all`, `threshold`, `method` and `explain`.

        An image that cannot be read fails alone, and its result says why.
        """
        return self._classify_many(images, requests.ClassifyRequest.from_arguments(locals()))

    def embed_many(
        self, images: "Iterable[ImageLike]", *, rank: int | None = None
    ) -> results.Embeddings:
        """Do `embed` on `images`, with its `rank`. One that cannot be read fails alone."""
        return self._embed_many(images, requests.EmbedRequest.from_arguments(locals()))

    def search(
        self,
        image: "ImageLike | None" = None,
        *,
        id: str | None = None,
        box: BoxLike | None = None,
        text: str | None = None,
        replace: Swaps = (),
        with_: Words = (),
        add: Words = (),
        remove: Words = (),
        keep: Words = (),
        like: Words = (),
        unlike: Words = (),
        literal: bool = False,
        strict: bool = True,
        must: Words = (),
        exclude: Words = (),
        where: Words = (),
        name: str | None = None,
        context: float | None = None,
        limit: int = 20,
        offset: int = 0,
        min_score: float | None = None,
        order: str = "score",
        explain: bool = False,
        locate: str | None = None,
        method: str | None = None,
    ) -> results.SearchResults:
        """Return the stored images most like `image`, the stored image `id` or `text`, best first.

        `replace={"dog": "cat"}`, `add` and `remove` edit the query, as does a `text` such as "a cat
        instead of the dog", unless it is `literal`. With `strict` the hits must follow the edits.
        `keep` names labels to hold still, and `like` and `unlike` the ids of examples. `must`,
        `exclude`, `where` and `name` filter the hits. `context` goes from 0, the objects alone, to
        1, the look alone. `method` is `calibrated` or `paper`.

        `box` is (left, top, right, bottom), in shares of the upright picture. It finds the thing in
        it, or swaps that for `with_`. `locate` is a hit's id, to learn where the thing is in it.

        Up to `limit` hits are returned, after the first `offset`, down to `min_score`. An `order`
        of `taken_at` or `-taken_at` sorts the close hits by date. `explain` adds their `reasons`.
        """
        swaps = list(replace.items() if isinstance(replace, Mapping) else replace)
        if any(isinstance(swap, str) or len(swap) != 2 for swap in swaps):
            raise InvalidInput('replace takes each label with its replacement: {"dog": "cat"}.')
        old, new = [old for old, _ in swaps], [new for _, new in swaps]
        new += [with_] if isinstance(with_, str) else with_
        request = requests.SearchRequest.from_arguments(locals(), replace=old, with_=new)
        return self._search(image, request)

    @abstractmethod
    def add(
        self,
        images: "ImageLike | Iterable[ImageLike]",
        metadata: "MetadataOrList" = None,
        *,
        ids: Sequence[str] | None = None,
    ) -> results.Outcomes:
        """Store `images` under their hashes or, as `put` does, under a list of your own `ids`.

        `metadata` is one mapping for all, or a list with one for each. A list of another length, or
        an id that comes twice, is refused, and nothing changes.
        An image that cannot be read fails alone, and its result says why.
        """

    @abstractmethod
    def put(
        self, id: str, image: "ImageLike", metadata: Mapping[str, Any] | None = None
    ) -> results.StoredImage:
        """Store `image` under your own `id`. Without `metadata`, the id's old metadata stays."""

    @abstractmethod
    def get(self, id: str) -> results.StoredImage:
        """Return the record of the image `id`."""

    def update(self, id: str, metadata: Mapping[str, Any] | None) -> results.StoredImage:
        """Merge `metadata` into the image `id`. None removes a key, or as the whole, every key."""
        return self.patch(id, metadata, {})

    def mark(self, id: str, labels: Mapping[str, bool | None]) -> results.StoredImage:
        """Say yes or no to `labels` of the image `id`, overruling the model. None takes it back."""
        return self.patch(id, {}, labels)

    def patch(
        self, id: str, metadata: Mapping[str, Any] | None, labels: Mapping[str, bool | None]
    ) -> results.StoredImage:
        """Do `update(id, metadata)` and `mark(id, labels)` in one transaction."""
        return self._patch(id, requests.ImagePatch.of(metadata=metadata, labels=labels))

    def delete(
        self, id: str, *, ignore: bool = False, permanent: bool = False, deletion: str | None = None
    ) -> None:
        """Move the image `id` to the trash, or with `permanent` erase it.

        Its files are left alone and, with `ignore`, not indexed again. `deletion` is a name of
        your own, of `A-Za-z0-9._-`, by which `trash.restore` can undo this.
        """
        self._delete(id, requests.DeleteRequest.from_arguments(locals()))

    def keep(self, id: str, *, remove: Words, deletion: str | None = None) -> results.StoredImage:
        """Keep the copy `id` of a picture, with the marks and metadata of the copies in `remove`.

        Those go to the trash, and their files are kept out. `deletion` is as for `delete`.
        """
        return self._keep(requests.KeepRequest.from_arguments(locals()))

    @abstractmethod
    def preview(self, id: str | None = None, *, image: "ImageLike | None" = None) -> bytes:
        """Return an upright JPEG of at most 512 px, of the stored image `id` or of any `image`."""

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
        """Return a page of up to `limit` images that match `must`, `exclude`, `where` and `name`.

        `order` is `added` or `taken_at`, with `-` for the newest first. `cursor` is the `next` of
        the page before.
        """
        return self._images(requests.ListRequest.from_arguments(locals()))

    def labels(
        self, *, must: Words = (), exclude: Words = (), where: Words = (), name: str | None = None
    ) -> results.LabelCounts:
        """Return every label, with the number of images that show it.

        Only images that match `must`, `exclude`, `where` and `name` are counted.
        """
        return self._labels(requests.Filters.from_arguments(locals()))

    @abstractmethod
    def label(self, name: str) -> results.LabelState:
        """Return the label `name`, its marks, and whether every stored image reflects them."""

    def teach(
        self,
        name: str,
        *,
        yes: Words = (),
        no: Words = (),
        boxes: MarkedBoxes = (),
        where: Words = (),
        description: str | None = None,
        parent: str | None = None,
        wait: bool = True,
    ) -> results.LabelState:
        """Mark images for the label `name`. A new name makes a taught label.

        `yes` and `no` are ids, and the matches of `where` are marked yes. `description` helps a
        model with a text side, and `parent` is a label that this one brings; "" removes either.
        `boxes` are yes marks that say where the thing is: `{id: (left, top, right, bottom)}`, or
        such pairs. With `wait`, return only once every stored image reflects the change.
        """
        boxes = [
            dict(zip(("id", "box"), x, strict=False)) if isinstance(x, tuple | list) else x
            for x in (boxes.items() if isinstance(boxes, Mapping) else boxes)
        ]
        return self._teach(name, requests.TeachRequest.from_arguments(locals()), wait)

    def review(self, name: str, *, limit: int = 10) -> results.Review:
        """Return up to `limit` unmarked images whose yes or no would teach `name` the most."""
        return self._review(name, requests.ReviewRequest.of(limit=limit))

    @abstractmethod
    def delete_label(self, name: str) -> None:
        """Remove the taught label `name` and its marks, or switch that vocabulary word off."""

    def suggestions(self, *, limit: int = 20) -> results.Suggestions:
        """Return up to `limit` groups of like photos that no label describes, to be taught."""
        return self._suggestions(requests.SuggestionsRequest.of(limit=limit))

    def duplicates(
        self, *, limit: int = 50, cursor: str | None = None, wait: bool = True
    ) -> results.Duplicates:
        """Return a page of up to `limit` groups of copies of one picture.

        `cursor` is the `next` of the page before. `wait` first compares every image that is new.
        """
        return self._duplicates(requests.DuplicatesRequest.from_arguments(locals()), wait)

    @abstractmethod
    def index(
        self,
        folder: str | os.PathLike[str],
        *,
        prune: bool = False,
        progress: Callable[[results.Indexing], object] | None = None,
    ) -> results.Indexing:
        """Add the photos under `folder`, or what changed there. This does not work over HTTP.

        An image whose files were deleted goes to the trash. `prune` erases it instead, unless it
        has metadata or marks of yours. `progress` is called with the counts so far.
        """

    @abstractmethod
    def indexing(self) -> results.Indexing:
        """Return how far the current or the last run of indexing got."""

    @abstractmethod
    def jobs(self) -> results.Jobs:
        """Return the background work, each with its state and, if it failed, the cause."""

    # What a subclass does with each request, once that is checked.

    @abstractmethod
    def _classify(
        self, image: "ImageLike | None", request: requests.ClassifyRequest
    ) -> results.Classification: ...

    @abstractmethod
    def _embed(
        self, image: "ImageLike | None", request: requests.EmbedRequest
    ) -> results.Embedding: ...

    @abstractmethod
    def _classify_many(
        self, images: "Iterable[ImageLike]", request: requests.ClassifyRequest
    ) -> results.Classifications: ...

    @abstractmethod
    def _embed_many(
        self, images: "Iterable[ImageLike]", request: requests.EmbedRequest
    ) -> results.Embeddings: ...

    @abstractmethod
    def _search(
        self, image: "ImageLike | None", request: requests.SearchRequest
    ) -> results.SearchResults: ...

    @abstractmethod
    def _patch(self, id: str, request: requests.ImagePatch) -> results.StoredImage: ...

    @abstractmethod
    def _delete(self, id: str, request: requests.DeleteRequest) -> None: ...

    @abstractmethod
    def _keep(self, request: requests.KeepRequest) -> results.StoredImage: ...

    @abstractmethod
    def _images(self, request: requests.ListRequest) -> results.Listing: ...

    @abstractmethod
    def _labels(self, filters: requests.Filters) -> results.LabelCounts: ...

    @abstractmethod
    def _teach(
        self, name: str, request: requests.TeachRequest, wait: bool
    ) -> results.LabelState: ...

    @abstractmethod
    def _review(self, name: str, request: requests.ReviewRequest) -> results.Review: ...

    @abstractmethod
    def _suggestions(self, request: requests.SuggestionsRequest) -> results.Suggestions: ...

    @abstractmethod
    def _duplicates(
        self, request: requests.DuplicatesRequest, wait: bool
    ) -> results.Duplicates: ...
