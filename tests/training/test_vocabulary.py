from types import SimpleNamespace

import numpy as np
import pytest

from codir.errors import InvalidInput
from codir.runtime.bundle.files import Bundle
from codir.runtime.bundle.manifest import KnownLabel
from codir.runtime.readout.labels import label_key
from codir_training.options import Options
from codir_training.vocabulary import building
from codir_training.vocabulary.source import read_source
from codir_training.world import World
from tests.backbones import write_siglip


def test_each_word_stands_once_and_leads_up_to_a_root():
    source = read_source()
    words = [word for facet in source.facets.values() for word in facet.words]
    assert len({*map(label_key, words)}) == len(words) > 1000
    assert len(source.texts) == len(words) + sum(x.rivals for x in source.facets.values())
    parents = {x: y for facet in source.facets.values() for x, y in facet.words.items()}
    for word in words:
        for _ in range(4):
            word = word and parents[word]
        assert word is None


def test_the_shipped_model_has_the_vocabulary_as_it_is_written():
    assert Bundle.find("accurate").manifest.vocabulary == read_source().facets


@pytest.mark.parametrize(("exclusive", "parent"), [(False, "Bird"), (True, None)])
def test_it_fits_around_ones_own_labels(tmp_path, exclusive, parent):
    options = Options.of(backbone=str(write_siglip(tmp_path / "siglip")))
    photos = SimpleNamespace(labels=[KnownLabel(name="Bird")], exclusive=exclusive)
    facets, meanings = building.build(options, photos, World())
    words = facets["animal"].words
    assert (words["heron"], words["Bird"]) == (parent, "animal") and "bird" not in words
    np.testing.assert_allclose(np.linalg.norm(meanings, axis=1), 1, atol=0.01)


def test_it_needs_a_text_side():
    with pytest.raises(InvalidInput, match="--backbone siglip2-base"):
        building.check(Options.of("paper", vocabulary=True))
