import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from PIL import Image
from pillow_jxl import Encoder

from codir.errors import TooLarge
from codir.runtime.imaging import jpeg_xl
from codir.runtime.imaging.decoding import decode
from tests.runtime.imaging.files import difference, exif, saved, scene


@given(st.tuples(st.integers(1, 600), st.integers(1, 60)), st.booleans())
@example((64, 48), False)
@example((160, 90), True)
@example((9000, 2), True)
def test_the_size_is_read_from_the_header(size, boxed):
    data = saved(Image.new("L", size), "JXL", use_container=boxed, effort=1)
    assert jpeg_xl.size(data) == size


def test_too_many_pixels_are_refused_from_the_header_alone():
    with pytest.raises(TooLarge):
        decode(saved(scene(), "JXL")[:12], "huge.jxl", max_pixels=1000)


def test_a_repacked_jpeg_gives_that_jpegs_picture():
    jpeg = saved(scene(), "JPEG", exif=exif(Orientation=6))
    data = Encoder(mode="RGB", quality=90)(jpeg, 96, 64, jpeg_encode=True)
    assert decode(bytes(data), "a.jxl") == decode(jpeg, "a.jpg")


def test_deep_linear_pixels_become_eight_bits_of_srgb():
    # This encoder declares 16 bits to be linear light, of which 21.6% is sRGB's middle grey.
    linear = Image.fromarray(np.array([[0, 0.216 * 65535, 65535]], "<u2"))
    picture = decode(saved(linear, "JXL", lossless=True), "scan.jxl")
    assert difference(picture.image.convert("L"), [[0, 128, 255]]) <= 1
