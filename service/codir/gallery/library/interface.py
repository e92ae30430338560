"""The methods of `gallery.library`, in this process or behind a service."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from codir.gallery import requests, results
from codir.gallery.requests import Words

if TYPE_CHECKING:
    from codir.gallery.inputs import Upload

StrPath = str | os.PathLike[str]


class FilterArguments(TypedDict, total=False):
    must: Words
    exclude: Words
    where: Words
    name: str | None


class BaseLibrary(ABC):
    """A gallery's photos in bulk, and as files.

    `filters` are `must`, `exclude`, `where` and `name`, as for `Gallery.images`.
    """

    def images(
        self, *, order: str = "added", **filters: Unpack[FilterArguments]
    ) -> Iterator[results.StoredImage]:
        """Return every image that matches `filters`, in `order`, read a page at a time."""
        return self._images(requests.OrderedFilters.from_arguments(locals(), **filters))

    def csv(self, *, order: str = "added", **filters: Unpack[FilterArguments]) -> Iterator[str]:
        """Return every image that matches `filters` as a CSV row, in `order`, in pieces."""
        return self._csv(requests.OrderedFilters.from_arguments(locals(), **filters))

    def folders(self, **filters: Unpack[FilterArguments]) -> results.Folders:
        """Return the `folder` values, each with its number of images that match `filters`."""
        return self._folders(requests.Filters.from_arguments(locals(), **filters))

    @abstractmethod
    def original(self, id: str) -> results.Original:
        """Return an indexed file of the image `id` that still has the same bytes."""

    def update(
        self,
        metadata: Mapping[str, Any] | None = None,
        *,
        append: Mapping[str, Any] | None = None,
        id: Words = (),
        all: bool = False,
        **filters: Unpack[FilterArguments],
    ) -> results.Changes:
        """Merge `metadata` into each chosen image, and `append` values to its lists.

        The images are chosen by `filters` and by `id`. Without either, `all` must be true.
        """
        selection = requests.SelectionRequest.from_arguments(locals(), **filters)
        return self._update(selection, requests.BulkPatch.of(metadata=metadata, append=append))

    def delete(
        self,
        *,
        id: Words = (),
        all: bool = False,
        ignore: bool = False,
        permanent: bool = False,
        deletion: str | None = None,
        **filters: Unpack[FilterArguments],
    ) -> int:
        """Move the images chosen by `filters`, `id` or `all` to the trash, and return how many.

        `ignore`, `permanent` and `deletion` are as for `Gallery.delete`. With a filter on `folder`,
        an image that also lies elsewhere stays, and loses only its files in that folder.
        """
        return self._delete(requests.BulkDeleteRequest.from_arguments(locals(), **filters))

    @abstractmethod
    def attach(self, file: "StrPath | Upload") -> results.Attached:
        """Merge in the metadata of a CSV or JSON Lines `file`, whose rows have an id or a path."""

    @abstractmethod
    def sidecars(
        self,
        out: StrPath | None = None,
        *,
        in_place: bool = False,
        **filters: Unpack[FilterArguments],
    ) -> results.Sidecars:
        """Write an XMP file for each match of `filters`. This does not work over HTTP.

        The files go into the folder `out` or, with `in_place`, beside the photos.
        """

    def sidecars_zip(self, **filters: Unpack[FilterArguments]) -> Iterator[bytes]:
        """Return a zip file of the tree that `sidecars` would write for `filters`, in pieces.

        Its `codir-report.txt`, if it has one, names the files that failed and the conflicts.
        """
        return self._sidecars_zip(requests.Filters.from_arguments(locals(), **filters))

    def conflicts(self, *, limit: int = 50, cursor: str | None = None) -> results.Conflicts:
        """Return a page of up to `limit` images that have `conflicts`, from `cursor` on."""
        return self._conflicts(requests.PageRequest.from_arguments(locals()))

    def ignored(self, *, limit: int = 50, cursor: str | None = None) -> results.IgnoredFiles:
        """Return a page of up to `limit` files that indexing leaves out, from `cursor` on."""
        return self._ignored(requests.PageRequest.from_arguments(locals()))

    @abstractmethod
    def readmit(self, id: str) -> None:
        """Let the ignored image `id` back in, with its metadata and marks."""

    @abstractmethod
    def watch(self, *folders: StrPath) -> Iterator[results.Indexing]:
        """Index `folders` and keep doing so. This does not work over HTTP.

        Yield the counts of the first run, and of each later one that changed something.
        """

    # What a subclass does with each request, once that is checked.

    @abstractmethod
    def _images(self, request: requests.OrderedFilters) -> Iterator[results.StoredImage]: ...

    @abstractmethod
    def _csv(self, request: requests.OrderedFilters) -> Iterator[str]: ...

    @abstractmethod
    def _folders(self, request: requests.Filters) -> results.Folders: ...

    @abstractmethod
    def _update(
        self, selection: requests.SelectionRequest, patch: requests.BulkPatch
    ) -> results.Changes: ...

    @abstractmethod
    def _delete(self, request: requests.BulkDeleteRequest) -> int: ...

    @abstractmethod
    def _sidecars_zip(self, request: requests.Filters) -> Iterator[bytes]: ...

    @abstractmethod
    def _conflicts(self, page: requests.PageRequest) -> results.Conflicts: ...

    @abstractmethod
    def _ignored(self, page: requests.PageRequest) -> results.IgnoredFiles: ...
