"""Adds a sample of today's formats, from drawn pictures and made-up rows."""

import gzip
import json
import pickle
import random
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from codir import Gallery, Tables
from codir.tabular import IFLClassifier, IFLFeatures, IFLRegressor
from tests.pictures import encoded, picture
from tests.runtime.imaging.files import heic
from tests.serving import codir
from tests.tabular.test_estimators import QUICK, TABULAR, pickled_answers
from tests.test_formats import SAMPLES, photo_answers, table_answers, tags
from tests.test_formats_of_collections import work_in
from tests.test_formats_of_curation import curation
from tests.words import write_words_bundle

BUNDLES = "bundle", "text-bundle", "look-bundle", "region-bundle"


def rows(count, seed):
    """A column of each type."""
    rng, lines = random.Random(seed), ["size,city,since,note,kind"]
    words = "red green blue old new tall short wide late early".split()  # noqa: SIM905
    for i in range(count):
        size = f"{rng.gauss(2 * (i % 3)):.2f}" if i % 11 else ""
        city, since = rng.choice(["Bern", "Köln", "Oslo"]), f"2020-{1 + i % 9:02}-{1 + i % 23:02}"
        lines.append(f"{size},{city},{since},{' '.join(rng.sample(words, 4))},{'abc'[i % 3]}")
    return "\n".join(lines) + "\n"


def fill(gallery, photos):
    (photos / "trips").mkdir(parents=True)
    (photos / "trips/cat-chair.png").write_bytes(encoded("cat", "chair"))
    (photos / "trips/cat-table.png").write_bytes(encoded("cat", "dining table", scene="snow"))
    (photos / "person.png").write_bytes(encoded("person"))
    (photos / "bird.png").write_bytes(encoded("bird"))
    (photos / "person.jpg").write_bytes(encoded("person", format="JPEG"))
    (photos / "table.png").write_bytes(encoded("dining table"))
    (photos / "phone.heic").write_bytes(heic(picture("dog", scene="night").resize((1024, 768))))
    gallery.index(photos)
    gallery.add(photos / "trips/cat-table.png", {"stars": 5})
    gallery.put("mine", encoded("dog", "chair"), {"album": ["é", "pets"], "seen": True})


def curate(gallery):
    ids = {image.name: image.id for image in gallery.images().images}
    gallery.teach("Minka", yes=ids["cat-chair.png"], no="mine", description="cat", parent="animal")
    gallery.mark("mine", {"chair": False, "snow": True})
    gallery.delete_label("night")
    gallery.library.update(append={"keywords": ["sofa"]}, id=ids["cat-chair.png"])
    gallery.delete(ids["table.png"], ignore=True)


def fill_a_named_collection(gallery):
    gallery.add([encoded("dog", "chair"), encoded("cat")], {"desk": "pets"}, ids=["mine", "gone"])
    gallery.teach("Rex", boxes={"mine": (0, 0, 0.5, 0.5), "gone": (0.5, 0, 1, 0.5)})
    gallery.delete("gone")


def make(sample, scratch):
    sample.mkdir()
    (sample / "query.png").write_bytes(encoded("cat", "chair", seed=1))
    (sample / "rows.csv").write_text(rows(6, seed=1), "utf-8")
    (scratch / "train.csv").write_text(rows(60, seed=0), "utf-8")
    data, answers = scratch / "data", {"bundles": {}, "tables": {}}
    for name in BUNDLES:
        with Gallery.open(scratch / name, SAMPLES / name) as gallery:
            answers["bundles"][name] = tags(gallery, sample)
    # One with all that a bundle can hold: regions, a text side and a vocabulary.
    newest = write_words_bundle(SAMPLES / "region-bundle", scratch / "words")
    with Gallery.open(data, newest) as gallery:
        fill(gallery, scratch / "photos")
        curate(gallery)
        answers["curation"] = curation(gallery)
        answers["photos"], answers["scores"] = photo_answers(gallery, sample)
    with Gallery.open(data, newest, collection="Acme", api_key="admin") as gallery:
        fill_a_named_collection(gallery)
        answers["named"] = work_in(gallery)
        answers["key"] = gallery.keys.create("Acme", "read", "a sample's, for no service").key
    Tables(data, collection="Acme").fit("own", scratch / "train.csv", "kind", method="paper")
    for name in "blend", "paper":
        options = "--target", "kind", "--model", name, "--method", name
        codir("tabular", "fit", scratch / "train.csv", *options, data_dir=data).check_returncode()
        answers["tables"][name] = table_answers(data, sample, name)
    codir("backup", sample / "backup.zip", data_dir=data).check_returncode()
    shutil.copytree(data, sample / "data", ignore=shutil.ignore_patterns("index", "*.lock", ".*"))
    (sample / "answers.json").write_text(json.dumps(answers, indent=1) + "\n", "utf-8")


def make_pickles(folder):
    frame = pd.read_csv(TABULAR / "release-1/rows.csv", parse_dates=["day"])
    labels = frame.pop("label")
    estimators = {
        "IFLClassifier blend": IFLClassifier(**QUICK).fit(frame, labels),
        "IFLClassifier paper": IFLClassifier("paper", **QUICK).fit(frame, labels),
        "IFLFeatures blend": IFLFeatures().fit(frame, labels),
        "IFLRegressor": IFLRegressor(n_estimators=5).fit(frame, 3 * frame["size"].fillna(0)),
    }
    folder.mkdir()
    (folder / "estimators.pickle.gz").write_bytes(gzip.compress(pickle.dumps(estimators)))
    answers = {name: np.asarray(pickled_answers(x)).tolist() for name, x in estimators.items()}
    (folder / "answers.json").write_text(json.dumps(answers) + "\n", "utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        make(SAMPLES / f"stored-{sys.argv[1]}", Path(folder))
    make_pickles(TABULAR / f"pickles-{sys.argv[1]}")
