"""Free text, and edits on words that are no label."""

from contextlib import closing

import pytest

from codir import Gallery, InvalidInput
from codir.gallery.moving.reindex import reindex
from codir.gallery.scheduler import Scheduler
from codir.settings import Settings
from tests.pictures import encoded
from tests.serving import until

STORED = {
    "dog-chair": (["dog", "chair"], "grass"),
    "dog-chair-snow": (["dog", "chair"], "snow"),
    "bird-chair": (["bird", "chair"], "grass"),
    "bird-person": (["bird", "person"], "grass"),
    "bird-night": (["bird"], "night"),
    "cat-chair": (["cat", "chair"], "grass"),
    "chair": (["chair"], "grass"),
}


def fill(gallery):
    for id, (objects, scene) in STORED.items():
        gallery.put(id, encoded(*objects, scene=scene, seed=3), {"scene": scene})


@pytest.fixture(scope="module")
def gallery(tmp_path_factory, text_bundle):
    with Gallery.open(tmp_path_factory.mktemp("text"), text_bundle) as gallery:
        fill(gallery)
        yield gallery


def ids(found):
    return [hit.id for hit in found.hits]


def test_text_alone_finds_what_no_label_names(gallery):
    assert {*ids(gallery.search(text="Bird", limit=3))} == {x for x in STORED if "bird" in x}


def test_text_alone_leans_on_the_label_that_it_describes(gallery):
    model = gallery.core.model
    dog, night = (model.readout.objects_meant(model.text.embed(x)) for x in ("dog", "night"))
    assert dog.argmax() == model.readout.labels.row("dog") and dog.max() > 0.6 > 0.1 > night.max()


def test_text_joins_a_photo_edits_and_filters(gallery):
    photo = encoded("cat", "chair")
    swap = {"replace": {"cat": "dog"}}
    assert ids(gallery.search(photo, **swap))[0] == "dog-chair"
    assert ids(gallery.search(photo, **swap, text="in the snow"))[0] == "dog-chair-snow"
    assert ids(gallery.search(text="bird", must="person")) == ["bird-person"]
    assert ids(gallery.search(text="bird", where="scene:night")) == ["bird-night"]


def test_a_swap_to_any_word_keeps_the_other_objects_and_says_which_way_it_went(gallery):
    for other in "chair", "person":
        found = gallery.search(encoded("dog", other), replace={"DOG": "bird"})
        assert ids(found)[0] == f"bird-{other}"
        assert not any("dog" in id for id in ids(found))  # Strict holds for the label...
        assert "chair" in ids(found)  # ...and cannot for the word.
    edits = {(x.word, x.action, x.by) for x in found.query.edits}
    assert edits == {("dog", "remove", "label"), ("bird", "add", "text")}
    assert found.warnings == []


def test_a_refinement_keeps_its_label(gallery):
    found = gallery.search(encoded("dog", "chair"), replace={"dog": "dog in the snow"})
    assert ({*ids(found)}, found.query.kept) == ({"dog-chair-snow", "dog-chair"}, ["dog"])
    assert [(x.word, x.by) for x in found.query.edits] == [("dog in the snow", "text")]


def test_where_a_caption_has_a_name_the_pictures_that_only_fit_it_are_not_close(gallery):
    assert [hit.id for hit in gallery.search(text="night").hits if hit.close] == ["bird-night"]
    gallery.update("chair", {"caption": "Mr Night"})
    assert [hit.id for hit in gallery.search(text="night").hits if hit.close] == ["chair"]
    gallery.update("chair", {"caption": None})


def test_removing_a_word_moves_its_photos_down(gallery):
    def lead(**edit):
        hits = gallery.search(encoded("bird", "chair"), **edit).hits
        scores = {hit.id: hit.score for hit in hits}
        return scores["bird-chair"] - scores["chair"]

    assert lead(remove="bird") < lead() - 0.1


@pytest.mark.parametrize("typo", ["chiar", "char", "chain"])
def test_a_word_one_typo_from_a_label_gets_a_warning(gallery, typo):
    assert "Did you mean 'chair'" in gallery.search(add=typo).warnings[0]


def test_a_text_that_is_cut_gets_a_warning(gallery):
    (warning,) = gallery.search(text="bird " * 50).warnings
    assert "end was left out" in warning


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"add": "fox", "remove": " Fox"}, "both added and removed"),
        ({"add": [f"word {i}" for i in range(11)]}, "10 words"),
        ({"text": "a" * 1001}, "1,000 characters"),
        ({"text": "\udc80"}, "not valid Unicode"),
        ({"add": " "}, "no label"),
        ({"must": "bird", "text": "a"}, "no label 'bird'"),
        ({"id": "chair", "add": "bird", "method": "paper"}, "labels alone"),
    ],
)
def test_what_cannot_be_asked_is_named(gallery, asked, message):
    with pytest.raises(InvalidInput, match=message):
        gallery.search(**asked)


def test_the_text_tower_loads_only_when_text_comes(tmp_path, text_bundle):
    with Gallery.open(tmp_path, text_bundle) as gallery:
        gallery.search(encoded("dog"), text="cats instead of the dog")
        assert gallery.core.model.text._loaded is None
        gallery.search(text="snow")
        assert gallery.core.model.text._loaded


@pytest.mark.parametrize("prefetch", [True, False])
def test_a_service_gets_the_tower_ahead_unless_told_not_to(tmp_path, text_bundle, prefetch):
    with Gallery.open(tmp_path, text_bundle, prefetch_text=prefetch) as gallery:
        asked = []
        gallery.core.model.text.prepare_soon = lambda: asked.append(True)
        with closing(Scheduler(gallery.core, [])) as scheduler:
            scheduler.start()
            until(lambda: gallery.jobs().jobs)
        assert bool(asked) == prefetch


def test_reindex_gives_a_collection_a_text_side(tmp_path, bundle, text_bundle):
    with Gallery.open(tmp_path, bundle) as gallery:
        fill(gallery)
        assert "reindex --model accurate" in gallery.search(text="night").warnings[0]
    reindex(Settings(data_dir=tmp_path, model=str(text_bundle)))
    with Gallery.open(tmp_path) as gallery:
        assert ids(gallery.search(text="night"))[0] == "bird-night"
