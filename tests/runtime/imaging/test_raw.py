from io import BytesIO

import numpy as np
import pytest
import rawpy
from PIL import Image

from codir.errors import TooLarge, UnreadableFile
from codir.runtime.imaging.decoding import decode
from tests.runtime.imaging.files import difference, dng, saved, scene, with_embedded

TURNS = [(1, None), (3, "ROTATE_180"), (6, "ROTATE_90"), (8, "ROTATE_270")]


def as_stored(image, turn):
    return image.transpose(Image.Transpose[turn]) if turn else image


def strongest(image):
    """The brightest channel in the red, the green and the blue quarter."""
    return np.asarray(image.resize((2, 2), Image.Resampling.BOX)).argmax(-1).ravel()[:3].tolist()


@pytest.mark.parametrize(("orientation", "turn"), TURNS)
def test_sensor_data_is_developed_upright_and_in_its_colours(orientation, turn):
    picture = decode(dng(as_stored(scene(), turn), Orientation=orientation), "a.dng")
    assert (picture.width, picture.height) == picture.image.size == (96, 64)
    assert strongest(picture.image) == [0, 1, 2]


@pytest.mark.parametrize(("orientation", "turn"), TURNS)
def test_an_embedded_picture_is_used_where_it_is_large_enough(orientation, turn):
    sensor = dng(as_stored(Image.new("RGB", (1200, 800), "grey"), turn), Orientation=orientation)
    data = with_embedded(sensor, saved(as_stored(scene((600, 400)), turn), "JPEG"))
    picture = decode(data, "a.dng")
    assert (picture.width, picture.height) == (1200, 800)
    assert difference(picture.image, scene((600, 400))) < 3
    with pytest.raises(UnreadableFile, match="cut short"):
        decode(data[:5000] + bytes(len(data) - 5000), "a.dng")


def test_a_thumbnail_is_passed_over():
    data = with_embedded(dng(scene((1200, 800))), saved(Image.new("RGB", (160, 120)), "JPEG"))
    picture = decode(data, "a.dng")
    assert (picture.image.size, strongest(picture.image)) == ((600, 400), [0, 1, 2])


def test_a_sensor_past_the_limit_is_not_developed():
    with pytest.raises(TooLarge, match="CODIR_MAX_PIXELS"):
        decode(dng(scene()), "a.dng", max_pixels=1000)


@pytest.mark.parametrize("orientation", [1, 6])
@pytest.mark.parametrize(
    ("embedded", "size"),
    [((600, 600), (800, 800)), ((640, 360), (1200, 675)), ((604, 400), (1200, 800))],
    ids=["1:1", "16:9", "only margins"],
)
def test_a_picture_that_the_camera_cropped_keeps_its_shape(embedded, size, orientation):
    sensor = dng(Image.new("RGB", (1200, 800), "grey"), Orientation=orientation)
    picture = decode(with_embedded(sensor, saved(scene(embedded), "JPEG")), "a.dng")
    width, height = size[::-1] if orientation == 6 else size
    assert (picture.width, picture.height) == (width, height)
    preview = Image.open(BytesIO(picture.preview()))
    assert preview.width / preview.height == pytest.approx(width / height, 0.01)


def test_a_picture_of_a_kind_that_rawpy_lacks_gives_way_to_a_development(monkeypatch):
    class WithH265(rawpy.RawPy):
        def extract_thumb(self):
            raise NotImplementedError("thumb type: 4")

    monkeypatch.setattr(rawpy, "RawPy", WithH265)
    data = with_embedded(dng(scene((1200, 800))), saved(Image.new("RGB", (600, 400)), "JPEG"))
    assert strongest(decode(data, "a.cr3").image) == [0, 1, 2]


def test_a_broken_picture_gives_way_to_a_development():
    jpeg = saved(Image.new("RGB", (600, 400)), "JPEG")
    data = with_embedded(dng(scene((1200, 800))), jpeg[: len(jpeg) // 2])
    assert strongest(decode(data, "a.dng").image) == [0, 1, 2]
