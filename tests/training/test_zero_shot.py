import numpy as np
import torch
from numpy.testing import assert_allclose

from codir_training.networks.frozen import BackboneOutput
from codir_training.networks.structured import Head
from codir_training.recipes.zero_shot import ZeroShot


def photos():
    """Three labels that lie along three axes, and a head that knows them roughly."""
    rng = np.random.default_rng(0)
    truth = rng.random((600, 3)) < 0.3
    summaries = np.pad(truth, ((0, 0), (0, 5))) + rng.normal(5, 0.5, (600, 8))
    return summaries, 2.0 * truth - 1.8 + rng.normal(0, 1.4, truth.shape), truth


def test_names_that_describe_their_labels_correct_the_head():
    summaries, logits, truth = photos()
    prior = ZeroShot.fit(np.eye(8)[:3], summaries, logits, truth)
    helped = logits + summaries @ prior.weight.T + prior.bias
    assert ((helped > 0) != truth).mean() < 0.8 * ((logits > 0) != truth).mean()


def test_names_that_mean_nothing_change_nothing():
    prior = ZeroShot.fit(np.eye(8)[3:6], *photos())
    assert not prior.weight.any() and not prior.bias.any()


def test_the_head_takes_the_layer_in_exactly():
    torch.manual_seed(0)
    head, seen = Head(8, 3, 2), BackboneOutput(torch.randn(4, 5, 8), torch.randn(4, 8))
    weight, bias = torch.randn(3, 8), torch.randn(3)
    with torch.no_grad():
        expected = head(seen).logits + seen.summary @ weight.T + bias
        ZeroShot(weight.numpy(), bias.numpy()).add_to(head)
        assert_allclose(head(seen).logits, expected, atol=1e-5)
