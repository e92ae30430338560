import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pytest import approx

from codir.method.subjects import shared_labels, subject_shares

SCORES = st.floats(0.001, 1)
seeded = settings(max_examples=50, derandomize=True, deadline=None)


@seeded
@given(arrays(float, 5, elements=SCORES), arrays(float, 5, elements=st.floats(-1, 1)))
def test_shares_sum_to_one_and_a_name_that_fits_better_gains(scores, cosines):
    shares = subject_shares(scores, cosines)
    assert shares.sum() == approx(1)
    assert subject_shares(scores, cosines + np.eye(5)[0] / 100)[0] >= shares[0] - 1e-12


@seeded
@given(arrays(float, (3, 4), elements=SCORES), arrays(float, (1, 4), elements=SCORES))
def test_what_all_liked_examples_have_and_no_unliked_counts_most(liked, unliked):
    liked[:, 0], unliked[:, 0] = 1, 0
    weights = shared_labels(liked, unliked, np.ones(4))
    assert weights.argmax() == 0 and weights.min() >= 0 and weights.sum() <= 1 + 1e-9


def test_examples_that_share_no_label_ask_for_next_to_none():
    assert shared_labels(np.eye(3), np.zeros((0, 3)), np.ones(3)).sum() < 0.2
