"""The shipped model, which is thin. These tests download its backbone once, as a user would."""

import os
import socket
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from codir import Gallery
from codir.runtime.bundle.files import Bundle
from codir.runtime.model import Model
from codir.settings import Settings
from codir.store.databases.choice import has_collection
from tests.pictures import encoded, picture
from tests.serving import codir, serving

ROOT = Path(__file__).parents[2]
COCO = Path(os.environ.get("CODIR_TEST_DATA", ""), "coco")


@pytest.fixture(scope="module")
def small():
    return Model(Bundle.find("small"))


@pytest.fixture
def no_network(monkeypatch, tmp_path):
    """The hub's address is a local port that nothing listens on, and its cache is empty."""
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{unused.getsockname()[1]}")
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
        yield


def test_it_is_a_few_megabytes_with_91_labels(small):
    assert sum(x.stat().st_size for x in small.bundle.folder.iterdir()) < 10e6
    assert len(small.readout.labels.names) == 91


@pytest.mark.parametrize("name", ["small", "accurate"])
def test_a_shipped_checkpoint_is_what_export_needs(name):
    from codir_training.export.checkpoint import Checkpoint
    from codir_training.options import Options

    bundle = Bundle.find(name)
    description = Checkpoint.load(bundle.folder).description
    assert description.id == bundle.id
    assert Options.model_validate(description.training.options).keep_patches
    assert not (bundle.folder / "report.html").exists()  # It shows training photos.


def test_every_label_can_be_swapped_in_and_out(small):
    photo = small.encode(picture("dog"))
    for name in small.readout.labels.names:
        added = small.query(photo, add=[name])
        assert name in {x.label for x in added.edited_labels}
        removed = small.query(replace(photo, factors=added.factors), remove=[name])
        assert name not in {x.label for x in removed.edited_labels}


@pytest.mark.skipif("CODIR_TEST_DATA" not in os.environ, reason="needs CODIR_TEST_DATA")
def test_it_tags_real_photos(small):
    from codir_training.data import read_photos

    photos = read_photos(COCO, purpose="test").photos
    for label in "cat", "bus", "pizza":
        shown = [x for x in photos if label in x.labels][:6]
        tags = [small.readout.tags(small.encode(x.open()).factors) for x in shown]
        assert sum(x.label == label and x.present for found in tags for x in found) >= 4


def test_the_wheel_serves_without_pytorch_and_a_second_start_needs_no_network(
    small, no_network, tmp_path, monkeypatch
):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    start = (
        "import sys; sys.modules['torch'] = None; import codir.cli;"
        f"assert codir.__file__.startswith({str(tmp_path)!r}); codir.cli.main()"
    )
    with serving(tmp_path / "data", command=[sys.executable, "-c", start]) as service:
        service.http.post("/images", files={"files": encoded("cat")}).raise_for_status()
        swap = {"replace": "dog", "with": "cat", "strict": "false"}
        assert service.http.post("/search", params=swap, content=encoded("dog")).json()["hits"]
        assert service.http.get("/model").json()["id"] == small.bundle.id


def test_a_first_start_without_a_network_says_how_to_supply_the_model(
    no_network, tmp_path, monkeypatch
):
    monkeypatch.setenv("CODIR_CACHE_DIR", str(tmp_path / "cache"))
    done = codir("serve", data_dir=tmp_path / "data", model="", port=0)
    assert done.returncode == 3
    assert "codir export" in done.stderr
    assert f"save it here as {tmp_path}/cache/downloads/" in done.stderr
    assert "Traceback" not in done.stderr
    assert "--model small" in done.stderr and "CODIR_MODEL=small" in done.stderr
    assert not has_collection(Settings(data_dir=tmp_path / "data"))


def test_an_empty_collection_keeps_its_model(small, tmp_path):
    Gallery.open(tmp_path, "small").close()
    with Gallery.open(tmp_path) as gallery:
        assert gallery.card().id == small.bundle.id
