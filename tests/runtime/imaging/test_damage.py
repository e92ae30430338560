import struct
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, PngImagePlugin

from codir.errors import UnreadableFile
from codir.runtime.imaging.decoding import decode
from tests.runtime.imaging.files import difference, dng, exif, grain, saved, scene, xmp

KINDS = ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "JXL", "GIF", "TIFF", "BMP"]
JPEGS = {
    "plain": saved(grain(), "JPEG"),
    "progressive": saved(grain(), "JPEG", progressive=True),
    "restarts": saved(grain(), "JPEG", restart_marker_rows=1, quality=100),
    "grey": saved(grain().convert("L"), "JPEG", optimize=True),
}
WHOLE = {
    **JPEGS,
    **{kind: saved(grain(), kind) for kind in KINDS},
    "lossless WebP": saved(grain(), "WEBP", lossless=True),
    "boxed JXL": saved(grain(), "JXL", use_container=True),
    "LZW": saved(grain(), "TIFF", compression="tiff_lzw"),
    "DNG": dng(grain()),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", WHOLE)
@pytest.mark.parametrize("share", [0.1, 0.34, 0.62, 0.93])
@pytest.mark.parametrize("filled", [False, True], ids=["cut", "zeros"])
def test_a_file_that_is_not_all_there_is_an_error(kind, share, filled):
    data = WHOLE[kind]
    part = data[: int(share * len(data))].ljust(filled * len(data), b"\0")
    with pytest.raises(UnreadableFile, match=r"half\.img.*cut short"):
        decode(part, "half.img")


@given(st.sampled_from(list(JPEGS.values())), st.floats(0, 0.97))
def test_a_jpeg_is_refused_wherever_it_is_cut(data, share):
    with pytest.raises(UnreadableFile):
        decode(data[: int(share * len(data))], "cut.jpg")


def test_a_progressive_jpeg_cut_between_two_scans_is_refused():
    data = JPEGS["progressive"]
    with pytest.raises(UnreadableFile, match="cut short"):
        decode(data[: data.rindex(b"\xff\xc4")], "cut.jpg")


@pytest.mark.parametrize("kind", WHOLE)
def test_padding_after_a_whole_file_changes_nothing(kind):
    assert decode(WHOLE[kind] + bytes(512), "padded") == decode(WHOLE[kind], "whole")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("shape", ["letterbox", "object", "night"])
def test_black_is_not_taken_for_missing_data(kind, shape):
    image = Image.new("RGB", (400, 300))
    if shape != "night":
        image.paste(grain((400 if shape == "letterbox" else 150, 60)), (0, 120))
    assert decode(saved(image, kind), "dark").width == 400


@pytest.mark.parametrize("kind", ["HEIF", "AVIF", "WEBP"])
def test_a_file_may_end_with_a_padded_exif_block(kind):
    assert decode(saved(scene(), kind, exif=exif(Model="X") + bytes(5000)), "padded").width == 96


@pytest.mark.parametrize(
    ("kind", "marker"), [*((kind, 2) for kind in JPEGS), ("PNG", 12), ("GIF", 1)]
)
def test_a_file_without_its_end_marker_gives_the_same_picture(kind, marker):
    assert decode(WHOLE[kind][:-marker], "sloppy") == decode(WHOLE[kind], "whole")


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "JXL"])
def test_megabytes_of_metadata_are_no_obstacle(kind):
    heavy = xmp(elements="<photoshop:History>" + "edit " * 1_000_000 + "</photoshop:History>")
    if kind == "JPEG":
        data = saved(scene(), kind)
        data = data[:2] + (b"\xff\xe1\xea\x62" + heavy[:60_000]) * 80 + data[2:]
    elif kind == "PNG":
        text = PngImagePlugin.PngInfo()
        text.add_itxt("XML:com.adobe.xmp", heavy.decode(), zip=True)
        data = saved(scene(), kind, pnginfo=text)
    else:
        data = saved(scene(), kind, xmp=heavy)
    assert difference(decode(data, "heavy").image, scene()) < 6


def test_broken_extras_do_not_cost_the_picture_or_its_orientation():
    turned = scene().transpose(Image.Transpose.ROTATE_90)
    png, jpeg = (saved(turned, kind, exif=exif(Orientation=6)) for kind in ("PNG", "JPEG"))
    chunk = struct.pack(">I", 4) + b"gAMA" + bytes(4) + struct.pack(">I", zlib.crc32(b"other"))
    segment = b"\xff\xe2\x00\x0eICC_PROFILE\0"
    for data in png[:33] + chunk + png[33:], jpeg[:2] + segment + jpeg[2:]:
        assert difference(decode(data, "sloppy").image, scene()) < 6
