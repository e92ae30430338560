import os
import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from codir import Gallery, InvalidInput
from codir.gallery.analysis import Analyser
from codir.gallery.indexing.predecessors import PredecessorFinder
from tests.gallery.shoots import counts
from tests.pictures import encoded


@pytest.fixture
def folder(tmp_path):
    files = {
        "dog.png": encoded("dog"),
        "2020/trips/cat.PNG": encoded("cat"),
        "2020/bird.png": encoded("bird"),
        "2020/._bird.png": b"junk",
        "@eaDir/thumbnail.png": encoded("person"),
    }
    for name, data in files.items():
        (tmp_path / "Pictures" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "Pictures" / name).write_bytes(data)
    return tmp_path / "Pictures"


def showing(gallery, label):
    [image] = gallery.images(must=label).images
    return image


def rewrite(path, data):
    later = path.stat().st_mtime_ns + 10**9
    path.write_bytes(data)
    os.utime(path, ns=(later, later))


def test_photos_are_indexed_failures_reported_and_the_folder_left_alone(gallery, folder):
    (folder / "cut.png").write_bytes(encoded("chair")[:200])
    before = {path: path.stat().st_mtime_ns for path in [folder, *folder.rglob("*")]}
    done = gallery.index(folder)
    assert (done.total, counts(done)) == (4, {"added": 3, "failed": 1})
    assert str(folder / "cut.png") in done.errors[0]
    assert gallery.indexing() == done
    assert {path: path.stat().st_mtime_ns for path in [folder, *folder.rglob("*")]} == before
    cat = showing(gallery, "cat")
    assert (cat.name, cat.metadata) == ("cat.PNG", {"folder": "2020/trips"})
    assert cat.sources == [str(folder / "2020/trips/cat.PNG")]
    assert showing(gallery, "dog").metadata == {"folder": "Pictures"}
    assert gallery.images(where="folder:2020").total == 2


def test_a_second_run_reads_only_what_is_new(gallery, folder, monkeypatch):
    gallery.index(folder)
    read, read_files = [], Analyser.read_files
    monkeypatch.setattr(
        Analyser, "read_files", lambda *args: read.extend(dict(args[1])) or read_files(*args)
    )
    rewrite(folder / "2020/bird.png", encoded("bird"))
    (folder / "new.png").write_bytes(encoded("chair"))
    assert counts(gallery.index(folder)) == {"added": 1, "unchanged": 3}
    assert sorted(read) == [str(folder / "2020/bird.png"), str(folder / "new.png")]


def test_a_scan_that_waits_for_fingerprints_holds_up_no_upload(gallery, tmp_path, monkeypatch):
    for seed in range(2 * gallery.concurrency):
        (tmp_path / f"{seed}.png").write_bytes(encoded("dog", seed=seed))
    waiting, go = threading.Semaphore(0), threading.Event()

    def slow(_):
        waiting.release()
        assert go.wait(60)
        return {}

    monkeypatch.setattr(PredecessorFinder, "_load", slow)
    with ThreadPoolExecutor(2) as threads:
        scan = threads.submit(gallery.index, tmp_path)
        try:
            assert all(waiting.acquire(timeout=30) for _ in range(gallery.concurrency))
            assert threads.submit(gallery.add, encoded("cat")).result(20).results[0].id
        finally:
            go.set()
        assert scan.result().added == 2 * gallery.concurrency


def test_a_moved_file_is_one_image_with_its_new_path(gallery, folder):
    gallery.index(folder)
    old = gallery.update(showing(gallery, "dog").id, {"stars": 5})
    (folder / "dog.png").rename(folder / "2020/rex.png")
    assert counts(gallery.index(folder, prune=True)) == {"updated": 1, "unchanged": 2}
    new = showing(gallery, "dog")
    assert (new.id, new.name, new.sources) == (old.id, "rex.png", [str(folder / "2020/rex.png")])
    assert new.metadata == {"folder": "2020", "stars": 5}


def test_a_renamed_root_is_a_move_too(gallery, folder):
    gallery.index(folder)
    renamed = folder.rename(folder.with_name("Photos"))
    assert counts(gallery.index(renamed)) == {"updated": 3}
    assert showing(gallery, "dog").sources == [str(renamed / "dog.png")]


def test_two_files_that_trade_places_keep_their_own_metadata(gallery, folder):
    gallery.index(folder)
    for label in "dog", "bird":
        gallery.update(showing(gallery, label).id, {label: True})
    rewrite(folder / "dog.png", encoded("bird"))
    rewrite(folder / "2020/bird.png", encoded("dog"))
    gallery.index(folder)
    assert showing(gallery, "dog").metadata == {"folder": "2020", "dog": True}
    assert showing(gallery, "bird").metadata == {"folder": "Pictures", "bird": True}


def test_prune_spares_uploads_copies_and_other_folders(gallery, folder):
    neighbour = folder.with_name("Pictures2")
    neighbour.mkdir()
    (neighbour / "chair.png").write_bytes(encoded("chair"))
    shutil.copy(folder / "2020/bird.png", folder / "copy.png")
    gallery.index(neighbour)
    gallery.index(folder)
    assert showing(gallery, "bird").metadata == {"folder": ["2020", "Pictures"]}
    gallery.add(encoded("cat"))
    for gone in neighbour, folder / "2020":
        shutil.rmtree(gone)
    (folder / "dog.png").unlink()
    assert counts(gallery.index(folder, prune=True)) == {"unchanged": 1, "missing": 3, "pruned": 1}
    sources = {image.name: image.sources for image in gallery.images().images}
    assert [*sources.values()] == [[str(neighbour / "chair.png")], [str(folder / "copy.png")], []]


def test_a_path_that_was_never_a_folder_is_an_error(gallery, tmp_path):
    with pytest.raises(InvalidInput, match="not a folder"):
        gallery.index(tmp_path / "Picturse")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow only valid names")
def test_a_name_that_is_not_valid_text_is_indexed_once(gallery, tmp_path):
    odd = tmp_path / os.fsdecode(b"caf\xe9")
    odd.mkdir()
    (odd / os.fsdecode(b"\xff.png")).write_bytes(encoded("dog"))
    assert [counts(gallery.index(tmp_path)) for _ in "12"] == [{"added": 1}, {"unchanged": 1}]
    assert '"folder":"caf?"' in gallery.images().model_dump_json()


def test_search_works_meanwhile_and_closing_leaves_a_run_to_resume(tmp_path, folder, bundle):
    for n in range(1, 300):
        (folder / f"{n}.png").write_bytes(encoded("chair", seed=n))
    gallery, meanwhile = Gallery.open(tmp_path / "data", bundle), []

    def interrupt(progress):
        if progress.added and not meanwhile:
            meanwhile.extend([gallery.indexing().running, gallery.search(add="chair").hits])
            closer.start()
            closer.join(0.2)

    closer = threading.Thread(target=gallery.close)
    first = gallery.index(folder, progress=interrupt)
    closer.join()
    assert all(meanwhile) and 0 < first.added < first.total
    with Gallery.open(tmp_path / "data") as gallery:
        rest = gallery.index(folder)
    assert counts(rest) == {"unchanged": first.added, "added": 302 - first.added}


@pytest.mark.parametrize("moved_to", ["a.png", "z.png"])
def test_marks_stay_with_a_picture_whose_name_goes_to_another(gallery, folder, moved_to):
    gallery.index(folder)
    gallery.mark(showing(gallery, "dog").id, {"person": True})
    (folder / "dog.png").rename(folder / moved_to)
    (folder / "dog.png").write_bytes(encoded("chair"))
    gallery.index(folder)
    assert (showing(gallery, "dog").marks, showing(gallery, "chair").marks) == (
        {"person": True},
        {},
    )


def test_an_ignored_photo_that_moves_frees_its_name_and_returns_with_its_own(gallery, folder):
    gallery.index(folder)
    dog = gallery.update(showing(gallery, "dog").id, {"note": "mine"})
    gallery.delete(dog.id, ignore=True)
    (folder / "dog.png").rename(folder / "a.png")
    (folder / "dog.png").write_bytes(encoded("chair"))
    for _ in range(2):
        gallery.index(folder)
    assert "note" not in showing(gallery, "chair").metadata

    away = (folder / "a.png").rename(folder.parent / "a.png")
    gallery.library.readmit(dog.id)
    away.rename(folder / "b.png")
    gallery.index(folder)
    (folder / "a.png").write_bytes(encoded("person"))
    gallery.index(folder)
    assert showing(gallery, "dog").metadata["note"] == "mine"
    assert "note" not in showing(gallery, "person").metadata
