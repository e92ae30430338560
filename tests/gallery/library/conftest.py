import pytest

from tests.gallery.shoots import NOON, jpeg, lay_out
from tests.runtime.imaging.files import subject, xmp


@pytest.fixture
def root(gallery, tmp_path):
    """Three photos, indexed."""
    files = {
        "dog.jpg": jpeg("dog", taken=NOON, xmp=xmp('xmp:Rating="2"', subject("Rex"))),
        "2020/été/cat.jpg": jpeg("cat"),
        "2021/cat.jpg": jpeg("cat", "chair"),
    }
    gallery.index(lay_out(tmp_path / "Pictures", files))
    return tmp_path / "Pictures"
