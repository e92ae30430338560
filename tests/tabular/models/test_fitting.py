import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from codir.errors import InvalidInput, TooLarge
from codir.escaping import inert
from codir.tabular.columns.inspection import inspect
from codir.tabular.learners.classifier import Classifier
from codir.tabular.models.fitting import add_rows
from codir.tabular.models.model import TableModel
from codir.tabular.requests import PredictRequest
from codir.tabular.results import Predictions
from codir.tabular.settings import Hyperparameters
from tests.tabular.made import csv_rows, customers, prepared, table_of


def test_the_card_scores_the_model_beside_the_baseline(fitted):
    card = fitted.card("plans")
    scores = card.validation
    assert scores.row_count == card.row_count == sum(card.class_counts.values()) == 90
    assert scores.model.accuracy > 0.8
    assert scores.model.log_loss < scores.baseline.log_loss
    assert list(scores.model.recall) == card.classes == ["basic", "café", "pro"]
    assert set(list(card.importance)[:2]) == {"Annual income", "score"}
    assert sum(card.importance.values()) == pytest.approx(1)
    assert card.warnings == []


@pytest.mark.parametrize("method", ["blend", "paper"])
def test_the_card_finds_no_skill_in_shuffled_labels(method):
    frame = customers(200).assign(plan=np.random.default_rng(5).choice(["a", "b"], 200))
    scores = prepared(frame, method=method).fit().card("noise").validation.model
    assert scores.accuracy < 0.6
    assert scores.auc < 0.6


def test_inspecting_gives_types_gaps_and_the_first_rows():
    found = inspect(table_of(customers()))
    kinds = ["number", "number", "category", "category", "date", "category"]
    assert [column.type for column in found.columns] == kinds
    assert (found.row_count, found.columns[1].missing, len(found.rows)) == (90, 6, 10)


def test_dropped_columns_and_unlabelled_rows_are_named():
    frame = customers().assign(line=range(90), key=[f"k{n}" for n in range(90)], notes="", vat=8)
    frame.loc[[0, 5], "plan"] = ["", "?"]
    found = prepared(frame, ignore=["CITY"])
    assert [field.name for field in found.fields] == ["Annual income", "joined", "member", "score"]
    assert [warning.split("'")[1] for warning in found.left_out] == ["key", "line", "notes", "vat"]
    assert len(found.rows.y) == 88
    assert "row 2 (''), row 7 ('?')" in found.warnings[0]


def test_a_column_that_gives_the_label_away_is_named():
    frame = customers()
    frame["fee"] = frame["plan"].map({"basic": 5, "café": 9, "pro": 7})
    [warning] = prepared(frame, method="paper").fit().warnings()
    assert "'fee' gives 'plan' away" in warning


@pytest.mark.parametrize("method", ["blend", "paper"])
def test_labels_stay_as_typed_with_sorted_rows_and_a_class_of_one(method):
    labels = np.repeat(["1", "01", "hid", "hId", "1.0"], [25, 25, 25, 25, 1])
    x = pd.factorize(labels)[0] * 10 + np.random.default_rng(0).random(101)
    fit = prepared(pd.DataFrame({"x": x, "plan": labels}), method=method).fit()
    answer = json.loads(fit.model.predict(table_of("x\n0.5\n10.5\n20.5\n30.5\n")).json())
    assert [p["label"] for p in answer["predictions"]] == ["1", "01", "hid", "hId"]
    assert set(answer["predictions"][0]["probabilities"]) == set(labels)
    assert any("'1.0' (1)" in warning for warning in fit.card("m").warnings)


@pytest.mark.parametrize("method", ["blend", "paper"])
def test_two_rows_are_enough_to_fit_but_not_to_score(method):
    fit = prepared("x,plan\n1,a\n9,b\n", method=method).fit()
    answers = fit.model.predict(table_of("x\n1e308\n2\n"), PredictRequest.of(explain=True))
    assert fit.card("m").validation is None
    np.testing.assert_allclose(answers.outputs.sum(axis=1), 1)
    assert answers.distances[1, 0] < answers.distances[1, 1]


@pytest.mark.parametrize(
    ("change", "error", "cause"),
    [
        ({"plan": "pro"}, InvalidInput, "only one class, 'pro'"),
        ({"plan": ""}, InvalidInput, "is empty"),
        ({"plan": [f"c{n % 201}" for n in range(450)]}, TooLarge, "201 classes"),
    ],
)
def test_a_target_that_cannot_be_learned_is_refused(change, error, cause):
    with pytest.raises(error, match=cause):
        prepared(customers(450).assign(**change))


def test_a_mistyped_target_or_a_table_without_columns_is_explained():
    with pytest.raises(InvalidInput, match=r"no column 'plann', the target. Did you mean 'plan'"):
        prepared(customers(), target="plann")
    with pytest.raises(InvalidInput, match=r"no column to learn from.*'x' .* constant"):
        prepared("x,plan\n1,a\n1,b\n")


def test_rows_that_lack_a_column_are_refused_by_its_name(fitted):
    with pytest.raises(InvalidInput, match=r"lacks columns that the model needs: 'city'\."):
        fitted.model.predict(table_of(customers(3).drop(columns="city")))


def test_a_new_category_counts_as_missing_and_a_respelled_one_is_known(fitted):
    rows = customers(1).loc[[0] * 4].assign(city=["Oslo", "", "ZU\u0308RICH", "Zürich"])
    answers = fitted.model.predict(table_of(rows))
    np.testing.assert_allclose(answers.outputs[::2], answers.outputs[1::2])
    [warning] = answers.warnings
    assert "row 2 ('Oslo') was never seen" in warning


def test_a_row_gets_the_same_answer_alone_as_in_a_batch(fitted):
    rows = customers(600, seed=2)
    together = fitted.model.predict(table_of(rows)).outputs
    alone = fitted.model.predict(table_of(rows[-1:])).outputs
    np.testing.assert_allclose(alone[0], together[-1], atol=1e-9)


def test_a_class_of_a_few_added_rows_is_predicted(fitted):
    rich = customers(8, seed=3).assign(plan="vip", score=np.linspace(9000, 9500, 8))
    grown = add_rows(fitted.model, table_of(rich[:5])).model
    assert [row["prediction"] for row in csv_rows(grown.predict(table_of(rich[5:])).csv())] == [
        "vip"
    ] * 3


def test_added_rows_cannot_take_their_labels_from_a_column_that_the_model_reads(fitted):
    with pytest.raises(InvalidInput, match="predicts 'plan' from 'city'"):
        add_rows(fitted.model, table_of(customers(5)), target="city")


def test_evaluating_counts_an_unknown_label_as_wrong(fitted):
    rows = customers(40, seed=4)
    rows.loc[:3, "plan"] = "vip"
    found = fitted.model.evaluate(table_of(rows))
    scores, [warning] = found.validation, found.warnings
    assert 0.7 < scores.model.accuracy <= 0.9
    assert scores.model.recall["vip"] == 0
    assert "'vip'" in warning


def test_json_and_csv_answers_agree_and_csv_keeps_the_rows_as_sent(fitted):
    rows = customers()[:3].assign(prediction=["mine", "=1+1", "-5"])
    answers = fitted.model.predict(table_of(rows), PredictRequest.of(explain=True))
    predictions, lines = (
        Predictions.model_validate_json(answers.json()).predictions,
        csv_rows(answers.csv()),
    )
    assert [line["prediction"] for line in lines] == ["mine", "'=1+1", "-5"]
    for prediction, line in zip(predictions, lines, strict=True):
        assert line["prediction_new"] == prediction.label
        assert float(line["probability_pro"]) == round(prediction.probabilities["pro"], 6)
        assert float(line[f"distance_{line['plan']}"]) == prediction.distances[line["plan"]] == 0


@pytest.mark.parametrize(
    "cell", ["=A1", "+A1", "-2+3", "@SUM(1)", " =1", "\t=1", "-1 cmd", "-$A$1"]
)
def test_a_formula_stays_text(cell):
    assert inert(cell) == f"'{cell}"


@pytest.mark.parametrize(
    "cell", ["-", "+", "-1.5", "+3", "-1,5", "-1e-3", "-12%", "-$5", "-3,50 €", "a=b", ""]
)
def test_a_number_or_a_lone_sign_is_left_as_it_is(cell):
    assert inert(cell) == cell


awkward = st.one_of(
    st.none(),
    st.booleans(),
    st.floats(),
    st.integers(-3, 3),
    st.text(max_size=4),
    st.sampled_from(["1,234", "1.234", "5%", "31/12/99", "0000-00-00", "1 May 24 25:61", "99999"]),
)


@pytest.mark.filterwarnings("error")
@given(
    st.lists(st.fixed_dictionaries({"a": awkward, "b": awkward}), min_size=3, max_size=9),
    st.sampled_from(["blend", "paper"]),
)
def test_any_cells_give_finite_answers_or_a_message(rows, method):
    labelled = [row | {"plan": "xyz"[n % 3]} for n, row in enumerate(rows)]
    try:
        found = prepared(json.dumps(labelled))
    except InvalidInput as error:
        assert "no column to learn from" in str(error)
        return
    classifier, _ = Classifier.fit(found.rows, Hyperparameters(method, 2, n_estimators=2), jobs=1)
    model = TableModel(found.target, found.labels, found.fields, classifier, ())
    swapped = [{"a": row["b"], "b": row["a"]} for row in rows]
    answers = model.predict(table_of(json.dumps(swapped)), PredictRequest.of(explain=True))
    np.testing.assert_allclose(answers.outputs.sum(axis=1), 1)
    assert np.isfinite(answers.distances).all()
