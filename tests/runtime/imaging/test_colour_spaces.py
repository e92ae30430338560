import numpy as np
import pytest
from PIL import Image

from codir.runtime.imaging import colour_spaces
from codir.runtime.imaging.decoding import decode
from codir.runtime.imaging.pixels import to_srgb
from tests.runtime.imaging.files import difference, display_p3, hdr, saved, scene


@pytest.mark.parametrize("kind", ["HEIF", "AVIF"])
@pytest.mark.parametrize("transfer", [colour_spaces.PQ, colour_spaces.HLG])
def test_hdr_looks_as_the_same_picture_does_in_srgb(kind, transfer):
    photo = scene()
    photo.paste("white", (32, 16, 64, 48))
    shown = decode(hdr(photo, transfer, kind), "hdr").image
    assert min(shown.getpixel((48, 32))) > 220
    for place in (10, 10), (86, 10), (10, 54), (86, 54):
        assert difference(shown.getpixel(place), photo.getpixel(place)) < 16


@pytest.mark.parametrize("mode", ["L", "RGB"])
@pytest.mark.parametrize("transfer", [colour_spaces.PQ, colour_spaces.HLG])
def test_highlights_are_compressed_and_keep_their_order(transfer, mode):
    ramp = Image.linear_gradient("L").convert(mode)
    ramp.info["nclx_profile"] = {"color_primaries": 9, "transfer_characteristics": transfer}
    levels = np.asarray(to_srgb(ramp, (1, 1)), int)[:, 0, 1]
    white = 148 if transfer == colour_spaces.PQ else 191
    assert (np.diff(levels) >= 0).all()
    assert levels[0] == 0 and 225 < levels[white] < levels[white + 20] < levels[-1] > 248


def test_a_wide_gamut_by_number_is_converted_as_its_profile_would_be():
    named = saved(scene(), "HEIF", color_primaries=12, transfer_characteristics=13)
    expected = decode(saved(scene(), "HEIF", icc_profile=display_p3()), "a.heic").image
    assert difference(decode(named, "b.heic").image, expected) < 2 < difference(scene(), expected)


def test_the_colour_space_of_ordinary_video_changes_nothing():
    data = saved(scene(), "HEIF", color_primaries=1, transfer_characteristics=1)
    assert decode(data, "a.heic") == decode(saved(scene(), "HEIF"), "b.heic")
