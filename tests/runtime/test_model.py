import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from codir.errors import InvalidInput, Unavailable
from codir.runtime import session
from codir.runtime.bundle import NETWORK, Bundle
from codir.runtime.cache import network_file
from codir.runtime.model import Model, squash
from tests.pictures import OBJECTS, picture


@pytest.mark.parametrize("method", ["calibrated", "paper"])
def test_a_picture_is_tagged_with_its_objects_and_their_groups(model, method):
    tags = model.tags(model.encode(picture("person", "chair")).factors, method)
    assert {x.label for x in tags if x.present} == {"person", "chair", "furniture"}
    assert [x.score for x in tags] == sorted((x.score for x in tags), reverse=True)


def test_a_threshold_replaces_the_models_own(model):
    factors = model.encode(picture("cat")).factors
    assert all(x.present for x in model.tags(factors, threshold=0))
    assert not any(x.present for x in model.tags(factors, threshold=1))


@pytest.mark.parametrize("seed", range(3))
def test_a_heat_map_peaks_on_its_object(model, seed):
    image = picture("dog", "chair", seed=seed)
    heat = model.encode(image).heatmaps[model.labels.row("dog")]
    row, column = np.unravel_index(heat.argmax(), heat.shape)
    patch = np.array(image).reshape(len(heat), -1, len(heat), image.width // len(heat), 3)
    assert (patch[row, :, column] == OBJECTS["dog"][1]).all(axis=-1).any()


def test_the_rank_can_be_chosen_up_to_the_matrixs_own(model):
    assert model.encode(picture("dog"), rank=2).factors.s.shape == (2,)
    with pytest.raises(InvalidInput, match="rank can be 1 to 9"):
        model.encode(picture("dog"), rank=10)


@given(st.lists(st.sampled_from(["", " ", "-", "_"]), min_size=3, max_size=3), st.booleans())
def test_labels_match_whatever_their_case_and_separators(model, gaps, upper):
    typed = f"{gaps[0]}dining{gaps[1]}table{gaps[2]}"
    assert model.label(typed.upper() if upper else typed) == "dining table"


def test_the_cpu_really_runs_in_int8(model):
    assert (model.card().provider, model.card().precision) == ("CPUExecutionProvider", "int8")
    assert b"MatMulInteger" in network_file(model.bundle, "int8").read_bytes()


@pytest.mark.skipif(bool(shutil.which("nvidia-smi")), reason="this machine has a GPU")
def test_cuda_that_is_asked_for_and_missing_is_an_error(bundle):
    with pytest.raises(Unavailable, match="CUDA cannot be used"):
        Model(Bundle.find(bundle), "cuda")


def test_a_photos_result_does_not_depend_on_its_batch(model):
    half = session.load(network_file(model.bundle, "fp16"), session.CPU)
    batched = session.Batched(half, size=4)
    photos = [squash(picture(x), model.description.image_size) for x in list(OBJECTS) * 3]
    alone = [batched.run(x)["critics"] for x in photos]
    with ThreadPoolExecutor(8) as pool:
        together = [x["critics"] for x in pool.map(batched.run, photos)]
    assert_array_equal(together, alone)
    exact = session.PerCore(session.load(model.bundle.folder / NETWORK, session.CPU))
    assert_allclose(alone[0], exact.run(photos[0])["critics"], atol=0.01)


def test_a_failed_batch_fails_its_callers_and_not_the_next(model):
    batched = session.Batched(session.load(model.bundle.folder / NETWORK, session.CPU), size=2)
    with pytest.raises(Exception, match="invalid dimensions"):
        batched.run(np.zeros((5, 5, 3), np.uint8))
    assert "critics" in batched.run(squash(picture("dog"), model.description.image_size))
