from io import BytesIO

import pillow_heif
import pytest

from codir.runtime.imaging.colour_spaces import HLG, PQ
from codir.runtime.imaging.version import READER_VERSION, decodes_differently
from tests.runtime.imaging.files import display_p3, dng, hdr, saved, scene, with_embedded


def raw(size, **tags):
    return with_embedded(dng(scene((300, 200)), **tags), saved(scene(size), "JPEG"))


def with_hdr_version():
    both = pillow_heif.from_pillow(scene())
    both.add_from_heif(pillow_heif.open_heif(hdr(scene(), PQ))[0]).info["primary"] = False
    both.save(file := BytesIO(), primary_index=0)
    assert b"nclx\0\x09\0\x10" in file.getvalue()
    return file.getvalue()


FILES = {
    "a square RAW": (lambda: raw((600, 600)), True),
    "an upright RAW at 16:9": (lambda: raw((640, 360), Orientation=6), True),
    "PQ": (lambda: hdr(scene(), PQ), True),
    "HLG": (lambda: hdr(scene(), HLG, "AVIF"), True),
    "an upright RAW": (lambda: raw((600, 400), Orientation=6), False),
    "a RAW without a picture": (lambda: dng(scene()), False),
    "HEIF": (lambda: saved(scene(), "HEIF"), False),
    "HEIF with a profile": (lambda: saved(scene(), "HEIF", icc_profile=display_p3()), False),
    "HEIF with an HDR version": (with_hdr_version, False),
    "linear JPEG XL": (lambda: saved(scene().convert("L").convert("I;16"), "JXL"), False),
    "JPEG": (lambda: saved(scene(), "JPEG"), False),
    "a cut HEIF": (lambda: hdr(scene(), PQ)[:20], False),
}


@pytest.mark.parametrize("name", FILES)
def test_only_what_release_0_2_decoded_wrongly_is_named(name, tmp_path):
    make, is_different = FILES[name]
    (tmp_path / "été").write_bytes(data := make())
    with (tmp_path / "été").open("rb") as on_disk:
        for file in on_disk, BytesIO(data):
            assert decodes_differently(file, 0) is is_different
            assert not decodes_differently(file, READER_VERSION)
