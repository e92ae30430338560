import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from codir.method import regions
from codir.method.boxes import Box, around_peak, coverage
from codir.method.vectors import unit
from codir.runtime.imaging import orientation

GRID = 12
spans = st.lists(st.integers(0, GRID), min_size=2, max_size=2, unique=True).map(sorted)
cells = st.builds(lambda across, down: (across[0], down[0], across[1], down[1]), spans, spans)


def shares(cells):
    return Box(*(x / GRID for x in cells))


@given(cells, st.integers(1, 8))
def test_a_box_turns_as_the_pixels_in_it_do(cells, turn):
    image = Image.new("L", (GRID, GRID))
    image.paste(255, cells)
    turned = shares(cells).turned(turn)
    assert turned == pytest.approx(shares(orientation.turned(image, turn).getbbox()))
    assert turned.turned_back(turn) == pytest.approx(shares(cells))


@given(cells)
def test_a_box_is_found_again_in_the_patches_that_it_covers(cells):
    covered = coverage(shares(cells), GRID)
    assert covered.sum() == pytest.approx((cells[2] - cells[0]) * (cells[3] - cells[1]))
    found = around_peak(covered)
    assert found == pytest.approx(shares(cells), abs=1.01 / GRID)
    assert found.area >= shares(cells).area - 1e-3


def test_a_box_far_smaller_than_a_patch_has_that_patch():
    covered = coverage(Box(0.51, 0.01, 0.510001, 0.010001), 4)
    assert (covered[0, 2], covered.sum()) == (1, 1)


def test_of_two_things_the_box_goes_round_the_hotter_and_never_between_them():
    heatmap = np.zeros((GRID, GRID))
    heatmap[1:3, 1:3], heatmap[7:11, 7:11] = 1, 0.8
    assert around_peak(heatmap) == pytest.approx(shares((7, 7, 11, 11)), abs=1e-3)
    assert around_peak(regions.heatmap(np.ones((GRID, GRID)))) == (0, 0, 1, 1)


def test_a_box_holds_a_label_that_is_present_and_lies_in_it():
    left, right = (coverage(Box(x, 0, x + 0.25, 0.5), GRID) for x in (0, 0.75))
    here, absent, elsewhere = regions.odds_in_box(
        np.array([0.9, 0.005, 0.9]), np.array([left, left, right]), left
    )
    assert here > 10 and max(absent, elsewhere) < 0.1


def test_an_embedding_moves_toward_the_nearest_word_and_no_other():
    embedding = unit(np.array([0.5, 0.2, 0.8]))
    moved = regions.toward_nearest(embedding, np.eye(2, 3))
    assert moved[0] > embedding[0] + 0.2 and moved[1] < embedding[1]
    assert np.linalg.norm(moved) == pytest.approx(1)
