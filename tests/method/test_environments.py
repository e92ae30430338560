from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from codir.method.environments import environment_mask, sample_environments
from tests.method import reference
from tests.method.draws import generators


@given(n_l=st.integers(1, 9), most=st.integers(1, 12), seed=st.integers(0, 99))
def test_environments_come_in_every_size_from_one_to_r_and_no_other(n_l, most, seed):
    members = sample_environments(n_l, 300, most, seed)
    assert set(members.sum(axis=0)) == set(range(1, min(most, n_l) + 1))


def test_the_seed_fixes_the_environments():
    assert_array_equal(sample_environments(20, 9, 5, 1), sample_environments(20, 9, 5, 1))
    assert (sample_environments(20, 9, 5, 1) != sample_environments(20, 9, 5, 2)).any()


@given(generators)
def test_the_mask_counts_an_images_labels_in_each_environment(rng):
    context, members = rng.random((5, 8)) < 0.5, sample_environments(8, 6, 4, rng.integers(99))
    expected = reference.environment_mask(context.astype(int), members)
    assert_array_equal(environment_mask(context, members), expected)
