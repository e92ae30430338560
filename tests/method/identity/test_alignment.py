import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from codir.method.identity import fingerprints
from codir.method.identity.alignment import alignments
from codir.method.identity.resampling import grey
from tests.pictures import textured

MARGIN = st.integers(0, 30)


@settings(max_examples=20)
@given(st.integers(0, 1000), st.tuples(MARGIN, MARGIN, MARGIN, MARGIN), st.integers(0, 3))
def test_a_turned_crop_is_laid_exactly_over_its_original(seed, margins, turns):
    original = np.asarray(textured(seed), np.float32)
    top, left, bottom, right = margins
    crop = np.rot90(original[top : 240 - bottom, left : 320 - right], turns)
    found = next(alignments(crop, original))
    inner, outer = found.overlay(128)
    assert found.is_turned == (turns > 0)
    assert np.abs(inner - outer).mean() < 0.5


@settings(max_examples=20)
@given(st.integers(0, 1000), st.integers(0, 3))
def test_turning_a_descriptor_is_describing_the_turned_picture(seed, turns):
    thumbnail = grey(np.asarray(textured(seed, (fingerprints.SIDE,) * 2), np.float32))
    turned = fingerprints.quarter_turns(fingerprints.describe(thumbnail))[turns]
    assert np.allclose(turned, fingerprints.describe(np.rot90(thumbnail, turns)), atol=1e-4)
