from io import BytesIO

import pytest

from codir.runtime.imaging.colour_spaces import HLG, PQ
from codir.runtime.imaging.version import READER_VERSION, decodes_differently
from tests.runtime.imaging.files import dng, hdr, saved, scene, with_embedded


def raw(size, **tags):
    return with_embedded(dng(scene((300, 200)), **tags), saved(scene(size), "JPEG"))


FILES = {
    "a square RAW": (lambda: raw((600, 600)), True),
    "PQ": (lambda: hdr(scene(), PQ), True),
    "HLG": (lambda: hdr(scene(), HLG, "AVIF"), True),
    "an upright RAW": (lambda: raw((600, 400), Orientation=6), False),
    "a RAW without a picture": (lambda: dng(scene()), False),
    "HEIF": (lambda: saved(scene(), "HEIF"), False),
    "JPEG": (lambda: saved(scene(), "JPEG"), False),
    "a cut HEIF": (lambda: hdr(scene(), PQ)[:20], False),
}


@pytest.mark.parametrize("name", FILES)
def test_only_what_release_0_2_decoded_wrongly_is_named(name):
    make, is_different = FILES[name]
    assert decodes_differently(file := BytesIO(make()), 0) is is_different
    assert not decodes_differently(file, READER_VERSION)
