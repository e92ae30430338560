import numpy as np
from hypothesis import given
from pytest import approx

from codir.method.embeddings import centred, explained, fit_label_directions
from codir.method.vectors import unit
from tests.method.draws import generators


@given(generators)
def test_what_all_photos_share_is_no_part_of_a_look(rng):
    own, shared = rng.normal(size=(5, 8)), rng.normal(size=8)
    assert centred(own + shared, shared) == approx(unit(own), abs=1e-5)


@given(generators)
def test_labels_explain_a_look_that_is_made_of_them_and_no_other(rng):
    *parts, stranger = np.linalg.qr(rng.normal(size=(9, 4))).Q.T
    scores = rng.integers(2, size=(300, 3)).astype(float)
    found = fit_label_directions(scores, scores @ parts)
    assert found == approx(np.array(parts), abs=0.02)
    sure = np.array([1.0, 0, 0])
    fitting, doubtful = (explained(parts[0], x, x @ found) for x in (sure, sure / 2))
    assert fitting > doubtful > 0.9 > 0.3 > explained(stranger, sure, sure @ found)
