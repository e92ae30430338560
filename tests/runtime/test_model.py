import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from codir.errors import InvalidInput
from codir.method.factors import Factors
from codir.runtime.bundle.files import Bundle
from codir.runtime.engines.onnx_cpu import OnnxCpu
from codir.runtime.model import Model
from tests.pictures import OBJECTS, picture


@pytest.mark.parametrize("method", ["calibrated", "paper"])
def test_a_picture_is_tagged_with_its_objects_and_their_groups(model, method):
    tags = model.readout.tags(model.encode(picture("person", "chair")).factors, method)
    assert {x.label for x in tags if x.present} == {"person", "chair", "furniture"}
    assert [x.score for x in tags] == sorted((x.score for x in tags), reverse=True)


def test_a_threshold_replaces_the_models_own(model):
    factors = model.encode(picture("cat")).factors
    assert all(x.present for x in model.readout.tags(factors, threshold=0))
    assert not any(x.present for x in model.readout.tags(factors, threshold=1))


@pytest.mark.parametrize("seed", range(3))
def test_a_heat_map_peaks_on_its_object(model, seed):
    image = picture("dog", "chair", seed=seed)
    heat = model.encode(image, extras=["heatmaps"]).extras["heatmaps"][
        model.readout.labels.row("dog")
    ]
    row, column = np.unravel_index(heat.argmax(), heat.shape)
    patch = np.array(image).reshape(len(heat), -1, len(heat), image.width // len(heat), 3)
    assert (patch[row, :, column] == OBJECTS["dog"][1]).all(axis=-1).any()


def test_other_outputs_come_only_when_they_are_asked_for_and_the_network_has_them(model):
    assert model.encode(picture("dog")).extras == {}
    assert [*model.encode(picture("dog"), extras=["heatmaps", "depth"]).extras] == ["heatmaps"]


def test_the_rank_can_be_chosen_up_to_the_matrixs_own(model):
    assert model.encode(picture("dog"), rank=2).factors.s.shape == (2,)
    with pytest.raises(InvalidInput, match="rank can be 1 to 9"):
        model.encode(picture("dog"), rank=10)


@given(st.lists(st.sampled_from(["", " ", "-", "_"]), min_size=3, max_size=3), st.booleans())
def test_labels_match_whatever_their_case_and_separators(model, gaps, upper):
    typed = f"{gaps[0]}dining{gaps[1]}table{gaps[2]}"
    assert model.readout.label(typed.upper() if upper else typed) == "dining table"


def test_the_networks_first_call_is_made_before_the_model_is_shared(bundle, monkeypatch):
    callers, run = [], OnnxCpu.run

    def watched(engine, *arguments):
        callers.append(threading.current_thread())
        return run(engine, *arguments)

    monkeypatch.setattr(OnnxCpu, "run", watched)
    Model(Bundle.find(bundle))
    assert callers == [threading.current_thread()]


@pytest.mark.parametrize("kind", ["bundle", "look_bundle", "text_bundle"])
def test_a_batch_is_read_out_exactly_as_each_of_its_photos_alone(kind, request):
    model = Model(Bundle.find(request.getfixturevalue(kind)))
    readout, photos = model.readout, [model.encode(picture(x, "chair")) for x in OBJECTS]
    for photo, labels, vector in zip(photos, *readout.read_out(photos), strict=True):
        assert labels == readout.labels_of(readout.scores(photo.factors), photo.embedding)
        assert vector.tolist() == readout.vector(photo.factors, photo.embedding).tolist()
    together = readout.scores(Factors.stack([x.factors for x in photos]), "paper")
    assert together.tolist() == [readout.scores(x.factors, "paper").tolist() for x in photos]
