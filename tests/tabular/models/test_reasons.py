import numpy as np
import pandas as pd
import pytest

from codir import Tables
from codir.errors import TooLarge
from codir.tabular.models import reasons
from codir.tabular.requests import PredictRequest
from tests.tabular.made import customers, prepared, table_of

WHY = PredictRequest.of(reasons=True)


@pytest.mark.parametrize("method", ["blend", "paper"])
def test_changing_the_first_named_column_moves_the_answer_more_than_another(method, fitted):
    model = fitted.model if method == "blend" else prepared(customers(), method=method).fit().model
    rows, others = customers(20, seed=5), customers(60, seed=6)
    found = model.predict(table_of(rows), WHY)

    def moved(rank):
        changed = pd.concat(
            others.assign(**rows.iloc[n].drop(prediction.reasons[rank].column))
            for n, prediction in enumerate(found.predictions)
        )
        after = model.predict(table_of(changed)).outputs.reshape(20, 60, -1).mean(axis=1)
        return np.abs(found.outputs - after)[np.arange(20), found.chosen]

    first = moved(0)
    assert (first > moved(1)).mean() >= 0.8
    assert (first > moved(-1)).all()
    claimed = [abs(prediction.reasons[0].effect) for prediction in found.predictions]
    assert np.abs(first - claimed).mean() < 0.1


def test_reasons_use_the_rows_own_headers_and_cells(fitted):
    rows = customers(1).assign(**{"Annual income": "$9,100"}).rename(columns=str.upper)
    [found] = fitted.model.predict(table_of(rows), WHY).predictions
    assert ("ANNUAL INCOME", "$9,100") in [
        (reason.column, reason.value) for reason in found.reasons
    ]
    sizes = [abs(reason.effect) for reason in found.reasons]
    assert sizes == sorted(sizes, reverse=True)


def test_reasons_for_too_many_rows_are_refused(fitted, monkeypatch):
    monkeypatch.setattr(reasons, "MAX_REASONS", 50)
    with pytest.raises(TooLarge, match="at most 10 rows"):
        fitted.model.predict(table_of(customers(11)), WHY)


def test_a_gap_between_dates_is_learned_and_blamed_on_both(tmp_path):
    rng = np.random.default_rng(0)
    ordered = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(1500, size=150), "D")
    took = rng.integers(20, size=150)
    frame = pd.DataFrame({"ordered": ordered, "shipped": ordered + pd.to_timedelta(took, "D")})
    frame = frame.assign(items=rng.integers(9, size=150), late=took > 9)
    card = Tables(tmp_path).fit("m", frame, "late")
    assert card.validation.model.accuracy > 0.95
    [found] = Tables(tmp_path).predict(frame[:1], "m", reasons=True).predictions
    assert found.reasons[-1].column == list(card.importance)[-1] == "items"
    eighths = frame["ordered"].sort_values().iloc[[9, 28, 46, 65, 84, 103, 121, 140]]
    moved = Tables(tmp_path).predict(frame.iloc[[0] * 8].assign(ordered=eighths.to_numpy()), "m")
    usual = np.mean([each.probabilities[found.label] for each in moved.predictions])
    effects = {reason.column: reason.effect for reason in found.reasons}
    assert effects["ordered"] == pytest.approx(found.probabilities[found.label] - usual, abs=1e-4)


def test_rare_words_are_learned_stored_and_named_as_the_reason(tmp_path):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=500)

    def notes(own):
        common = rng.integers(110, size=(500, 12))
        return [
            " ".join([*(f"c{n}" for n in row), f"w{o}"]) for row, o in zip(common, own, strict=True)
        ]

    telling = notes(2 * rng.integers(25, size=500) + y)
    frame = pd.DataFrame({"aside": notes(0 * y), "note": telling, "y": y})
    Tables(tmp_path).fit("m", frame[:480], "y")
    found = Tables(tmp_path).predict(frame[480:], "m", reasons=True).predictions
    assert np.mean([p.label == str(truth) for p, truth in zip(found, y[480:], strict=True)]) >= 0.85
    assert np.mean([p.reasons[0].column == "note" for p in found]) > 0.6
