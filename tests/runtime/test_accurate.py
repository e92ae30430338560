"""The real `accurate`, on scikit-learn's two sample photos. It downloads the image tower once."""

import pytest
from PIL import Image
from sklearn.datasets import load_sample_image

from codir import Gallery

# INT8 rounds differently on other CPUs, so the scores are pinned loosely.
ANSWERS = {
    "china.jpg": {"boat": 0.95, "vehicle": 0.95, "pagoda": 0.94, "building": 0.94},
    "flower.jpg": {"dahlia": 1.0, "flower": 1.0},
}


def test_it_is_the_default_and_tags_and_swaps_by_its_image_tower_alone(tmp_path):
    with Gallery.open(tmp_path) as gallery:
        assert gallery.card().name == "accurate"
        for name, expected in ANSWERS.items():
            stored = gallery.put(name, Image.fromarray(load_sample_image(name)))
            scores = {x.label: x.score for x in stored.labels}
            assert scores.pop("person", 0) < 0.75  # The tiny figures on the shore lie at the cut.
            assert scores == pytest.approx(expected, abs=0.15)

        assert [image.id for image in gallery.images(must="flower").images] == ["flower.jpg"]
        for word, first in ("flower", "flower.jpg"), ("castle", "china.jpg"):
            assert gallery.search(add=word).hits[0].id == first
        assert gallery.card().text_tower.state == "waiting"
