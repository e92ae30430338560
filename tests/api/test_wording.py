from codir.api.wording import text_hint
from codir.gallery.results import Indexing


def test_only_a_first_run_without_a_text_side_points_to_the_model_that_has_one():
    first, later = Indexing(total=3, added=3), Indexing(total=4, added=1, unchanged=3)
    assert "--model accurate" in text_hint(first, False, ["small", "accurate"])
    assert not text_hint(later, False, ["small", "accurate"])
    assert not text_hint(first, True, ["small", "accurate"])
    assert not text_hint(first, False, ["small"])
