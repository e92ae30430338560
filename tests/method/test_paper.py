from hypothesis import given
from numpy.testing import assert_allclose

from codir.method.factors import compress
from codir.method.paper import Paper
from tests.method import reference
from tests.method.draws import generators


def drawn(rng):
    """A method over 6 classes, and an image with a further row that is no class."""
    paper = Paper(rng.normal(size=(6, 9)), rng.uniform(0, 0.5, 6))
    return paper, compress(rng.normal(size=(7, 9)), 4)


@given(generators)
def test_a_label_is_present_when_its_cosine_passes_its_threshold(rng):
    paper, factors = drawn(rng)
    rows = zip(factors.matrix(), paper.templates, paper.thresholds, strict=False)
    expected = [reference.cosine(row, template) > t for row, template, t in rows]
    assert list(paper.scores(factors) > paper.cut) == expected


@given(generators)
def test_the_edit_is_section_3_0_5s(rng):
    paper, factors = drawn(rng)
    expected = reference.paper_edit(factors, paper.templates, paper.thresholds, add=1, remove=4)
    assert_allclose(paper.edit(factors, add=[1], remove=[4]).matrix(), expected, atol=1e-4)


@given(generators)
def test_ranking_is_the_mean_cosine_over_the_relevant_rows(rng):
    paper, query = drawn(rng)
    others = [drawn(rng)[1] for _ in range(3)]
    expected = [
        reference.paper_similarity(query.matrix(), x.matrix(), paper.templates, paper.thresholds)
        for x in others
    ]
    assert_allclose(paper.similarities(query, others), expected, atol=1e-5)
