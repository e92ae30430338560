import pytest

from codir import InvalidInput, NotFound
from codir.gallery.library import bulk
from tests.gallery.shoots import by_name


def test_a_selection_is_changed_even_as_it_stops_matching(gallery, root, monkeypatch):
    monkeypatch.setattr(bulk, "BATCH_SIZE", 2)
    done = gallery.library.update(
        {"folder": "x"}, append={"keywords": "a"}, where="folder:Pictures"
    )
    assert (done.matched, done.changed) == (3, 3)
    assert by_name(gallery)["dog.jpg"].metadata["keywords"] == ["Rex", "a"]
    again = gallery.library.update(append={"keywords": ["a"]}, must="cat")
    assert (again.matched, again.changed) == (2, 0)


def test_ids_and_filters_narrow_each_other(gallery, root):
    ids = [image.id for image in gallery.images().images]
    assert gallery.library.delete(id=ids[:2], must="cat") == 1
    assert [image.id for image in gallery.images().images] == [ids[0], ids[2]]


@pytest.mark.parametrize("chosen", [{}, {"name": " "}, {"where": "albun!=x"}, {"id": "nobody"}])
def test_a_slip_removes_nothing(gallery, root, chosen):
    with pytest.raises((InvalidInput, NotFound)):
        gallery.library.delete(**chosen)
    assert gallery.images().total == 3
