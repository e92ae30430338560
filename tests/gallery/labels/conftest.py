import pytest

from codir import Gallery
from tests.pictures import OBJECTS, SCENES, encoded
from tests.words import write_words_bundle


def fill(gallery):
    """Each object in each scene, under ids such as dog-snow. The model has no label for snow."""
    for seed, thing in enumerate(OBJECTS):
        for scene in SCENES:
            id = f"{thing.split()[-1]}-{scene}"
            gallery.put(id, encoded(thing, scene=scene, seed=seed), {"scene": scene})


@pytest.fixture(scope="module")
def words_bundle(tmp_path_factory, text_bundle):
    return write_words_bundle(text_bundle, tmp_path_factory.mktemp("words") / "bundle")


@pytest.fixture(scope="module")
def _library(tmp_path_factory, look_bundle):
    with Gallery.open(tmp_path_factory.mktemp("library"), look_bundle) as gallery:
        fill(gallery)
        yield gallery


@pytest.fixture
def library(_library):
    """With no marks and no taught labels."""
    yield _library
    for label in _library.labels().labels:
        if label.origin == "taught":
            _library.delete_label(label.label)
    for image in _library.images().images:
        if "-" not in image.id:
            _library.delete(image.id)
        elif image.marks:
            _library.mark(image.id, dict.fromkeys(image.marks))
