"""Folders of photos as cameras and photo programs leave them."""

import os

from tests.pictures import picture, textured
from tests.runtime.imaging.files import dng, exif, saved

NOON = "2021:06:15 12:00:00"


def jpeg(*objects, taken=None, seed=0, **options):
    tags = {"exif": exif(DateTimeOriginal=taken)} if taken else {}
    return saved(picture(*objects, seed=seed), "JPEG", **tags, **options)


def raw(*objects, taken=NOON, **tags):
    return dng(picture(*objects), DateTimeOriginal=taken, **tags)


def lay_out(root, files):
    """A file that is there already gets a later time, however coarse the clock."""
    for name, data in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        later = path.stat().st_mtime_ns + 10**9 if path.exists() else None
        path.write_bytes(data)
        if later:
            os.utime(path, ns=(later, later))
    return root


def by_name(gallery, **filters):
    return {image.name: image for image in gallery.library.images(**filters)}


def counts(progress):
    return progress.model_dump(
        exclude_defaults=True, exclude={"errors", "warnings", "total", "finished_at"}
    )


def photo(seed, brighter=0, crop=0, **options):
    """A picture with a photo's detail, perhaps edited. Each seed is another picture."""
    image = textured(seed, (160, 120)).point(lambda level: level + brighter)
    return saved(image.crop((crop, crop, 160, 120 - crop)), "JPEG", **options)


def at(gallery, path):
    """The image that a file holds, or None."""
    return next((x for x in gallery.library.images() if str(path) in x.sources), None)


def work_on(gallery, path, caption="mine"):
    id = at(gallery, path).id
    gallery.mark(id, {"dog": True})
    return gallery.update(id, {"caption": caption})


def work(image):
    return image.metadata.get("caption"), image.marks


WORK, NO_WORK = ("mine", {"dog": True}), (None, {})
