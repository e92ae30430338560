import os
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms
from PIL.ExifTags import Base

from codir.errors import TooLarge, UnreadableFile
from codir.runtime.imaging.decoding import decode
from codir.runtime.imaging.picture import Picture
from codir.runtime.imaging.walk import photos
from tests.runtime.imaging.files import difference, exif, saved, scene

REAL_FILES = Path(os.environ.get("CODIR_TEST_DATA", ""), "formats")


@pytest.mark.parametrize(
    ("kind", "mode", "options"),
    [
        *[(kind, "RGB", {}) for kind in ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP"]],
        ("GIF", "RGB", {}),
        ("JXL", "RGB", {}),
        ("JXL", "RGBA", {"use_container": True}),
        ("JPEG", "RGB", {"progressive": True}),
        ("JPEG", "CMYK", {}),
        ("MPO", "RGB", {"save_all": True, "append_images": [Image.new("RGB", (96, 64))]}),
    ],
)
def test_ordinary_formats_are_read_by_content(kind, mode, options):
    picture = decode(saved(scene().convert(mode), kind, **options), "misnamed.txt")
    assert (picture.image.mode, picture.width, picture.height) == ("RGB", 96, 64)
    assert difference(picture.image, scene()) < 6


@pytest.mark.parametrize("kind", ["EPS", "PPM", "ICO", "TGA", "JPEG2000"])
def test_other_decoders_are_off(kind):
    with pytest.raises(UnreadableFile, match="supported kind"):
        decode(saved(scene(), kind), "photo.jpg")


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF"])
@pytest.mark.parametrize(
    ("orientation", "as_stored"),
    [
        (2, "FLIP_LEFT_RIGHT"),
        (3, "ROTATE_180"),
        (4, "FLIP_TOP_BOTTOM"),
        (5, "TRANSPOSE"),
        (6, "ROTATE_90"),
        (7, "TRANSVERSE"),
        (8, "ROTATE_270"),
    ],
)
def test_photos_are_turned_upright_once(kind, orientation, as_stored):
    stored = scene().transpose(Image.Transpose[as_stored])
    picture = decode(saved(stored, kind, exif=exif(Orientation=orientation)), "turned")
    assert (picture.width, picture.height) == (96, 64)
    assert difference(picture.image, scene()) < 6


@pytest.mark.parametrize(
    ("kind", "dtype", "white"),
    [
        ("PNG", "<u2", 65535),
        ("TIFF", ">u2", 65535),
        ("TIFF", "<u2", 4095),
        ("TIFF", "<i4", 65535),
        ("TIFF", "<f4", 1),
        ("TIFF", "<f4", 255),
    ],
)
def test_deep_pixels_are_scaled_to_eight_bits(kind, dtype, white):
    grey = np.asarray(scene().convert("L"))
    deep = Image.fromarray((grey / 255 * white).astype(dtype))
    assert difference(decode(saved(deep, kind), "scan").image.convert("L"), grey) < 1


def test_a_float_image_with_holes_keeps_its_other_pixels():
    values = np.array([[0.2, np.nan, np.inf, 0.8]], np.float32)
    picture = decode(saved(Image.fromarray(values), "TIFF"), "depth.tif")
    assert np.asarray(picture.image)[0, :, 0].tolist() == [51, 0, 255, 204]


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "GIF"])
@pytest.mark.parametrize("hidden", ["black", "red"])
def test_transparency_is_laid_on_white(kind, hidden):
    cutout, expected = Image.new("RGBA", (96, 64), hidden), Image.new("RGB", (96, 64), "white")
    cutout.putalpha(0)
    for canvas in cutout, expected:
        canvas.paste(scene((40, 40)), (10, 10))
    assert difference(decode(saved(cutout, kind), "cutout").image, expected) == 0


def test_a_colour_profile_is_converted_to_srgb():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    red_is_blue = srgb.replace(b"rXYZ", b"????").replace(b"bXYZ", b"rXYZ").replace(b"????", b"bXYZ")
    stored = Image.merge("RGB", scene().split()[::-1])
    picture = decode(saved(stored, "PNG", icc_profile=red_is_blue), "wide.png")
    assert difference(picture.image, scene()) < 1


def test_a_damaged_profile_or_exif_block_does_not_cost_the_photo():
    data = saved(scene(), "PNG", icc_profile=b"nonsense", exif=b"Exif\0\0nonsense")
    assert difference(decode(data, "edited.png").image, scene()) == 0


@pytest.mark.parametrize("kind", ["GIF", "PNG", "WEBP", "TIFF"])
def test_blank_first_frames_are_passed_over(kind):
    first, second = (Image.new("RGB", (96, 64), colour) for colour in ("black", "white"))
    data = saved(first, kind, save_all=True, append_images=[second, scene(), first])
    assert difference(decode(data, "fade").image, scene()) < 6


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
@pytest.mark.parametrize(
    ("size", "reduced"),
    [
        ((1, 1), (1, 1)),
        ((640, 480), (640, 480)),
        ((2400, 1600), (600, 400)),
        ((20000, 320), (5000, 320)),
        ((64, 30000), (64, 4286)),
    ],
)
def test_large_images_are_reduced_but_keep_enough_for_network_and_preview(kind, size, reduced):
    picture = decode(saved(scene(size), kind), "big")
    assert (picture.width, picture.height) == size
    assert picture.image.size == reduced
    assert difference(picture.image, scene(reduced)) < 3
    preview = Image.open(BytesIO(picture.preview()))
    assert preview.size == pytest.approx(np.multiply(size, min(1, 512 / max(size))), abs=1)


@pytest.mark.filterwarnings("error")
def test_a_hundred_megapixels_are_read_by_several_threads_at_once():
    data = saved(Image.new("1", (10_000, 10_000), 1), "PNG")
    with ThreadPoolExecutor(2) as pool:
        pictures = list(pool.map(decode, [data] * 2, "ab"))
    assert [(p.width, p.image.width) for p in pictures] == [(10_000, 527)] * 2


def test_too_many_pixels_are_refused_from_the_header_alone():
    header = saved(scene((300, 300)), "BMP")[:100]
    with pytest.raises(TooLarge, match=r"huge\.bmp.*limit of 80,000 pixels.*CODIR_MAX_PIXELS"):
        decode(header, "huge.bmp", max_pixels=80_000)
    with pytest.raises(TooLarge, match="120,000,000"):
        decode(header[:18] + (30_000).to_bytes(4, "little") * 2 + header[26:], "huge.bmp")


def test_a_jpeg_that_is_reduced_as_it_is_read_may_have_twice_the_pixels():
    big = scene((4096, 3072)).convert("L")
    limit = 4096 * 3072 // 2
    assert decode(saved(big, "JPEG"), "phone.jpg", limit).width == 4096
    for data, most in (
        (saved(big, "JPEG"), limit - 1),
        (saved(big, "JPEG", progressive=True), limit),
    ):
        with pytest.raises(TooLarge):
            decode(data, "phone.jpg", most)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"<html>Not found</html>", "not an image"),
        (b"\0\0\0\x18ftypmp42\0\0\0\0mp42isom", "video"),
        (b"\0\0\0\x14ftypqt  \0\0\0\0qt  ", "video"),
        (saved(scene(), "TIFF", tiffinfo={Base.NewSubfileType: 1}), "RAW of an unknown kind"),
    ],
    ids=["empty", "html", "mp4", "mov", "raw"],
)
def test_errors_name_the_file_and_the_cause(data, cause):
    with pytest.raises(UnreadableFile, match=f"été 1.jpg.*{cause}"):
        decode(data, "été 1.jpg")


@pytest.mark.filterwarnings("ignore")
@given(st.sampled_from(["JPEG", "PNG", "GIF", "TIFF", "BMP", "WEBP", "JXL"]), st.data())
def test_a_changed_byte_gives_a_picture_or_one_of_our_errors(kind, choices):
    data = bytearray(saved(scene((16, 16)), kind))
    data[choices.draw(st.integers(0, len(data) - 1))] = choices.draw(st.integers(0, 255))
    try:
        assert decode(bytes(data), "flipped", max_pixels=10_000).preview()[:2] == b"\xff\xd8"
    except (UnreadableFile, TooLarge) as error:
        assert "flipped" in str(error)


def test_the_preview_is_upright_and_carries_no_metadata():
    tags = exif(Orientation=6, Make="Secret")
    data = saved(scene((1200, 900)), "JPEG", exif=tags, comment="Secret", xmp=b"Secret")
    preview = decode(data, "photo.jpg").preview()
    assert b"Secret" not in preview
    assert Image.open(BytesIO(preview)).size == (384, 512)


def test_a_pillow_image_gives_the_same_picture_as_its_file_and_is_left_alone():
    data = saved(scene(), "JPEG", exif=exif(Orientation=6, Model="X100"))
    image = Image.open(BytesIO(data))
    assert Picture.from_image(image) == decode(data, "photo.jpg")
    assert (image.size, image.getexif()[Base.Orientation]) == ((96, 64), 6)


@pytest.mark.skipif("CODIR_TEST_DATA" not in os.environ, reason="needs CODIR_TEST_DATA")
def test_real_files_are_read_and_a_tiled_heic_cut_short_is_not():
    pictures = {path.name: decode(path.read_bytes(), path.name) for path in photos(REAL_FILES)}
    assert len(pictures) == 66
    for twins, first in ("hopper", "hopper.png"), ("Landscape", "Landscape_1.jpg"):
        for name in [name for name in pictures if name.startswith(twins)]:
            assert difference(pictures[name].image, pictures[first].image) < 8, name
    assert (pictures["arrow.heic"].width, pictures["arrow.heic"].height) == (3024, 4032)
    with pytest.raises(UnreadableFile, match="cut short"):
        decode((REAL_FILES / "heif/pug.heic").read_bytes()[:900_000], "pug.heic")


@pytest.mark.parametrize(
    ("size", "read", "preview"),
    [((4032, 3024), (504, 378), (504, 378)), ((3968, 2976), (992, 744), (512, 384))],
)
def test_a_phones_jpeg_is_read_at_an_eighth_if_that_makes_a_preview(size, read, preview):
    picture = decode(saved(scene(size), "JPEG"), "phone.jpg")
    assert (picture.image.size, picture.is_placeholder) == (read, False)
    assert Image.open(BytesIO(picture.preview())).size == preview
