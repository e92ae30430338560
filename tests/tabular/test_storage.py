import json
import os
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from codir.errors import InvalidInput, NotFound, Unavailable
from codir.tabular.fitting import add_rows
from codir.tabular.storage import TableModels
from tests.tabular.tables import customers, prepared, table_of

ROWS = table_of(customers(12, seed=9))


@pytest.fixture
def models(tmp_path, fitted):
    stored = TableModels(tmp_path)
    stored.put("plans", lambda: fitted)
    return stored


def test_a_model_predicts_the_same_after_a_restart(models, tmp_path, fitted):
    again = TableModels(tmp_path)
    assert again.card("plans") == fitted.card("plans")
    assert again.get("plans").predict(ROWS, True).json() == fitted.model.predict(ROWS, True).json()


def test_the_file_holds_only_json_and_plain_arrays(models, tmp_path):
    with zipfile.ZipFile(tmp_path / "plans.model") as archive:
        for name in archive.namelist():
            if name.endswith(".json"):
                assert json.loads(archive.read(name))
            else:
                assert np.load(archive.open(name), allow_pickle=False).dtype.kind in "if"


def test_a_newer_format_is_refused_and_left_untouched(models, tmp_path, fitted):
    with zipfile.ZipFile(tmp_path / "next.model", "w") as archive:
        archive.writestr("format.json", '{"format_version": 2}')
    before = (tmp_path / "next.model").read_bytes()
    for use in models.get, models.delete, lambda name: models.put(name, lambda: fitted):
        with pytest.raises(Unavailable, match="newer codir"):
            use("next")
    assert (tmp_path / "next.model").read_bytes() == before
    listed = models.cards()
    assert ([card.name for card in listed.models], len(listed.warnings)) == (["plans"], 1)


def test_a_damaged_model_is_named_and_can_be_replaced(models, tmp_path, fitted):
    os.truncate(tmp_path / "plans.model", 500)
    with pytest.raises(Unavailable, match="'plans' is damaged"):
        models.get("plans")
    models.put("plans", lambda: fitted)
    assert models.get("plans").labels == fitted.model.labels


def test_a_full_disk_leaves_the_old_model(models, tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    before = (tmp_path / "plans.model").read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(Unavailable, match="No space left"):
        models.put("plans", lambda: prepared(customers(30)).fit("paper"))
    assert (tmp_path / "plans.model").read_bytes() == before
    assert not list(tmp_path.glob("*.tmp"))


def test_two_writers_both_keep_their_rows_and_a_reader_sees_them(tmp_path):
    reader = TableModels(tmp_path)
    reader.put("m", lambda: prepared(customers(30)).fit("paper"))
    assert len(reader.get("m").labels) == 3

    def add(label):
        models, rows = TableModels(tmp_path), table_of(customers(5).assign(plan=label))
        models.put("m", lambda: add_rows(models.get("m"), rows))

    with ThreadPoolExecutor() as pool:
        list(pool.map(add, ["x", "y"]))
    assert reader.get("m").labels[-2:] == ("x", "y")


def test_a_deleted_model_is_gone(models):
    models.get("plans")
    models.delete("plans")
    for use in models.get, models.card, models.delete:
        with pytest.raises(NotFound):
            use("plans")


@pytest.mark.parametrize("name", ["", "../x", ".x", "a/b", "a\n", "é", "x" * 129])
def test_a_name_is_never_a_path(tmp_path, name):
    with pytest.raises(InvalidInput, match="cannot name"):
        TableModels(tmp_path).get(name)
