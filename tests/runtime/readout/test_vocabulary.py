"""Every entry has an axis of its own, so a photo is written as its cosines."""

from types import SimpleNamespace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from codir.runtime.bundle.manifest import Facet, KnownLabel
from codir.runtime.readout.vocabulary import WORD_EMBEDDINGS, Vocabulary

LABELS = {"animal": None, "bird": "animal", "sheep": "animal", "boat": None, "person": None}
ANIMALS = {"bird": "animal", "sheep": "animal", "heron": "bird", "ibis": "bird", "otter": "animal"}
FACETS = {
    "animal": Facet(floor=0.11, reach=0.01, tie=0.003, overrules=(1, 0.3), rivals=1, words=ANIMALS),
    "vehicle": Facet(floor=0.11, reach=0.01, tie=0.003, rivals=0, words={"boat": None}),
    "place": Facet(floor=0.11, reach=0.04, tie=0.003, rivals=0, words={"lake": None, "sea": None}),
}
AXES = [*ANIMALS, "rival", "boat", "lake", "sea", "boat_look", "rest"]


def axis(name):
    return np.array([x == name for x in AXES], np.float32)


VOCABULARY = Vocabulary(
    SimpleNamespace(
        backbone=SimpleNamespace(name="another"),
        vocabulary=FACETS,
        labels=[KnownLabel(name=x, parent=y) for x, y in LABELS.items()],
    ),
    {
        WORD_EMBEDDINGS: np.eye(len(AXES))[:-2],
        "embedding_centre": np.zeros(len(AXES)),
        "label_looks": np.array([axis(f"{x}_look") for x in LABELS]),
    },
)


def labels(own=(), **cosines):
    photo = sum(cosine * axis(name) for name, cosine in cosines.items())
    photo += np.sqrt(1 - photo @ photo) * axis("rest")
    return set(VOCABULARY.amended(dict(own), photo))


def test_a_heron_on_a_lake_gets_those_two_and_their_parents():
    assert labels(heron=0.15, ibis=0.14, lake=0.125, sea=0.118) == {
        "heron",
        "bird",
        "animal",
        "lake",
    }


def test_a_word_must_fit_well_and_beat_the_rivals_and_the_models_labels():
    assert labels(heron=0.09) == labels(heron=0.13, rival=0.14) == set()
    assert labels(otter=0.13, sheep=0.14) == labels(otter=0.12, boat=0.15) == set()


def test_a_photo_in_which_the_model_sees_nothing_needs_less():
    assert labels(lake=0.105) == {"lake"}
    assert labels({"person": 1}, lake=0.105) == {"person"}


def test_a_photo_that_lies_near_every_word_gets_none():
    assert labels(**dict.fromkeys(AXES[:-2], 0.1) | {"otter": 0.13, "lake": 0.13}) == set()


def test_a_facet_gives_two_words_at_most():
    assert labels(heron=0.2, ibis=0.199, otter=0.198) == {"heron", "ibis", "bird", "animal"}


def test_a_sure_word_drops_a_near_miss():
    sheep = {"sheep": 0.99, "animal": 0.99}
    assert labels(sheep, ibis=0.15, sheep=0.06) == {"ibis", "bird", "animal"}
    assert "sheep" in labels(sheep, ibis=0.15, sheep=0.13)
    assert "sheep" in labels(sheep, ibis=0.115, sheep=0.06)


def test_another_object_stays_if_the_photo_looks_like_it_or_the_model_is_certain():
    assert "boat" not in labels({"boat": 0.9}, otter=0.15)
    assert "boat" in labels({"boat": 0.9}, otter=0.15, boat_look=0.5)
    assert "person" not in labels({"person": 0.7}, otter=0.15)
    assert "person" in labels({"person": 0.95}, otter=0.15)


@given(st.lists(st.floats(0, 0.2), min_size=10, max_size=10), st.sets(st.sampled_from([*LABELS])))
def test_every_label_comes_with_its_parents(cosines, own):
    own |= {LABELS[x] for x in own} - {None}
    found = labels(dict.fromkeys(own, 0.8), **dict(zip(AXES, cosines, strict=False)))
    assert found >= {parent for x in found for parent in VOCABULARY.ancestors(x)}
