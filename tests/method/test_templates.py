import numpy as np
from hypothesis import given
from numpy.testing import assert_allclose
from pytest import approx

from codir.method.templates import best_threshold, fit_templates, fit_thresholds
from tests.method import reference
from tests.method.draws import generators


@given(generators)
def test_templates_from_batches_are_the_papers_weighted_means(rng):
    whole = rng.normal(size=(7, 3, 4)), rng.integers(2, size=(7, 3)), rng.integers(3, size=(7, 4))
    batches = [tuple(x[part] for x in whole) for part in (slice(0, 2), slice(2, 7))]
    assert_allclose(fit_templates(batches), reference.means_and_templates(*whole), atol=1e-5)


@given(generators)
def test_no_threshold_has_a_better_f1_than_the_chosen_one(rng):
    scores, truth = rng.integers(6, size=15) / 5, np.append(rng.random(14) < 0.4, True)
    best = max(reference.f1(scores >= cut, truth) for cut in scores)
    assert reference.f1(scores > best_threshold(scores, truth), truth) == approx(best)


def test_one_hard_example_of_a_thin_class_does_not_tag_everything():
    cosines, truth = np.linspace(0.9, -0.9, 200)[:, None], np.zeros((200, 1), bool)
    truth[190] = True
    assert (cosines > best_threshold(cosines[:, 0], truth[:, 0])).sum() == 191
    assert (cosines.astype(np.float32) > fit_thresholds(cosines, truth)).sum() == 2
