import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ImageDraw

from codir.method.identity.copies import are_copies
from tests.pictures import textured

MARGIN = st.floats(0, 0.08)


def values(image):
    return np.asarray(image, np.float32)


@settings(max_examples=15)
@given(st.integers(0, 1000), st.tuples(MARGIN, MARGIN, MARGIN, MARGIN), st.floats(0.4, 1.5))
def test_a_resized_crop_is_a_copy_either_way_round(seed, margins, scale):
    original = textured(seed)
    box = (np.array(margins) * [1, 1, -1, -1] + [0, 0, 1, 1]) * (original.size * 2)
    size = (scale * (box[2:] - box[:2])).round().astype(int).tolist()
    one, other = values(original), values(original.resize(size, box=tuple(box)))
    assert are_copies(one, other) and are_copies(other, one)


@settings(max_examples=15)
@given(st.integers(0, 1000), st.integers(0, 280), st.integers(0, 200))
def test_the_same_scene_with_something_else_in_it_is_no_copy(seed, x, y):
    changed = textured(seed)
    ImageDraw.Draw(changed).ellipse((x, y, x + 36, y + 36), "white", "black", 6)
    assert not are_copies(values(textured(seed)), values(changed))


def test_a_small_detail_a_squeezed_picture_and_a_dot_are_no_copies():
    original = textured(0)
    for other in original.crop((0, 0, 160, 120)), original.resize((240, 240)), textured(1, (1, 1)):
        assert not are_copies(values(original), values(other))
