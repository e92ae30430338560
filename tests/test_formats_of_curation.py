"""A curator's work outlasts every upgrade. Samples hold such work from version 2 on."""

import shutil

import pytest

from codir import Gallery
from tests.serving import codir
from tests.test_formats import STORED, expected


def curation(gallery):
    images = gallery.images().images
    fields = {"parent", "description", "origin", "yes", "no", "ready"}
    return {
        "marks": {image.name: image.marks for image in images},
        "labels": {image.name: sorted(x.label for x in image.labels) for image in images},
        "taught": gallery.label("Minka").model_dump(include=fields),
        "off": gallery.labels().off,
        "keyworded": [image.name for image in gallery.images(where="keywords:sofa").images],
        "ignored": [file.name for file in gallery.library.ignored().files],
        "copies": sorted(sorted(x.name for x in g.images) for g in gallery.duplicates().groups),
        "previews": all(gallery.preview(image.id).startswith(b"\xff\xd8") for image in images),
    }


@pytest.mark.parametrize("kind", ["folder", "backup"])
@pytest.mark.parametrize("sample", STORED[1:], ids=lambda path: path.name)
def test_marks_labels_and_removals_are_kept(sample, kind, tmp_path):
    if kind == "folder":
        shutil.copytree(sample / "data", tmp_path, dirs_exist_ok=True)
    else:
        codir("restore", sample / "backup.zip", data_dir=tmp_path).check_returncode()
    with Gallery.open(tmp_path) as gallery:
        assert curation(gallery) == expected(sample)["curation"]
