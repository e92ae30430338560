"""With `accurate`'s own words. A photo is written as the margins that some of them have."""

import numpy as np
import pytest

from codir.runtime.bundle.files import Bundle
from codir.runtime.readout import backdrops
from codir.runtime.readout.vocabulary import WORD_EMBEDDINGS, Vocabulary


@pytest.fixture(scope="module")
def words():
    bundle = Bundle.find("accurate")
    vocabulary = Vocabulary(bundle.manifest, bundle.arrays)
    embeddings = bundle.arrays[WORD_EMBEDDINGS].astype(float)
    embeddings -= embeddings.mean(axis=0)
    entries = [
        x for f in bundle.manifest.vocabulary.values() for x in [*f.words, *f.rivals * [None]]
    ]

    def words(**given):
        margins = dict.fromkeys(backdrops.WORDS, 0) | given
        directions = embeddings[[entries.index(x) for x in margins]]
        photo = np.linalg.lstsq(directions, [*margins.values()])[0]
        return vocabulary.amended({"horse": 0.9}, photo)

    return words


def test_a_setting_far_behind_the_subject_is_named_with_its_parent(words):
    assert words(horse=0.14, beach=0.075).keys() >= {"horse", "beach", "sea"}
    assert "beach" not in words(horse=0.14, beach=0.05)
    assert words(horse=0.14, beach=0.09)["beach"] > words(horse=0.14, beach=0.075)["beach"]


def test_allies_speak_for_a_setting_and_a_stronger_rival_against_it(words):
    assert "street" not in words(horse=0.14, street=0.06)
    assert "street" in words(horse=0.14, street=0.06, road=0.07)
    assert {"beach", "lake"} & words(horse=0.14, beach=0.07, lake=0.08).keys() == {"lake"}
