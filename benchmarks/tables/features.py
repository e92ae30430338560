"""Labels that lie in free text, or in the time between two dates, beside hand-made features.

    python -m benchmarks.tables.features [--captions FILE]

codir gets each table as a CSV file. The rivals are TF-IDF with logistic regression, on words and on
words and pairs, and LightGBM with the gap as a column. Each is scored on a third of the rows.
FILE is COCO's captions, beside its instances: the label is the kind of the photo's largest object.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from benchmarks.printing import show
from codir import Tables

ROWS = 3000


def bystanders(rng, rows):
    return {"amount": rng.lognormal(4, 1, rows).round(2), "region": rng.choice(list("NESW"), rows)}


def tickets(rng):
    """Each topic has 150 words of its own, thinly spread among 2,000 common ones."""
    topic = rng.integers(4, size=ROWS)
    odds = 1 / np.arange(1, 2001)

    def note(own):
        common = [f"word{n}" for n in rng.choice(2000, rng.integers(6, 20), p=odds / odds.sum())]
        topics = np.where(rng.random(3) < 0.75, own, rng.integers(4, size=3))
        return " ".join(rng.permutation(common + [f"t{t}x{rng.integers(150)}" for t in topics]))

    return pd.DataFrame({"text": list(map(note, topic)), **bystanders(rng, ROWS), "label": topic})


def captions(file, rng):
    instances = json.loads(file.with_name(file.name.replace("captions", "instances")).read_text())
    kinds = {kind["id"]: kind["supercategory"] for kind in instances["categories"]}
    by_size = sorted(instances["annotations"], key=lambda x: x["bbox"][2] * x["bbox"][3])
    largest = {x["image_id"]: kinds[x["category_id"]] for x in by_size}
    said = {x["image_id"]: x["caption"] for x in json.loads(file.read_text())["annotations"]}
    rows = [(text, largest[photo]) for photo, text in said.items() if photo in largest]
    frame = pd.DataFrame(rows, columns=["text", "label"]).sample(frac=1, random_state=0)
    return frame.assign(**bystanders(rng, len(frame)))


def deliveries(rng):
    """Late is more than ten days, give or take one."""
    ordered = pd.Timestamp("2019-01-01") + pd.to_timedelta(rng.integers(1800, size=ROWS), "D")
    took = rng.integers(1, 21, ROWS)
    dates = {"ordered": ordered, "delivered": ordered + pd.to_timedelta(took, "D")}
    return pd.DataFrame(
        {**dates, **bystanders(rng, ROWS), "label": took + rng.normal(size=ROWS) > 10.5}
    )


def by_words(train, test):
    """The best of four settings on the test rows, which favours the rival."""
    models = [
        make_pipeline(TfidfVectorizer(ngram_range=(1, n)), LogisticRegression(C=c, max_iter=500))
        for n in (1, 2)
        for c in (1, 10)
    ]
    return max(
        m.fit(train["text"], train["label"]).score(test["text"], test["label"]) for m in models
    )


def by_gap(train, test):
    def made(rows):
        return rows[["amount"]].assign(gap=(rows["delivered"] - rows["ordered"]).dt.days)

    model = LGBMClassifier(verbose=-1, n_jobs=1).fit(made(train), train["label"])
    return model.score(made(test), test["label"])


def compare(frame, rival):
    frame = frame.astype({"label": str})
    train, test = frame[len(frame) // 3 :], frame[: len(frame) // 3]
    sent = [rows.to_csv(index=False).encode() for rows in (test, train)]
    found = Tables().predict(sent[0], train=sent[1], target="label").predictions
    ours = (test["label"] == [prediction.label for prediction in found]).mean()
    return len(frame), f"{100 * rival(train, test):.1f}", f"{100 * ours:.1f}"


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--captions", type=Path, metavar="FILE")
    options, rng = parser.parse_args(), np.random.default_rng(0)
    jobs = {"tickets": (tickets(rng), by_words), "deliveries": (deliveries(rng), by_gap)}
    if options.captions:
        jobs["captions"] = captions(options.captions, rng), by_words
    rows = ((name, *compare(*job)) for name, job in jobs.items())
    show("Accuracy", ["table", "rows", "hand-made features", "codir"], rows)


if __name__ == "__main__":
    main()
