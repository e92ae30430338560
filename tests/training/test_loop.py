import numpy as np
import pytest
import torch

from codir_training import loop
from codir_training.data import read_photos
from codir_training.features import Features
from codir_training.networks.backbones import frozen_backbone
from codir_training.options import Options
from codir_training.recipes.head import FeatureExamples, fit_head
from codir_training.task import Task, given_context
from codir_training.world import World
from tests.pictures import picture, write_coco


@pytest.fixture
def setting(tmp_path, backbone):
    options = Options.of(backbone=str(backbone), environments=4, batch_size=4)
    photos, network = read_photos(write_coco(tmp_path, 30)), frozen_backbone(str(backbone))
    features = Features.of(network, copies=2)
    features.extract(network, photos.photos, World())
    return Task.of(photos, given_context(photos, options), options), features, options, network


def test_an_interrupted_fit_ends_exactly_where_a_whole_one_does(setting, tmp_path, monkeypatch):
    task, features, options, _ = setting
    monkeypatch.setattr(loop, "_SAVE_SECONDS", 0)
    calls = []

    class Interrupted(FeatureExamples):
        def __call__(self, i, seed):
            calls.append(i)
            if len(calls) == 300:
                raise KeyboardInterrupt
            return super().__call__(i, seed)

    def fit(examples, name, **changes):
        changed = options.model_copy(update=changes)
        head, _ = fit_head(examples(task, features), task.fitted, changed, World(), tmp_path / name)
        return torch.nn.utils.parameters_to_vector(head.parameters())

    with pytest.raises(KeyboardInterrupt):
        fit(Interrupted, "broken")
    resumed = fit(Interrupted, "broken")
    assert len(calls) < 410  # 100 steps of 4 photos, and hardly any twice.
    monkeypatch.undo()
    assert torch.equal(resumed, fit(FeatureExamples, "whole"))
    assert not torch.equal(resumed, fit(FeatureExamples, "reseeded", seed=1))


def test_only_a_changed_photo_is_looked_at_again(setting):
    task, features, _, network = setting
    photos = task.photos.photos
    before = features.read(photos[0])["summary"]
    picture("dog", "cat", "bird", seed=77).save(photos[0].path)
    assert [features.has(x) for x in photos] == [False] + [True] * 29
    looked_at = []
    network.register_forward_pre_hook(lambda _, inputs: looked_at.append(len(inputs[0])))
    features.extract(network, photos, World())
    assert sum(looked_at) == 2
    assert not np.array_equal(features.read(photos[0])["summary"], before)
