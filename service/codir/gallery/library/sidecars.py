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
from codir.runtime.imaging import raw, walk
from codir.runtime.imaging.metadata import reading, sidecars
from codir.runtime.imaging.metadata.values import Fields


def write(
    images: Iterable[StoredImage],
    out: str | os.PathLike[str] | None,
    in_place: bool,
    folders: Folders,
) -> Sidecars:
    if (out is None) != in_place:
        raise InvalidInput("Sidecars go either into a folder `out`, or beside the photos in place.")
    roots = {found.folder for found in folders.folders if found.root}
    writer = _Writer(None if out is None else Path(out).expanduser().resolve(), roots)
    written, unchanged, errors = 0, 0, []
    for image in images:
        try:
            for is_new in writer.write(image):
                written, unchanged = written + is_new, unchanged + (not is_new)
        except InvalidInput as error:
            errors.append(str(error))
        except OSError as error:
            errors.append(f"Cannot write the sidecar of {image.name}: {error.strerror}.")
    return Sidecars(written=written, unchanged=unchanged, errors=errors)


class _Writer:
    def __init__(self, out: Path | None, roots: Collection[str]) -> None:
        self._out, self._roots = out, roots
        self._taken: set[str] = set()
        self._sidecars_in = lru_cache(maxsize=256)(_sidecars_in)

    def write(self, image: StoredImage) -> Iterator[bool]:
        """For each of its sidecars, whether that changed."""
        # A RAW file first, since Lightroom reads only theirs. Its JPEG shares that sidecar.
        files = sorted(map(Path, image.sources), key=lambda path: not _is_raw(path))
        shots = {path.with_suffix(""): path for path in reversed(files)}
        if self._out:
            yield self._one(image, files[0] if files else None)
        elif present := [path for path in shots.values() if path.is_file()]:
            yield from (self._one(image, path) for path in present)
        else:
            raise InvalidInput(f"{image.name} has no file that a sidecar could stand beside.")

    def _one(self, image: StoredImage, photo: Path | None) -> bool:
        beside = photo and self._sidecars_in(photo.parent).get(photo.name)
        target = self._target(image, photo, beside)
        old = target.read_bytes() if target.exists() else None
        base = (beside.read_bytes(), beside) if beside else (old, target)
        labels = [label.label for label in image.labels]
        inside = _said_by(photo)
        new = sidecars.merged(base[0], str(base[1]), labels, _unsaid(image, inside), inside)
        if new != old:
            with replacing(target, durable=old is not None) as draft:
                draft.write_bytes(new)
                if old is not None:
                    shutil.copymode(target, draft)
        return new != old

    def _target(self, image: StoredImage, photo: Path | None, beside: Path | None) -> Path:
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
        return target.resolve()

    def _inner(self, image: StoredImage, photo: Path | None) -> Path:
        """The photo's folder within its root, so that `out` can be copied over the library."""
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
    try:
        photos, _ = walk.sort_out(path.name for path in folder.iterdir())
    except OSError:
        return {}
    return {photo.name: folder / photo.sidecar for photo in photos if photo.sidecar}


def _said_by(photo: Path | None) -> Fields:
    if photo:
        with suppress(OSError), photo.open("rb") as file:
            return {**reading.of_photo(file)}
    return {}


def _unsaid(image: StoredImage, inside: Fields) -> dict[str, object]:
    """What the photo says itself is left to it, or the sidecar would hide a later edit there.

    Keywords are all given, since a sidecar's list replaces the photo's.
    """
    same = {key for key, value in image.metadata.items() if inside.get(key) == value}
    if not same >= {"latitude", "longitude"}:
        same -= {"latitude", "longitude"}
    return {key: value for key, value in image.metadata.items() if key not in same - {"keywords"}}


def _is_raw(path: Path) -> bool:
    return path.suffix.lower() in raw.SUFFIXES
