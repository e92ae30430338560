import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from codir.method.taught import LIKELY_POSITIVE, LIKELY_POSITIVE_WITH_TEXT, fit, logits
from codir.method.vectors import unit

SIZE = 48
NONE = np.zeros((0, SIZE))


def around(rng, centre, count, spread=0.08):
    return unit(centre + spread * rng.normal(size=(count, SIZE)))


@given(st.integers(0, 1000), st.sampled_from([0.02, 0.5]), st.booleans())
def test_five_marks_find_their_kind_however_much_of_the_library_it_is(seed, share, text):
    rng = np.random.default_rng(seed)
    centre = unit(rng.normal(size=SIZE))
    kind, others = around(rng, centre, int(400 * share)), around(rng, 0, int(400 * (1 - share)))
    margin = LIKELY_POSITIVE_WITH_TEXT if text else LIKELY_POSITIVE
    classifier = fit(around(rng, centre, 5), NONE, np.vstack([kind, others]), margin=margin)
    assert (logits(around(rng, centre, 100), classifier) > 0).mean() > 0.9
    assert (logits(others, classifier) > 0).mean() < 0.03


@given(st.integers(0, 1000))
def test_no_marks_teach_a_close_neighbour_apart(seed):
    rng = np.random.default_rng(seed)
    centre, aside = unit(rng.normal(size=(2, SIZE)))
    yes, near = around(rng, centre, 5, 0.03), around(rng, centre + 0.8 * aside, 40, 0.03)
    others = around(rng, 0, 200)
    before, after = (fit(yes, no, others) for no in (NONE, near[:10]))
    assert (logits(near[10:], before) > 0).mean() > 0.5 > (logits(near[10:], after) > 0).mean()
    assert (logits(yes, after) > 0).all()
