import json
import shutil
import subprocess
import sys
import zipfile

import pytest

from benchmarks import kill
from codir import Gallery, InvalidInput, Unavailable
from codir.gallery.backup import backup, restore
from codir.gallery.moving.reindex import reindex
from codir.settings import Settings
from codir.store.backup.scratch import IN_USE, RESTORE, scratch
from codir.store.databases.sqlite import SqliteDatabase
from tests.conftest import SAMPLES
from tests.pictures import encoded

MODEL = (SAMPLES / "stored-2/data/tables/paper.model").read_bytes()


def fill(gallery, folder):
    folder.mkdir()
    for name in "dog", "cat", "bird":
        (folder / f"{name}.png").write_bytes(encoded(name, "chair"))
    gallery.index(folder)
    gallery.put("mine", encoded("dog", "person"), {"album": "a"})


def answers(gallery):
    swap = gallery.search(id="mine", replace={"person": "chair"}, strict=False)
    ranking = [(hit.id, pytest.approx(hit.score, abs=2e-4)) for hit in swap.hits]
    return ranking, gallery.images(), gallery.labels(), gallery.preview("mine")


@pytest.fixture
def backup_file(gallery, tmp_path):
    fill(gallery, tmp_path / "photos")
    assert backup(gallery.core.settings, tmp_path / "backup.zip") == {"default": 4}
    return tmp_path / "backup.zip"


def test_a_backup_of_an_open_collection_restores_to_the_same_answers(gallery, tmp_path):
    fill(gallery, tmp_path / "photos")
    (gallery.core.settings.data_dir / "tables").mkdir(exist_ok=True)
    (gallery.core.settings.data_dir / "tables/iris").write_text("a table model")
    backup(gallery.core.settings, tmp_path / "backup.zip")
    assert restore(Settings(data_dir=tmp_path / "new"), tmp_path / "backup.zip") == {"default": 4}
    assert (tmp_path / "new/tables/iris").read_text() == "a table model"
    with Gallery.open(tmp_path / "new") as restored:
        assert answers(restored) == answers(gallery)


def test_copies_restored_onto_one_server_each_get_their_own_index(
    gallery, backup_file, tmp_path, server
):
    for name in "one", "two":
        restore(Settings(data_dir=tmp_path / name, qdrant_url=server.url), backup_file)
    assert len(server.created) == 2
    with Gallery.open(tmp_path / "one", qdrant_url=server.url) as restored:
        assert answers(restored) == answers(gallery)


def test_a_backup_moves_a_collection_to_postgresql_and_back(
    gallery, backup_file, tmp_path, postgres, server
):
    gallery.mark("mine", {"cat": True})
    (gallery.core.settings.data_dir / "tables").mkdir(exist_ok=True)
    (gallery.core.settings.data_dir / "tables/iris.model").write_bytes(MODEL)
    backup(gallery.core.settings, backup_file)
    there = Settings(data_dir=tmp_path / "host", database_url=postgres, qdrant_url=server.url)
    assert restore(there, backup_file) == {"default": 4}
    with pytest.raises(InvalidInput, match="overwrites nothing"):
        restore(there, backup_file)
    with Gallery(there) as restored:
        assert answers(restored) == answers(gallery)
        restored.put("later", encoded("cat", seed=1))
        expected = answers(restored)

    assert backup(there, backup_file) == {"default": 5}
    restore(Settings(data_dir=tmp_path / "back"), backup_file)
    assert (tmp_path / "back/tables/iris.model").read_bytes() == MODEL
    with Gallery.open(tmp_path / "back") as restored:
        assert answers(restored) == expected


def test_neither_backup_nor_restore_overwrites_what_is_not_theirs(gallery, backup_file, tmp_path):
    with pytest.raises(InvalidInput, match="overwrites nothing"):
        restore(gallery.core.settings, backup_file)
    with pytest.raises(InvalidInput, match="is not a backup"):
        backup(gallery.core.settings, tmp_path / "photos/dog.png")
    with pytest.raises(InvalidInput, match="nothing to back up"):
        backup(Settings(data_dir=tmp_path / "typo"), backup_file)
    assert backup(gallery.core.settings, backup_file) == {"default": 4}


@pytest.mark.parametrize(
    "theirs", ["service/a.py", "index/a", "bundles/a", "collection.sqlite-wal"]
)
def test_no_collection_is_started_over_someone_elses_files(backup_file, tmp_path, bundle, theirs):
    file = tmp_path / "project" / theirs
    file.parent.mkdir(parents=True)
    file.write_text("mine")
    with pytest.raises(InvalidInput, match=theirs.partition("/")[0]):
        Gallery.open(tmp_path / "project", bundle)
    with pytest.raises(InvalidInput, match="overwrites nothing"):
        restore(Settings(data_dir=tmp_path / "project"), backup_file)
    assert [path for path in tmp_path.glob("project/**/*") if path.is_file()] == [file]


@pytest.mark.parametrize(
    ("harm", "cause"), [("cut", "cut short"), ("flipped", "damaged"), ("newer", "newer codir")]
)
def test_a_backup_that_cannot_be_trusted_restores_nothing(backup_file, tmp_path, harm, cause):
    data = bytearray(backup_file.read_bytes())
    data[5000] ^= 1
    backup_file.write_bytes(data[:-100] if harm == "cut" else data)
    if harm == "newer":
        with zipfile.ZipFile(backup_file, "w") as archive:
            archive.writestr("codir-backup.json", json.dumps({"format_version": 99}))
    with pytest.raises(InvalidInput, match=cause):
        restore(Settings(data_dir=tmp_path / "new"), backup_file)
    assert not [*tmp_path.glob("new/*")]


def test_a_collection_keeps_its_model_and_refuses_another(tmp_path, bundle, other_bundle):
    original = shutil.copytree(bundle, tmp_path / "original")
    with Gallery.open(tmp_path / "data", original) as gallery:
        fill(gallery, tmp_path / "photos")
        before, name = answers(gallery), gallery.card().name
    shutil.rmtree(original)
    with pytest.raises(InvalidInput, match="codir reindex"):
        Gallery.open(tmp_path / "data", other_bundle)
    for model in None, name, bundle:
        with Gallery.open(tmp_path / "data", model) as gallery:
            assert answers(gallery) == before


def test_a_backup_that_a_reindex_overtakes_is_not_kept(tmp_path, bundle, other_bundle, monkeypatch):
    settings, copy_to = Settings(data_dir=tmp_path / "data"), SqliteDatabase.copy_to
    Gallery.open(settings.data_dir, bundle).close()

    def overtaken(database, path):
        copy_to(database, path)
        reindex(settings.model_copy(update={"model": str(other_bundle)}))

    monkeypatch.setattr(SqliteDatabase, "copy_to", overtaken)
    with pytest.raises(Unavailable, match="Back it up again"):
        backup(settings, tmp_path / "backup.zip")
    assert not (tmp_path / "backup.zip").exists()


def test_an_empty_collection_takes_another_model(tmp_path, bundle, text_bundle):
    with Gallery.open(tmp_path, bundle) as gallery:
        gallery.classify(encoded("dog"))
    with Gallery.open(tmp_path, text_bundle) as gallery:
        gallery.put("bird", encoded("bird"))
    with Gallery.open(tmp_path) as gallery:
        assert [hit.id for hit in gallery.search(text="bird").hits] == ["bird"]
    assert len([*tmp_path.glob("bundles/*")]) == 1


def test_reindex_moves_to_another_model_in_one_step(tmp_path, bundle, other_bundle):
    def interrupt(done, total):
        raise KeyboardInterrupt

    moving = Settings(data_dir=tmp_path / "data", model=str(other_bundle))
    with Gallery.open(moving.data_dir, bundle) as gallery:
        fill(gallery, tmp_path / "photos")
        before = answers(gallery)
        with pytest.raises(Unavailable, match="in use"):
            reindex(moving)
    (tmp_path / "photos/cat.png").unlink()
    (tmp_path / "photos/bird.png").write_bytes(encoded("person"))
    with pytest.raises(KeyboardInterrupt):
        reindex(moving, interrupt)
    with Gallery.open(moving.data_dir) as gallery:
        assert answers(gallery) == before
        gallery.put("later", encoded("dog", seed=1))

    assert reindex(moving).model_dump() == {"images": 5, "from_files": 1, "from_previews": 4}
    with Gallery.open(moving.data_dir) as gallery:
        assert {hit.id for hit in gallery.search(add="hound").hits} > {"mine", "later"}
        assert gallery.images(must="hound").total == 3
        assert gallery.images(must="bird").images[0].name == "bird.png"
        assert gallery.get("mine").metadata == {"album": "a"}
    assert len([*moving.data_dir.glob("bundles/*")]) == 1
    assert reindex(moving).model_dump() == {"images": 5, "from_files": 0, "from_previews": 0}


def test_killing_the_service_loses_nothing_acknowledged(tmp_path, bundle):
    assert kill.run(tmp_path, bundle, kills=2) >= 20


def test_the_next_run_clears_what_a_killed_backup_or_restore_left(gallery, backup_file, tmp_path):
    new = tmp_path / "new"
    left = [tmp_path / ".codir-killed00", new / ".restore-killed00"]
    theirs = tmp_path / ".codir-settings"
    for folder, file in (left[0], IN_USE), (left[1], IN_USE), (theirs, "mine"):
        folder.mkdir(parents=True)
        (folder / file).touch()
    with scratch(new, RESTORE) as running:
        backup(gallery.core.settings, tmp_path / "another name.zip")
        restore(Settings(data_dir=new), backup_file)
        assert {*tmp_path.glob(".*"), *new.glob(".*")} == {theirs, running}


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_backup_without_room_blames_its_own_folder(gallery, backup_file):
    limited = (
        "import resource, codir.cli; resource.setrlimit(resource.RLIMIT_FSIZE, (40_000,) * 2);"
        "codir.cli.main()"
    )
    before, data = backup_file.read_bytes(), gallery.core.settings.data_dir
    command = [sys.executable, "-B", "-c", limited, "backup", backup_file, "--data-dir", data]
    told = subprocess.run(command, capture_output=True, text=True).stderr
    assert f"Cannot write the backup {backup_file}" in told and str(data) not in told
    assert backup_file.read_bytes() == before and not [*backup_file.parent.glob(".*")]
