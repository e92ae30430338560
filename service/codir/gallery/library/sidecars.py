"""An XMP sidecar for each photo, in a folder of their own or beside the photos."""

import os
import re
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from codir.errors import InvalidInput
from codir.files import replacing
from codir.gallery.results import Folders, Sidecars, StoredImage
from codir.runtime.imaging import links, raw, walk
from codir.runtime.imaging.metadata import reading, sidecars
from codir.runtime.imaging.metadata.values import Fields


def write(
    images: Iterable[StoredImage],
    out: str | os.PathLike[str] | None,
    in_place: bool,
    folders: Folders,
) -> Sidecars:
    """Write a sidecar for each of `images`, into the folder `out` or else `in_place`.

    `folders` names the indexed folders. No link leads a sidecar out of those, or out of `out`.
    """
    if (out is None) != in_place:
        raise InvalidInput("Sidecars go either into a folder `out`, or beside the photos in place.")
    roots = {found.folder for found in folders.folders if found.root}
    writer = _Writer(None if out is None else Path(out).expanduser().resolve(), roots)
    written, unchanged, errors = 0, 0, []
    for image, photo in writer.photos(images):
        try:
            is_new = writer.write(image, photo)
            written, unchanged = written + is_new, unchanged + (not is_new)
        except InvalidInput as error:
            errors.append(str(error))
        except OSError as error:
            errors.append(f"Cannot write the sidecar of {image.name}: {error.strerror}.")
    return Sidecars(written=written, unchanged=unchanged, errors=errors)


class _Writer:
    """Writes one run's sidecars, and sees that no two get the same name."""

    def __init__(self, out: Path | None, roots: Collection[str]) -> None:
        self._out, self._roots = out, roots
        self._taken: set[str] = set()
        self._indexed: set[Path] = set()  # The indexed folders' paths, as far as they were met.
        self._sidecars_in = lru_cache(maxsize=256)(_sidecars_in)

    def photos(self, images: Iterable[StoredImage]) -> Iterator[tuple[StoredImage, Path | None]]:
        """Yield an image for each sidecar that it gets, with its file for that if it has one.

        Sidecars that are links come last, when all indexed folders are known.
        """
        linked = []
        for image in images:
            # A RAW file first, since Lightroom reads only theirs. Its JPEG shares that sidecar.
            files = sorted(map(Path, image.sources), key=lambda path: not _is_raw(path))
            self._indexed.update(map(self._root_of, files))
            shots = {path.with_suffix(""): path for path in reversed(files)}
            chosen = files[:1] if self._out else [x for x in shots.values() if os.path.isfile(x)]  # noqa: PTH113
            if not chosen:
                yield image, None
            for photo in chosen:
                beside = self._sidecars_in(photo.parent).get(photo.name)
                if beside and os.path.islink(beside):  # noqa: PTH114
                    linked.append((image, photo))
                else:
                    yield image, photo
        yield from linked

    def write(self, image: StoredImage, photo: Path | None) -> bool:
        """Write the sidecar of one of an image's files. Return whether that changed it."""
        if not (photo or self._out):
            raise InvalidInput(f"{image.name} has no file that a sidecar could stand beside.")
        beside = photo and self._sidecars_in(photo.parent).get(photo.name)
        target = self._target(image, photo, beside)
        photo, beside = (x if x and self._may_read(x) else None for x in (photo, beside))
        old = target.read_bytes() if target.exists() else None
        base = (beside.read_bytes(), beside) if beside else (old, target)
        labels = [label.label for label in image.labels]
        inside = _embedded_metadata(photo)
        new = sidecars.merged(base[0], str(base[1]), labels, _additions(image, inside), inside)
        if new != old:
            with replacing(target, durable=old is not None) as draft:
                draft.write_bytes(new)
                if old is not None:
                    shutil.copymode(target, draft)
        return new != old

    def _root_of(self, file: Path) -> Path:
        """Return the indexed folder above a file. Only names are known, so the nearest counts."""
        return next((x for x in file.parents if x.name in self._roots), file.parent)

    def _may_read(self, file: Path) -> bool:
        """Return whether indexing would read the file, which may have become a link since."""
        return links.may_follow(file, self._root_of(file))

    def _target(self, image: StoredImage, photo: Path | None, beside: Path | None) -> Path:
        """Return the real path of the sidecar to write, under a name that no other has taken."""
        # An upload's name is anybody's text.
        name = photo.name if photo else re.sub(r"[^\w .()+-]|^\.", "_", image.name)[-60:]
        usual = f"{Path(name).stem if _is_raw(Path(name)) else name}.xmp"
        if self._out is None:
            assert photo
            folder = photo.parent
        else:
            folder = self._out / self._inner(image, photo)
            if photo and folder == photo.parent:
                raise InvalidInput(f"{folder} holds {name} itself. Only in place is that written.")
        choices = [beside.name if beside else usual, f"{name}.xmp", f"{name}.{image.id}.xmp"]
        # As a file system without case would see it.
        target = next(folder / x for x in choices if str(folder / x).casefold() not in self._taken)
        self._taken.add(str(target).casefold())
        real, allowed = links.real(target), {self._out} if self._out else self._indexed
        if allowed.isdisjoint(real.parents):
            place = self._out or "the indexed folders"
            raise InvalidInput(
                f"{target} is behind a link that leads out of {place}, so it was not written. "
                "Write the sidecars into a new folder."
            )
        return real

    def _inner(self, image: StoredImage, photo: Path | None) -> Path:
        """Return the photo's folder within its root, so that `out` mirrors the library."""
        folders = image.metadata.get("folder")
        for folder in folders if isinstance(folders, list) else [folders]:
            inside = photo and photo.parent.as_posix().endswith(f"/{folder}")
            if inside and folder not in self._roots and not Path(str(folder)).anchor:
                return Path(str(folder))
        # It lies in the root itself, or the user has given `folder` another value.
        parts = photo.parent.parts if photo else ()
        roots = [place for place, part in enumerate(parts) if part in self._roots]
        return Path(*parts[roots[-1] + 1 :]) if roots else Path()


def _sidecars_in(folder: Path) -> dict[str, Path]:
    """Return the sidecar of each photo in a folder that has one, by the photo's name."""
    try:
        photos, _ = walk.sort_out(path.name for path in folder.iterdir())
    except OSError:
        return {}
    return {photo.name: folder / photo.sidecar for photo in photos if photo.sidecar}


def _embedded_metadata(photo: Path | None) -> Fields:
    """Return the metadata in the photo's own file."""
    if photo:
        with suppress(OSError), photo.open("rb") as file:
            return {**reading.of_photo(file)}
    return {}


def _additions(image: StoredImage, inside: Fields) -> dict[str, object]:
    """Return the metadata that the photo's file lacks. The rest would hide a later edit there.

    Keywords are all given, since a sidecar's list replaces the photo's.
    """
    same = {key for key, value in image.metadata.items() if inside.get(key) == value}
    if not same >= {"latitude", "longitude"}:
        same -= {"latitude", "longitude"}
    return {key: value for key, value in image.metadata.items() if key not in same - {"keywords"}}


def _is_raw(path: Path) -> bool:
    return path.suffix.lower() in raw.SUFFIXES
