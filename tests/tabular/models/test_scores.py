"""What the card says of rare classes, and of rows that come in groups or drift."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from codir import InvalidInput, Tables
from codir.tabular.dataset.dataset import HeldOut
from codir.tabular.dataset.splits import Split
from codir.tabular.models.verdicts import auc_terms, classification_verdicts
from codir.tabular.requests import PredictRequest
from tests.tabular.made import customers, prepared, table_of


def frauds(rows, seed=0):
    rng = np.random.default_rng(seed)
    fraud = rng.random(rows) < 0.04
    return pd.DataFrame({"x": rng.normal(1.5 * fraud), "plan": np.where(fraud, "fraud", "fine")})


@pytest.fixture(scope="module")
def rare():
    return prepared(frauds(1500)).fit()


def test_the_card_shows_that_accuracy_flatters_a_rare_class(rare):
    card = rare.card("m")
    scores, (fine, fraud) = card.validation, card.validation.confusion.counts
    assert (scores.majority.label, scores.majority.accuracy) == ("fine", sum(fine) / 1500)
    assert sum(fraud) == card.class_counts["fraud"]
    assert scores.model.recall["fraud"] == fraud[1] / sum(fraud) < 0.5
    assert scores.model.precision["fine"] == fine[0] / (fine[0] + fraud[0])
    assert "Accuracy flatters" in card.warnings[0]
    half = next(at for at in scores.thresholds if at.threshold == 0.5)
    assert half.flagged == fine[1] + fraud[1]


def test_a_threshold_does_to_new_rows_what_the_card_says(rare):
    promised = next(at for at in rare.card("m").validation.thresholds if at.threshold == 0.05)
    new = frauds(4000, seed=1)
    found = rare.model.predict(table_of(new), PredictRequest.of(positive="fraud", threshold=0.05))
    flagged = np.array([p.label == "fraud" for p in found.predictions])
    assert list(flagged) == list(found.outputs[:, 1] >= 0.05)
    assert flagged[new["plan"] == "fraud"].mean() == pytest.approx(promised.recall, abs=0.15)


def test_below_its_threshold_a_class_yields_to_the_best_other(fitted):
    found = fitted.model.predict(
        table_of(customers(30)), PredictRequest.of(positive="pro", threshold=1)
    )
    assert list(found.chosen) == list(found.outputs[:, :2].argmax(axis=1))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"threshold": 0.3}, "go together"),
        ({"positive": "pro", "threshold": 30}, "from 0 to 1"),
        ({"positive": "gold", "threshold": 0.3}, "'basic', 'café', 'pro'"),
    ],
)
def test_a_wrong_threshold_is_explained(fitted, options, cause):
    with pytest.raises(InvalidInput, match=cause):
        fitted.model.predict(table_of(customers(3)), PredictRequest.of(**options))


@pytest.mark.parametrize(
    ("kind", "method"), [("group", "blend"), ("group", "paper"), ("time", "blend")]
)
def test_knowing_a_rows_neighbours_is_no_skill_once_their_column_is_named(kind, method, tmp_path):
    rng = np.random.default_rng(0)
    visit = np.repeat(np.arange(60), 4)
    frame = pd.DataFrame(rng.normal(size=(60, 3))[visit], columns=list("abc"))
    frame += rng.normal(0, 0.001, frame.shape)
    frame["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(visit, "D")
    frame["plan"] = rng.choice(["x", "y"], 60)[visit]
    tables = Tables(tmp_path)
    assert tables.evaluate(frame, target="plan", method=method).validation.model.accuracy > 0.85
    tables.fit("m", frame[:200], "plan", method=method, **{kind: "DAY"})
    card = tables.add_rows("m", frame[200:])
    assert card.validation.model.accuracy < 0.68
    assert dict(card.held_out_by) == {"kind": kind, "column": "day"}
    assert ("day" in card.importance) == (kind == "time")


def test_a_group_stays_one_however_a_program_spells_it():
    rows = "shop,x,plan\n7,1,a\n7.0,2,b\nBern,4,a\nBERN,8,b\n"
    seven, as_float, bern, in_capitals = prepared(rows, group="shop").rows.split.keys
    assert seven == as_float != bern == in_capitals


@given(
    st.lists(st.integers(0, 12), min_size=2, max_size=60).filter(lambda keys: len(set(keys)) > 1)
)
def test_no_fold_shares_a_group_or_sees_the_future(keys):
    keys = np.array(keys)
    for rest, held in Split("group", keys).folds(5):
        assert not set(keys[rest]) & set(keys[held])
    folds = Split("time", keys).folds(5)
    assert all(keys[rest].max(initial=-1) < keys[held].min() for rest, held in folds)
    assert len(folds[0][0]) and keys[folds[0][1]].max() == keys.max()
    for kind in "group", "time":
        scored = np.concatenate([held for _, held in Split(kind, keys).folds(5, past=0)])
        assert sorted(scored) == list(range(len(keys)))


def test_a_long_preview_has_the_first_rows_and_the_riskiest_with_reasons_for_the_top(rare):
    answers = rare.model.predict(table_of(frauds(1200, seed=2)))
    preview = json.loads(answers.preview())
    ranked = [preview["predictions"][place] for place in preview["order"]]
    assert [each["probabilities"]["fraud"] for each in ranked] == sorted(answers.outputs[:, 1])[
        :199:-1
    ]
    assert [each["row"] for each in preview["predictions"][:10]] == list(range(2, 12))
    assert (preview["positive"], preview["flagged"]) == ("fraud", answers.chosen.sum())
    for place in preview["order"][:100]:
        assert preview["predictions"][place]["reasons"][0]["value"] == preview["rows"][place][0]


def answering(right, y):
    """Return probabilities of 90% for the truth where `right`, and of 10% elsewhere."""
    return np.where(np.eye(2)[y] == right[:, None], 0.9, 0.1)


def test_only_a_difference_beyond_the_noise_gets_a_verdict():
    y, row = np.arange(1000) % 2, np.arange(1000)
    plain = answering(row >= 200, y)
    for wrong, verdict in (190, None), (100, "better"), (300, "worse"):
        found = classification_verdicts(HeldOut(y, answering(row < 1000 - wrong, y), plain))
        assert found == (dict.fromkeys(["accuracy", "log_loss", "auc"], verdict) if verdict else {})


def test_copies_of_rows_do_not_turn_noise_into_a_verdict():
    row = np.repeat(np.arange(100), 20)
    scored = row % 2, answering(row < 85, row % 2), answering(row >= 20, row % 2)
    assert classification_verdicts(HeldOut(*scored, row)) == {}
    assert classification_verdicts(HeldOut(*scored)) != {}


def test_an_accuracy_that_guessing_reaches_is_not_better():
    y, row = (np.arange(1000) % 10 == 0).astype(int), np.arange(1000)
    held = HeldOut(y, answering(row >= 105, y), answering(row >= 200, y))
    assert classification_verdicts(held).keys() == {"log_loss", "auc"}


@given(st.integers(0, 2**32 - 1), st.integers(2, 4))
def test_the_auc_terms_average_to_the_auc(seed, classes):
    y = np.arange(20) % classes
    scores = np.random.default_rng(seed).random((20, classes)).round(1)
    expected = np.mean([roc_auc_score(y == c, scores[:, c]) for c in range(classes)])
    assert auc_terms(y, scores).mean() == pytest.approx(expected)
