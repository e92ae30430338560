"""What earlier releases stored still opens, and gives the answers that it gave then.

Never regenerate a sample. For a new format, add one: `python -m tests.gallery.test_samples`.
"""

import json
import shutil
import tempfile
from pathlib import Path

import pytest

from codir import Gallery
from codir.gallery import backup, restore
from codir.settings import Settings
from codir.store.records import VERSION
from tests.pictures import encoded

SAMPLES = Path(__file__).parents[1] / "samples"


def answers(gallery):
    fields = {"id", "name", "metadata", "sources", "width", "height"}
    swap = {"id": "mine", "replace": {"dog": "cat"}, "strict": False}
    searches = {method: gallery.search(**swap, method=method) for method in ("calibrated", "paper")}
    return {
        "images": [image.model_dump(include=fields) for image in gallery.images().images],
        "counts": {row.label: row.count for row in gallery.labels().labels},
        "filtered": [x.id for x in gallery.images(where=["folder:trips", "stars!=5"]).images],
        "tags": sorted(tag.label for tag in gallery.classify(gallery.preview("mine")).labels),
        "rankings": {method: [x.name for x in found.hits] for method, found in searches.items()},
        "scores": [hit.score for found in searches.values() for hit in found.hits],
    }


@pytest.mark.parametrize("kind", ["folder", "backup"])
@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_stored_collection_gives_the_same_answers(version, kind, tmp_path):
    sample, data_dir = SAMPLES / f"collection-{version}", tmp_path / "data"
    if kind == "folder":
        shutil.copytree(sample / "data", data_dir)
    else:
        restore(Settings(data_dir=data_dir), sample / "backup.zip")
    expected = json.loads((sample / "answers.json").read_text("utf-8"))
    with Gallery.open(data_dir) as gallery:
        found = answers(gallery)
    assert found.pop("scores") == pytest.approx(expected.pop("scores"), abs=1e-3)
    assert found == expected


def make_sample():
    sample = SAMPLES / f"collection-{VERSION}"
    sample.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        trips = Path(scratch, "photos", "trips")
        trips.mkdir(parents=True)
        (trips / "cat-chair.png").write_bytes(encoded("cat", "chair"))
        (trips / "cat-table.png").write_bytes(encoded("cat", "dining table", scene="snow"))
        (trips.parent / "person.png").write_bytes(encoded("person"))
        with Gallery.open(Path(scratch, "data"), SAMPLES / "bundle") as gallery:
            gallery.index(trips.parent)
            gallery.add(trips / "cat-table.png", {"stars": 5})
            gallery.put("mine", encoded("dog", "chair"), {"album": ["é", "pets"], "seen": True})
            (sample / "answers.json").write_text(json.dumps(answers(gallery), indent=1) + "\n")
            backup(gallery.settings, sample / "backup.zip")
        left_out = shutil.ignore_patterns("index", "*.lock")
        shutil.copytree(gallery.settings.data_dir, sample / "data", ignore=left_out)


if __name__ == "__main__":
    make_sample()
