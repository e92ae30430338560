"""What a release stored opens in every later one, and gives the answers that it gave then.

This file uses the public surface alone, so that it never has to change. Never regenerate a released
sample: for a new format, `python -m tests.samples.make NUMBER` adds one beside the old.
"""

import json
import shutil
from pathlib import Path

import pytest

from codir import Gallery
from tests.serving import codir

SAMPLES = Path(__file__).parent / "samples"
STORED = sorted(SAMPLES.glob("stored-*"))


def tags(gallery, sample):
    found = gallery.classify(sample / "query.png", all=True)
    return {tag.label: tag.score for tag in found.labels}


def photo_answers(gallery, sample):
    """Those that must be equal, and the scores, which may round differently."""
    fields = {"id", "name", "metadata", "sources", "width", "height"}
    swap = {"id": "mine", "replace": {"dog": "cat"}, "strict": False}
    searches = {method: gallery.search(**swap, method=method) for method in ("calibrated", "paper")}
    exact = {
        "images": [image.model_dump(include=fields) for image in gallery.images().images],
        "counts": {row.label: row.count for row in gallery.labels().labels},
        "filtered": [x.id for x in gallery.images(where=["folder:trips", "stars!=5"]).images],
        "preview": sorted(tag.label for tag in gallery.classify(gallery.preview("mine")).labels),
        "rankings": {method: [x.name for x in found.hits] for method, found in searches.items()},
        "by_text": gallery.search(text="bird").hits[0].name,
        "by_photo": gallery.search(sample / "query.png").hits[0].name,
    }
    return exact, [hit.score for found in searches.values() for hit in found.hits]


def table_answers(data_dir, sample, name):
    command = "tabular", "predict", sample / "rows.csv", "--model", name, "--explain", "--json"
    rows = json.loads(codir(*command, data_dir=data_dir).stdout)["predictions"]
    return [row[part][x] for row in rows for part in ("probabilities", "distances") for x in "abc"]


def expected(sample):
    return json.loads((sample / "answers.json").read_text("utf-8"))


@pytest.fixture(params=STORED, ids=lambda path: path.name)
def sample(request):
    return request.param


def test_a_bundle_gives_the_same_tags(sample, tmp_path):
    for name, scores in expected(sample)["bundles"].items():
        with Gallery.open(tmp_path / name, SAMPLES / name) as gallery:
            # INT8 rounds differently from one CPU to another.
            assert tags(gallery, sample) == pytest.approx(scores, abs=0.1)


@pytest.mark.parametrize("kind", ["folder", "backup"])
def test_a_collection_gives_the_same_answers(sample, kind, tmp_path):
    if kind == "folder":
        shutil.copytree(sample / "data", tmp_path, dirs_exist_ok=True)
    else:
        codir("restore", sample / "backup.zip", data_dir=tmp_path).check_returncode()
    assert {x.stem for x in tmp_path.glob("tables/*.model")} == {*expected(sample)["tables"]}
    with Gallery.open(tmp_path) as gallery:
        exact, scores = photo_answers(gallery, sample)
        assert gallery.add(sample / "query.png").results[0].status == "added"
    wanted, wanted_scores = expected(sample)["photos"], expected(sample)["scores"]
    if sample.name == "stored-2":
        # A swap's weights are not stored, and have changed since. Its hits and its best one have
        # not. test_embedding_space.py gets that release's scores from the stored vectors.
        for rankings in exact["rankings"], wanted["rankings"]:
            rankings["calibrated"][1:] = sorted(rankings["calibrated"][1:])
        count = len(wanted["rankings"]["calibrated"])
        scores, wanted_scores = scores[count:], wanted_scores[count:]
    assert exact == wanted
    assert scores == pytest.approx(wanted_scores, abs=1e-3)


@pytest.mark.parametrize("name", ["blend", "paper"])
def test_a_table_model_gives_the_same_answers_and_takes_more_rows(sample, name, tmp_path):
    shutil.copytree(sample / "data/tables", tmp_path / "tables")
    found = table_answers(tmp_path, sample, name)
    assert found == pytest.approx(expected(sample)["tables"][name], abs=1e-4)
    command = "tabular", "fit", sample / "rows.csv", "--model", name, "--add", "--json"
    assert json.loads(codir(*command, data_dir=tmp_path).stdout)["row_count"] == 66
