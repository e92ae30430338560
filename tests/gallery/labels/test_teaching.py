import pytest

from codir import Gallery, InvalidInput, NotFound
from codir.gallery.labels import teaching
from tests.pictures import encoded
from tests.serving import until

DOGS = {"dog-grass", "dog-snow", "dog-night"}


def having(gallery, label):
    return {image.id for image in gallery.images(must=label).images}


def names(labels):
    return {x.label for x in labels}


def test_a_taught_label_tags_the_stored_photos_and_every_new_one(library):
    label = library.teach("Rex", yes=["dog-grass", "dog-snow"])
    assert (label.origin, label.yes, label.no, label.count, label.ready) == (
        "taught",
        2,
        0,
        3,
        True,
    )
    assert having(library, "rex") == DOGS
    photo = encoded("dog", seed=9)
    assert "Rex" in names(library.classify(photo, explain=True).labels)
    assert "Rex" in names(library.add(photo).results[0].labels)
    listed = {x.label: x.present for x in library.classify(encoded("cat"), all=True).labels}
    assert listed["Rex"] is False
    within = {x.label: x.count for x in library.labels(where="scene:night").labels}
    assert (within["Rex"], within["animal"]) == (1, 3)


def test_a_filter_teaches_and_a_no_in_the_same_request_wins(library):
    label = library.teach("winter", where="scene:snow", no="cat-snow")
    assert (label.yes, label.no) == (5, 1)
    assert library.teach("Winter", where="scene:snow").no == 1
    assert "cat-snow" not in having(library, "winter")


def test_taught_labels_are_swapped_like_any_other(library):
    library.teach("Rex", yes=sorted(DOGS))
    library.teach("Tom", yes=["cat-grass", "cat-snow", "cat-night"])
    for swap in {"Rex": "Tom"}, {"dog": "tom"}, {"rex": "cat"}:
        found = library.search(id="dog-snow", replace=swap)
        assert [hit.id.partition("-")[0] for hit in found.hits] == 3 * ["cat"]
        assert (found.hits[0].id, found.query.kept, found.warnings) == ("cat-snow", [], [])
    found = library.search(id="dog-snow", replace={"Rex": "Tom"})
    assert "Rex" in names(found.query.labels) - names(found.query.edited_labels)
    assert library.search(add="Tom", strict=False).hits[0].id.startswith("cat")
    assert not {hit.id for hit in library.search(id="cat-snow", exclude="Rex").hits} & DOGS


def test_a_swap_does_not_rule_out_what_the_new_label_is_a_kind_of(library):
    library.teach("Tom", yes=["cat-grass", "cat-snow"])
    found = library.search(id="cat-night", replace={"cat": "Tom"})
    assert {hit.id for hit in found.hits} == {"cat-grass", "cat-snow"}


def test_review_asks_about_unmarked_photos_and_learns_from_the_answers(library):
    truth = {"dog-snow", "cat-snow", "bird-snow"}
    library.teach("winter pet", yes="dog-snow")
    first = having(library, "winter pet")
    for _ in range(3):
        asked = library.review("winter pet", limit=5).images
        assert len(asked) == 5 and not any(image.marks for image in asked)
        for image in asked:
            library.mark(image.id, {"winter pet": image.id in truth})
    until(lambda: library.label("winter pet").ready)
    assert len(having(library, "winter pet") ^ truth) < len(first ^ truth)


def test_a_parent_comes_with_its_label_and_deleting_leaves_no_trace(library):
    library.teach("Rex", yes=sorted(DOGS), parent="furniture")
    library.teach("young Rex", yes="dog-snow", parent="rex")
    assert having(library, "furniture") >= DOGS
    assert "Rex" in names(library.mark("dog-snow", {"Rex": None, "young Rex": False}).labels)
    with pytest.raises(InvalidInput, match="inside it"):
        library.teach("Rex", parent="young rex")
    library.delete_label("Rex")
    assert library.label("young Rex").parent is None
    assert not having(library, "furniture") & DOGS
    assert library.get("dog-grass").marks == {}
    assert "Rex" not in names(library.get("dog-grass").labels)
    with pytest.raises(NotFound):
        library.label("Rex")
    with pytest.raises(InvalidInput, match="model's own"):
        library.delete_label("dog")


def test_a_name_that_differs_in_case_or_spacing_joins_the_label(library):
    name = 'Zoë\'s <b>"dog"'
    library.teach(f"  {name} ", yes="dog-snow")
    label = library.teach(name.upper().replace(" ", "  "), yes="dog-night")
    assert (label.label, label.yes) == (name, 2)


@pytest.mark.parametrize(
    ("name", "told", "cause"),
    [
        ("Rex", {"yes": ["dog-snow", "nobody"]}, "nobody"),
        ("Rex", {"yes": "dog-snow", "no": "dog-snow"}, "both"),
        ("Rex", {"no": "dog-snow"}, "needs a yes"),
        ("Rex", {"where": "scene:desert", "yes": "dog-snow"}, "No image matches"),
        ("Rex", {"where": "scene!="}, "no value"),
        ("Rex", {"where": " ", "yes": "dog-snow"}, "blank"),
        ("Rex", {"where": "sceen!=snow"}, "metadata key"),
        ("Rex", {"yes": "dog-snow", "parent": "unicorn"}, "unicorn"),
        ("Rex", {"yes": "dog-snow", "description": "a dog"}, "text side"),
        ("Rex", {"yes": ["dog-snow"] * 10_001}, "10,000 marks"),
        ("dog", {"yes": "dog-snow", "parent": "person"}, "model's own"),
        *((x, {"yes": "dog-snow"}, "name") for x in ("", " - ", "..", "a/b", "a\x1bb", "x" * 65)),
    ],
)
def test_a_wrong_request_changes_nothing(library, name, told, cause):
    before = library.labels()
    with pytest.raises(InvalidInput, match=cause):
        library.teach(name, **told)
    assert (library.labels(), library.get("dog-snow").marks) == (before, {})


def test_the_number_of_taught_labels_is_limited(library, monkeypatch):
    monkeypatch.setattr(teaching, "MAX_LABELS", 1)
    library.teach("Rex", yes="dog-snow")
    with pytest.raises(InvalidInput, match="Delete one"):
        library.teach("Tom", yes="cat-snow")


def test_a_description_teaches_and_what_a_stop_left_undone_is_done_next(tmp_path, text_bundle):
    with Gallery.open(tmp_path, text_bundle) as gallery:
        for thing in "bird", "dog", "cat", "chair", "person":
            gallery.put(thing, encoded(thing))
        gallery.core.runner.close()  # As if killed before it could begin.
        assert not gallery.teach("fowl", description="bird", wait=False).ready
    with Gallery.open(tmp_path) as gallery:
        until(lambda: gallery.label("fowl").ready)
        assert having(gallery, "fowl") == {"bird"}


def test_photos_that_no_label_describes_are_offered_until_they_are_named(tmp_path, look_bundle):
    with Gallery.open(tmp_path, look_bundle) as gallery:
        for seed in range(6):
            for id, things in ("snow", ()), ("night", ()), ("grass", ("dog",)):
                gallery.put(f"{id}{seed}", encoded(*things, scene=id, seed=seed))
        offered = {x.ids[0][:-1]: x for x in gallery.suggestions().groups}
        assert offered.keys() == {"snow", "night"}
        assert {id[:-1] for id in offered["snow"].ids} == {"snow"}
        gallery.teach("snow", yes=offered["snow"].ids)
        assert [x.ids[0][:-1] for x in gallery.suggestions().groups] == ["night"]
