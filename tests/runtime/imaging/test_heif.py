import pytest
from PIL import Image

from codir.errors import TooLarge, UnreadableFile
from codir.runtime.imaging import heif
from codir.runtime.imaging.decoding import decode
from tests.pictures import textured
from tests.runtime.imaging.files import difference, display_p3, exif, heic, scene

SIZE = 1024, 768


@pytest.fixture(scope="module")
def photo():
    return heic(textured(0, SIZE), exif=exif(Model="X") + bytes(100))


def test_a_network_gets_the_thumbnail_only_if_that_covers_its_input(photo):
    quick, whole = decode(photo, "a", side=224), decode(photo, "a")
    assert (quick.image.size, quick.is_placeholder, quick.width, quick.height) == (
        (320, 240),
        True,
        *SIZE,
    )
    assert (whole.image.size, whole.is_placeholder) == ((512, 384), False)
    assert decode(photo, "a", side=256) == whole


@pytest.mark.parametrize("side", [None, 224, 256])
def test_of_a_picture_past_the_limit_the_thumbnail_is_read(photo, side):
    picture = decode(photo, "a", max_pixels=500_000, side=side)
    assert (picture.image.size, picture.width, picture.height) == ((320, 240), *SIZE)


def test_the_largest_thumbnail_stands_in_and_must_itself_be_within_the_limit():
    data = heic(scene(SIZE), thumbnails=(160, 512), exif=exif(Orientation=6))
    assert decode(data, "a", max_pixels=500_000).image.size == (384, 512)
    for file, limit in (data, 100_000), (heic(scene(SIZE), thumbnails=()), 500_000):
        with pytest.raises(TooLarge):
            decode(file, "a", max_pixels=limit)


def test_a_small_photo_is_read_itself():
    assert decode(heic(scene((640, 480))), "a", side=224).image.size == (640, 480)


def test_the_thumbnail_is_turned_and_coloured_as_the_picture_is():
    stored = scene(SIZE).transpose(Image.Transpose.ROTATE_90)
    data = heic(stored, exif=exif(Orientation=6), icc_profile=display_p3())
    quick, whole = decode(data, "a", side=224), decode(data, "a")
    assert (quick.width, quick.height) == SIZE
    assert difference(quick.image, whole.image.resize(quick.image.size)) < 2
    assert difference(quick.image, scene(quick.image.size)) > 6


@pytest.mark.parametrize("side", [None, 224])
@pytest.mark.parametrize("lost", ["a tile", "a block inside one", "a block across two"])
def test_a_whole_thumbnail_does_not_cover_up_a_hole(photo, lost, side):
    tile = heif.tiles(photo)[1]
    start, end = {
        "a tile": (tile.start, tile.stop),
        "a block inside one": (tile.start + 100, tile.start + 612),
        "a block across two": (tile.stop - 500, tile.stop + 12),
    }[lost]
    with pytest.raises(UnreadableFile, match="damaged"):
        decode(photo[:start] + bytes(end - start) + photo[end:], "a", side=side)


def test_the_tiles_and_the_thumbnail_are_found(photo):
    tiles = heif.tiles(photo)
    assert len(tiles) == 5
    # Each is one unit of HEVC, after its length.
    assert all(4 + int.from_bytes(photo[x.start : x.start + 4]) == len(x) for x in tiles)
