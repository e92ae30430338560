import json
from contextlib import nullcontext
from pathlib import Path

import pytest

from codir import Gallery
from tests.pictures import encoded
from tests.serving import serving
from tests.words import write_words_bundle


@pytest.mark.parametrize("served", [False, True], ids=["alone", "through a service"])
def test_a_label_is_taught_reviewed_and_deleted(run, look_bundle, monkeypatch, served):
    def answer(*arguments):
        return json.loads(run(*arguments, "--json").stdout)

    monkeypatch.setenv("CODIR_MODEL", str(look_bundle))
    Path("photos/pets").mkdir()
    Path("photos/pets/copy.jpg").write_bytes(encoded("dog", "chair", seed=1, format="JPEG"))
    with serving(Path("data").absolute(), look_bundle) if served else nullcontext():
        run("index", "photos")
        copies = {x["name"]: x["id"] for x in answer("duplicates")["images"]}
        assert copies.keys() == {"copy.jpg", "dog+chair.png"}

        name = "Mr. Rex?"
        label = answer("labels", "teach", name, "--where", "folder:pets")
        assert (label["label"], label["yes"], label["ready"]) == (name, 1, True)
        id = copies["copy.jpg"]
        assert answer("labels", "teach", name, "--box", f"{id}:0,0,0.5,0.5")["yes"] == 1
        assert answer("search", "--id", id, "--box", "0,0,0.5,0.5")["query"]["in_box"] == name
        asked = run("labels", "review", name).stdout
        assert "dog+chair.png" in asked and "copy.jpg" not in asked
        assert run("labels", "unmark", name, copies["copy.jpg"]).returncode == 0
        assert answer("labels", "teach", name)["count"] == 0
        listed = run("labels", "list").stdout
        assert listed.index(name) < listed.index("dog")
        assert answer("labels", "suggestions")["groups"] == []
        assert run("labels", "delete", name).returncode == 0
        assert run("labels", "review", name).returncode == 2


@pytest.mark.parametrize("served", [False, True], ids=["alone", "through a service"])
def test_taking_back_a_mark_leaves_its_word_switched_off(run, text_bundle, monkeypatch, served):
    words = write_words_bundle(text_bundle, Path("words").absolute())
    monkeypatch.setenv("CODIR_MODEL", str(words))
    with Gallery.open("data", words) as gallery:
        gallery.put("one", encoded("dog"))
        gallery.mark("one", {"snow": True})
        gallery.delete_label("snow")
    with serving(Path("data").absolute(), words) if served else nullcontext():
        assert run("labels", "unmark", "snow", "one").returncode == 0
    with Gallery.open("data", words) as gallery:
        assert (gallery.labels().off, gallery.get("one").marks) == (["snow"], {})


@pytest.mark.parametrize("command", [["labels", "list"], ["duplicates"]])
def test_a_mistyped_data_folder_starts_no_collection(run, command):
    done = run(*command, "--data-dir", "typo")
    assert done.returncode == 2 and "no collection" in done.stderr
    assert not Path("typo").exists()
