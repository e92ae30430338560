import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from codir.errors import InvalidInput
from codir.method.factors import compress
from codir.runtime.model import Encoding
from tests.method import reference
from tests.pictures import picture


def factors_of(model, *objects, **how):
    return model.encode(picture(*objects, **how)).factors


def names(tags):
    return {tag.label for tag in tags if tag.present}


def test_the_search_runs_on_the_edited_factors(model):
    before = factors_of(model, "dog", "chair")
    query = model.query(Encoding(before, None), add=["cat"], remove=["dog"])
    old, new = (reference.rebuild(x.u, x.s, x.v) for x in (before, query.factors))

    afresh = compress(new, model.description.rank)
    assert names(model.readout.tags(afresh)) == {"cat", "chair", "animal", "furniture"}
    edited = [model.readout.labels.row(name) for name in ("dog", "cat", "animal")]
    assert_array_equal(np.delete(new, edited, axis=0), np.delete(old, edited, axis=0))
    # Beyond the push along the edit, the query is what the rebuilt matrix would ask for unedited.
    pushed, plain = query.vector, model.query(Encoding(afresh, None)).vector
    others = np.delete(np.arange(len(model.readout.labels.names)), edited)
    ratio = pushed[others].sum() / plain[others].sum()
    assert_allclose(pushed[others], ratio * plain[others], atol=0.01)
    assert pushed[edited[0]] < 0 < plain[edited[1]] < pushed[edited[1]]


def test_a_swap_prefers_the_photo_with_the_new_object_and_the_same_rest(model):
    sets = [("dog", "chair"), ("cat", "person"), ("cat", "chair"), ("bird", "chair")]
    stored = [model.readout.vector(factors_of(model, *objects, seed=3)) for objects in sets]
    query = model.query(
        Encoding(factors_of(model, "dog", "chair"), None), add=["cat"], remove=["dog"]
    )
    assert (np.argmax(stored @ query.vector), query.rescore) == (2, None)


def test_the_papers_method_ranks_again_by_its_own_edit(model):
    photo, others = factors_of(model, "dog", "chair"), [factors_of(model, "cat", "chair")]
    query, paper = (
        model.query(Encoding(photo, None), add=["person"], method="paper"),
        model.readout.paper,
    )
    edited = paper.edit(photo, add=[model.readout.labels.row("person")], remove=[]).matrix()
    expected = reference.paper_similarity(
        edited, others[0].matrix(), paper.templates, paper.thresholds
    )
    assert_allclose(query.rescore(others), [expected], atol=1e-5)
    assert "person" in names(query.edited_labels) - names(query.labels)


def test_context_trades_the_objects_for_the_scene(model):
    same_objects = model.readout.vector(factors_of(model, "dog", scene="snow"))
    same_scene = model.readout.vector(factors_of(model, "chair", scene="night"))
    photo = factors_of(model, "dog", scene="night", seed=1)
    objects_only, scene_only = (
        model.query(Encoding(photo, None), context=x).vector for x in (0, 1)
    )
    assert objects_only @ same_objects > 0.9 > 0.2 > objects_only @ same_scene
    assert scene_only @ same_scene > scene_only @ same_objects


def test_labels_alone_make_a_query(model):
    query = model.query(None, add=["Dining_Table"])
    assert query.labels == []
    assert names(query.edited_labels) == {"dining table", "furniture"}
    table, chair = (model.readout.vector(factors_of(model, x)) for x in ("dining table", "chair"))
    assert query.vector @ table > query.vector @ chair


def test_replacing_a_group_with_its_member_keeps_the_group(model):
    query = model.query(Encoding(factors_of(model, "dog"), None), add=["cat"], remove=["animal"])
    assert names(query.edited_labels) == {"cat", "animal"}


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"add": ["dgo"]}, "no label 'dgo'. The nearest are: dog"),
        ({"method": "best"}, "calibrated or paper"),
    ],
)
def test_what_cannot_be_searched_is_named(model, asked, message):
    with pytest.raises(InvalidInput, match=message):
        model.query(Encoding(factors_of(model, "dog"), None), **asked)


def test_a_score_is_the_objects_and_the_scene_in_the_asked_proportion(model):
    factors = factors_of(model, "dog", "chair")
    objects, half, scene = (
        model.query(Encoding(factors, None), context=share).vector @ model.readout.vector(factors)
        for share in (0, 0.5, 1)
    )
    assert (half, scene) == pytest.approx(((objects + 1) / 2, 1), abs=1e-4)
