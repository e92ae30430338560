"""The ids and the metadata that come with uploads, checked before anything is stored."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import repeat
from typing import Any, TypeVar

from codir.errors import InvalidInput
from codir.store.collection_ref import NAME
from codir.store.metadata import Value, checked

Image = TypeVar("Image")
Metadata = Mapping[str, Any]
MetadataOrList = Metadata | Sequence[Metadata | None] | None
Patch = dict[str, Value | None]


def paired(
    images: Iterable[Image], metadata: MetadataOrList, ids: Sequence[str] | None
) -> tuple[Iterable[Image], Iterator[tuple[str | None, Patch | None]]]:
    """Return the images, and an id and metadata for each. Raise InvalidInput for a wrong list."""
    if ids is not None or isinstance(metadata, list | tuple):
        images = [*images]
    patches = _checked_metadata(metadata, images)
    own_ids = repeat(None) if ids is None else _checked_ids(ids, images)
    return images, zip(own_ids, patches, strict=False)


def check_id(id: object) -> None:
    if not (isinstance(id, str) and NAME.fullmatch(id)):
        raise InvalidInput(
            f"{id!r:.140} cannot be an id. Use a string of 1 to 128 of A-Z, a-z, 0-9, '.', '_' "
            "and '-', starting with a letter or digit."
        )


def _check_length(name: str, values: Sequence[object], images: Iterable[object]) -> None:
    if len(values) != (count := sum(1 for _ in images)):
        raise InvalidInput(
            f"The number of entries in `{name}`, {len(values):,}, is not that of the files, "
            f"{count:,}. Give one for each file, in their order."
        )


def _checked_ids(ids: Sequence[str], images: Iterable[object]) -> Iterable[str | None]:
    """Return the caller's ids, if they are valid, distinct, and one for each image."""
    if not isinstance(ids, list | tuple):
        raise InvalidInput('`ids` must be a list with one id for each file, such as ["sofa-1"].')
    _check_length("ids", ids, images)
    for id in ids:
        check_id(id)
    if repeated := [id for id, count in Counter(ids).items() if count > 1]:
        raise InvalidInput(f"`ids` has {repeated[0]!r} more than once. Give each file its own id.")
    return ids


def _checked_metadata(metadata: object, images: Iterable[object]) -> Iterable[Patch | None]:
    """Return each image's metadata, checked. It is None where the caller gave none."""
    if not isinstance(metadata, list | tuple):
        return repeat(None if metadata is None else checked(metadata))
    _check_length("metadata", metadata, images)
    patches = []
    for number, entry in enumerate(metadata, 1):
        try:
            patches.append(None if entry is None else checked(entry))
        except InvalidInput as error:
            raise type(error)(f"Entry {number:,} of `metadata` cannot be used. {error}") from None
    return patches
