import numpy as np
import torch
from hypothesis import given
from numpy.testing import assert_allclose
from pytest import approx
from scipy.special import expit

from codir_training.networks.structured import HeadOutput
from codir_training.recipes.calibration import fit_logistic
from codir_training.recipes.fisher import Fisher
from tests.method import reference
from tests.method.draws import generators


@given(generators)
def test_the_fisher_loss_and_its_multiplier_follow_algorithm_1(rng):
    fisher, multiplier = Fisher(3, 4, rho=0.3), np.zeros((3, 4))
    for _ in range(3):
        batch = (
            rng.normal(size=(5, 3, 4)),
            rng.integers(2, size=(5, 3)),
            rng.integers(3, size=(5, 4)),
        )
        loss, constraints = reference.fisher_loss(*batch, multiplier, rho=0.3)
        assert fisher(*map(torch.tensor, batch)).sum().item() == approx(loss)
        multiplier = multiplier - 0.3 * constraints


def test_a_batch_without_captions_leaves_the_multiplier_alone():
    fisher = Fisher(3, 4, rho=0.3)
    assert fisher(torch.zeros(0, 3, 4), torch.zeros(0, 3), torch.zeros(0, 4)).isfinite().all()
    assert not fisher.multiplier.any()


@given(generators)
def test_the_structured_critic_is_the_closed_form(rng):
    logits, counts = rng.normal(size=(1, 3)), rng.gamma(2, size=(1, 5))
    critics = HeadOutput(torch.tensor(logits), torch.tensor(counts), None).critics()[0]
    assert_allclose(
        critics, reference.structured_critics(expit(logits[0]), 1 + counts[0]), atol=1e-6
    )


def test_calibration_finds_the_slope_and_biases_and_needs_data_to_move():
    rng = np.random.default_rng(0)
    odds = rng.normal(0, 3, size=(20_000, 2))
    truth = rng.random(odds.shape) < expit(0.6 * odds + [1, -1])
    assert np.hstack(fit_logistic(odds, truth)) == approx([0.6, 1, -1], abs=0.06)
    assert np.hstack(fit_logistic(odds[:2], truth[:2])) == approx([1, 0, 0], abs=0.35)
