import imagecodecs
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from PIL import Image

from codir.errors import TooLarge, UnreadableFile
from codir.runtime.imaging import jpeg_xl_header
from codir.runtime.imaging.decoding import decode
from tests.runtime.imaging.files import difference, display_p3, exif, jpeg_xl, saved, scene


@given(st.tuples(st.integers(1, 600), st.integers(1, 60)), st.booleans())
@example((64, 48), False)
@example((160, 90), True)
@example((9000, 2), True)
def test_the_size_is_read_from_the_header(size, boxed):
    data = saved(Image.new("L", size), "JXL", use_container=boxed, effort=1)
    assert jpeg_xl_header.read(data).size == size


def test_too_many_pixels_are_refused_from_the_header_alone():
    with pytest.raises(TooLarge):
        decode(saved(scene(), "JXL")[:12], "huge.jxl", max_pixels=1000)


def test_a_repacked_jpeg_gives_that_jpegs_picture():
    jpeg = saved(scene(), "JPEG", exif=exif(Orientation=6), icc_profile=display_p3())
    data = imagecodecs.jpegxl_encode_jpeg(jpeg, usecontainer=True)
    assert decode(bytes(data), "a.jxl") == decode(jpeg, "a.jpg")


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize(("dtype", "bits"), [("u2", 10), ("u2", 12), ("u2", 16), ("f4", None)])
def test_deep_linear_pixels_become_eight_bits_of_srgb(channels, dtype, bits):
    # This encoder declares them to be linear light, of which 21.6% is sRGB's middle grey.
    light = np.array([[0, 0.01, 0.216, 1]])[..., None].repeat(channels, 2)
    if channels in (2, 4):
        light[..., -1] = 1
    values = (light * (2**bits - 1 if bits else 1)).astype(dtype)
    data = jpeg_xl(values, lossless=True, bitspersample=bits)
    assert difference(decode(data, "scan.jxl").image.convert("L"), [[0, 25, 128, 255]]) <= 1


# Flat colours from libjxl's cjxl, since imagecodecs writes no colour space and no orientation.
FROM_CJXL = {
    "Display P3": ("ff0a4140402637020802010060004b188b15c249c360be40040047db2c010000000000000000"),
    "ProPhoto": (
        "ff0a4140821032a342869720f69a858a01c0bd29686902df11900110b2980a020012880200d4005de5120000"
        "152aa38c1bbc9cebf9f24387c5b48deb0c6db56d6149a2c8383649277048128bc0c6051886000398b967e803"
        "d2549200"
    ),
    "PQ": (
        "ff0a41f09390478f0012880200d4005de5120000152aa38c1bbc9cebf9f24387c5b48deb0c6db56d6149a2c8"
        "383649277048124bc0c6051866c300ccdc1cd240b12a4900"
    ),
    "an ICC profile": (
        "ff0a41400a6f0d0312e601505349d89108ceeb986fbfd7321f6286851671c59658e025f3d447d8f364504140"
        "2321ec5c71e7dab924466b2764341a2d9d700059475b6704f88ae7aa19b2cf33cbe40218f07f6169c5d71c86"
        "ba4eacb2ecace4a110a0686d2a2b9d66aacb6f797fc9f9111dc8b28e6f80a3afb0b9b2a9a7a8745880b5b365"
        "80a6b2a5a5ac39d45e2be713d5691a67a8004ff5f6df7fe7296feb9d40fb85f4df7ff70df5df7ffb15c15d2e"
        "14f85a77502fa4f7d77ffffd170741c1b0318522bb039506a1b1501855c7fdea5c9a9a50794f3035839d4261"
        "e4e628aa6ccb871ba0a35e41ca1d64da8466aa8198376f2e070012880200d4005de5120000152aa38c1bbc9c"
        "ebf9f24387c5b48deb0c6db56d6149a2c8383649277048126bc0c6059861031898b93c95078a554902"
    ),
    "lossless, with an ICC profile": (
        "ff0a4140086f0d0312e601505349d89108ceeb986fbfd7321f6286851671c59658e025f3d447d8f364504140"
        "2321ec5c71e7dab924466b2764341a2d9d700059475b6704f88ae7aa19b2cf8460a2000cf8bfb0b4e26b0e43"
        "5d2756597656f2500850b43695954e33d5e5b7bcbfe4fc880e6459c737c0d157d85cd9d453543a2cc0dad932"
        "4053d9d252d61c6aaf95f389ea348d335480a77afbefbff394b7f54ea0fd42faefbffb86faefbffd8ae02e17"
        "0a7cad3ba817d2fbebbffffe8b83a060d8984291dd814a83d058288caae37e752e4d4da8bc27989ac14ea130"
        "72731455b6e5c30dd051af20e50e326d4233d540cc9b3797030802010060004b188b15c249c360be40040047"
        "db2c010000000000000000"
    ),
    "turned, with alpha": (
        "0000000c4a584c200d0a870a00000014667479706a786c20000000006a786c20000000306a786c63ff0ac12d"
        "b0a0b8240808100068004b188b1500d48a9131c6285e40020040a208000932b499e0d608"
    ),
}


@pytest.mark.parametrize(
    ("name", "size", "colour"),
    [
        ("Display P3", (8, 8), (193, 83, 51)),
        ("ProPhoto", (8, 8), (193, 108, 66)),
        ("PQ", (8, 8), (152, 103, 76)),
        ("an ICC profile", (8, 8), (193, 83, 51)),
        ("lossless, with an ICC profile", (8, 8), (193, 83, 51)),
        ("turned, with alpha", (8, 16), (217, 172, 157)),
    ],
)
def test_the_colour_space_and_the_orientation_are_applied(name, size, colour):
    picture = decode(bytes.fromhex(FROM_CJXL[name]), name)
    assert (picture.width, picture.height) == size
    assert picture.image.getpixel((2, 2)) == pytest.approx(colour, abs=3)


def test_a_file_that_ends_within_its_profile_is_refused():
    with pytest.raises(UnreadableFile, match="cut short"):
        decode(bytes.fromhex(FROM_CJXL["lossless, with an ICC profile"])[:60], "a.jxl")


def test_of_an_animation_the_first_frame_is_read():
    frames = np.stack([np.asarray(scene()), np.zeros((64, 96, 3), np.uint8)])
    assert difference(decode(jpeg_xl(frames, lossless=True), "a.jxl").image, scene()) == 0
