import pytest

from codir import Gallery, InvalidInput
from codir.gallery.backup import backup, restore
from codir.gallery.moving.reindex import reindex
from codir.settings import Settings
from tests.pictures import encoded


def shown(image):
    return {x.label for x in image.labels}


def having(gallery, label):
    return {image.id for image in gallery.images(must=label).images}


def test_a_mark_overrules_the_model_everywhere_until_it_is_taken_back(library):
    record = library.mark("dog-snow", {"Dog": False, "cat": True})
    assert (shown(record), record.marks) == ({"cat", "animal"}, {"dog": False, "cat": True})
    assert shown(library.classify(id="dog-snow")) == {"cat", "animal"}
    assert shown(library.search(id="dog-snow").query) == {"cat", "animal"}
    assert (library.label("dog").count, library.label("dog").no) == (2, 1)
    assert "dog-snow" in having(library, "cat") - having(library, "dog")
    swap = library.search(id="dog-night", replace={"dog": "cat"})
    assert "dog-snow" in {hit.id for hit in swap.hits}

    record = library.mark("dog-snow", {"dog": None, "cat": None})
    assert (shown(record), record.marks) == ({"dog", "animal"}, {})
    assert (library.label("dog").count, library.label("cat").count) == (3, 3)


@pytest.mark.parametrize(
    ("marks", "left"),
    [
        ({"dog": False}, {"cat", "animal"}),
        ({"dog": False, "cat": False}, set()),
        ({"animal": False}, set()),
        ({"animal": False, "dog": True}, {"dog"}),
        ({"chair": True}, {"dog", "cat", "animal", "chair", "furniture"}),
    ],
)
def test_groups_follow_their_members_marks(library, marks, left):
    library.put("both", encoded("dog", "cat"))
    assert shown(library.mark("both", marks)) == left


@pytest.mark.parametrize(
    "marks", [{"dog": False, "unicorn": True}, {"dog": "no"}, {"dog": True, "DOG": False}, ["dog"]]
)
def test_a_wrong_mark_changes_nothing(library, marks):
    with pytest.raises(InvalidInput):
        library.patch("dog-snow", {"stars": 5}, marks)
    assert (library.get("dog-snow").marks, library.get("dog-snow").metadata) == (
        {},
        {"scene": "snow"},
    )


def test_the_models_own_label_is_reviewed_from_its_least_sure_photo(library):
    library.mark("dog-snow", {"dog": True})
    asked = library.review("dog").images
    assert {image.id for image in asked} == {"dog-grass", "dog-night"}
    first, second = (next(x.score for x in i.labels if x.label == "dog") for i in asked)
    assert first <= second


def test_marks_outlive_an_edit_a_backup_and_other_models(
    tmp_path, bundle, look_bundle, other_bundle
):
    (photos := tmp_path / "photos").mkdir()
    (photos / "a.png").write_bytes(encoded("dog", "person"))
    with Gallery.open(tmp_path / "old", look_bundle) as gallery:
        gallery.index(photos)
        [old] = gallery.images().images
        gallery.mark(old.id, {"dog": False})
        gallery.teach("Rex", yes=old.id)
        (photos / "a.png").write_bytes(encoded("dog", "person", format="BMP"))
        gallery.index(photos)
    backup(Settings(data_dir=tmp_path / "old"), tmp_path / "backup.zip")
    restore(Settings(data_dir=tmp_path / "new"), tmp_path / "backup.zip")

    # The first two keep no look, and the first has no label dog.
    for model, more in (other_bundle, {"hound", "animal"}), (bundle, set()), (look_bundle, set()):
        reindex(Settings(data_dir=tmp_path / "new", model=str(model)))
        with Gallery.open(tmp_path / "new") as gallery:
            [image] = gallery.images(must="Rex").images
            assert image.id != old.id and image.marks == {"dog": False, "Rex": True}
            assert shown(image) == {"person", "Rex"} | more
            new = gallery.classify(encoded("dog", "person", seed=2))
            assert ("Rex" in shown(new)) == (model == look_bundle)


def test_a_model_without_a_look_takes_marks_and_says_how_to_get_the_rest(gallery):
    gallery.put("a", encoded("dog"))
    assert gallery.teach("dog", no="a").count == 0
    for job in gallery.suggestions, gallery.duplicates, lambda: gallery.teach("Rex", yes="a"):
        with pytest.raises(InvalidInput, match="codir reindex"):
            job()
