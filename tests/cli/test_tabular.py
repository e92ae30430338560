import json
import shutil

import pandas as pd
import pytest
from typer.testing import CliRunner

from codir import Tables
from codir.cli import app
from codir.errors import InvalidInput
from tests.conftest import SAMPLES
from tests.tabular.made import csv_rows, customers


@pytest.fixture
def tabular(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CODIR_DATA_DIR", str(tmp_path / "data"))
    customers(60).assign(vat=8).to_csv("My plans.csv", index=False)
    customers(20, seed=1).to_csv("new.csv", index=False)
    return lambda *words: CliRunner().invoke(app, ["tabular", *words], catch_exceptions=False)


def test_a_model_is_fitted_used_scored_and_grown(tabular):
    fit = tabular("fit", "My plans.csv", "--target", "plan")
    assert "plain LightGBM" in fit.stdout
    assert "Warning: Column 'vat' was left out" in fit.stderr
    assert "--model My-plans" in fit.stderr

    rows = csv_rows(tabular("predict", "new.csv", "--model", "My-plans").stdout)
    accuracy = sum(row["prediction"] == row["plan"] for row in rows) / 20
    scores = json.loads(tabular("evaluate", "new.csv", "--model", "My-plans", "--json").stdout)
    assert scores["validation"]["model"]["accuracy"] == accuracy > 0.7

    grown = tabular("fit", "new.csv", "--model", "My-plans", "--add", "--json")
    assert json.loads(grown.stdout)["row_count"] == 80


def test_predicting_and_scoring_at_once_store_nothing(tabular, tmp_path):
    options = "--target", "plan", "--method", "paper"
    answer = tabular("predict", "new.csv", "--train", "My plans.csv", "--json", *options)
    assert len(json.loads(answer.stdout)["predictions"]) == 20
    assert "on 60 held-out rows" in tabular("evaluate", "My plans.csv", *options).stdout
    assert not (tmp_path / "data").exists()


def test_a_mistyped_file_name_is_not_blamed_on_the_data_folder(tabular, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"nwe\.csv"):
        tabular("fit", "nwe.csv", "--target", "plan")
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["fit", "new.csv"], "`target`. new.csv has 'Annual income', 'score'"),
        (["predict", "new.csv"], "Name a stored `model`"),
        (["predict", "new.csv", "--train", "a.csv", "--out", "./a.csv"], "would overwrite a.csv"),
        (["evaluate", "new.csv", "--model", "m", "--ignore", "city"], "as it was fitted"),
    ],
)
def test_missing_or_clashing_options_are_explained(tabular, words, cause):
    with pytest.raises(InvalidInput, match=cause):
        tabular(*words)


def test_a_number_is_scored_by_time_and_predicted_into_a_workbook(tabular, tmp_path):
    fit = tabular("fit", "My plans.csv", "--target", "score", "--time", "joined", "--model", "m")
    assert "RMSE" in fit.stdout and "interval holds" in fit.stdout
    customers(3).to_excel("new.xlsx", index=False)
    tabular("predict", "new.xlsx", "--model", "m", "--reasons", "--out", "answers.xlsx")
    found = pd.read_excel("answers.xlsx", engine="calamine")
    assert found["prediction"].between(found["prediction_low"], found["prediction_high"]).all()
    assert found["reason_1"].str.contains(" = ").all()
    with pytest.raises(InvalidInput, match=r"new\.csv, which is no \.xlsx file"):
        tabular("predict", "new.csv", "--model", "m", "--out", "other.xlsx")
    assert not (tmp_path / "other.xlsx").exists()


def test_two_classes_get_the_majority_the_confusion_and_thresholds(tabular):
    printed = tabular("evaluate", "My plans.csv", "--target", "member", "--method", "paper").stdout
    for part in "Always answering", "precision of yes", "truth, answered as", "threshold for":
        assert part in printed


def test_a_fit_replaces_its_files_namesake_only_if_nothing_is_lost(tabular):
    def fit(*words):
        return json.loads(tabular("fit", "new.csv", "--json", *words).stdout)

    for _ in range(2):
        assert fit("--target", "PLAN", "--method", "paper")["added_rows"] == 0
    with pytest.raises(InvalidInput, match=r"predicts 'plan'.* replace it with --model new"):
        fit("--target", "city")
    assert fit("--add")["added_rows"] == 20
    with pytest.raises(InvalidInput, match="rows that were added"):
        fit("--target", "plan")
    card = fit("--target", "city", "--method", "paper", "--model", "new", "--types", "score:text")
    assert (card["target"], card["columns"][-1]["type"]) == ("city", "text")


def test_an_older_namesake_is_kept_if_it_has_more_rows_than_the_file(tabular, tmp_path):
    shutil.copytree(SAMPLES / "stored-2/data/tables", tmp_path / "data/tables")
    shutil.copy(SAMPLES / "stored-2/rows.csv", "paper.csv")
    target = Tables(tmp_path / "data").card("paper").target
    with pytest.raises(InvalidInput, match="rows that were added"):
        tabular("fit", "paper.csv", "--target", target)
