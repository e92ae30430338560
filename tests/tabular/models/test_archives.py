"""`release-2` holds what the second format added: a regression, words, clocks, zones and groups.

`python -m tests.tabular.models.test_archives` wrote it. Once released, it stays untouched.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from codir import Tables
from codir.store.blobs.folder import FolderBlobStore
from codir.tabular.models.storage import TableModels

SAMPLE = Path(__file__).parents[1] / "release-2"


def orders(rows, seed):
    rng = np.random.default_rng(seed)
    placed = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(300, size=rows), "D")
    days, hour = rng.integers(1, 30, rows), rng.integers(24, size=rows)
    words = rng.choice(["rush", "gift", "large", "small", "fragile", "blue"], (rows, 4))
    return pd.DataFrame(
        {
            "shop": rng.choice(["Łódź", "Brno", "Pécs", "Graz"], rows),
            "placed": placed.strftime("%d/%m/%y"),
            "sent": (placed + pd.to_timedelta(days, "D")).strftime("%Y-%m-%dT12:00+02:00"),
            "clock": [f"{h}:30" for h in hour],
            "note": list(map(" ".join, words)),
            "cost": days + hour / 2 + 9 * (words == "rush").any(axis=1) + rng.random(rows).round(2),
        }
    )


def answers(tables):
    found = tables.predict(SAMPLE / "rows.csv", "orders").predictions
    return [number for each in found for number in (each.value, each.low, each.high)]


@pytest.fixture
def tables(tmp_path):
    shutil.copytree(SAMPLE / "tables", tmp_path / "tables")
    return Tables(tmp_path)


def test_a_stored_regression_gives_the_same_answers(tables):
    expected = json.loads((SAMPLE / "answers.json").read_text("utf-8"))
    assert answers(tables) == pytest.approx(expected, abs=1e-4)
    card = tables.card("orders")
    assert (card.task, card.held_out_by.column) == ("regression", "shop")
    assert card.validation.model.rmse < card.validation.baseline.rmse


def test_added_rows_join_the_stored_groups(tables, tmp_path):
    """A group is stored as pandas' hash of its name, which pandas does not promise to keep."""
    assert tables.add_rows("orders", SAMPLE / "rows.csv").row_count == 66
    keys = TableModels(FolderBlobStore(tmp_path / "tables")).get("orders").predictor.rows.split.keys
    assert set(keys[60:]) <= set(keys[:60])


if __name__ == "__main__":
    SAMPLE.mkdir()
    (SAMPLE / "rows.csv").write_bytes(orders(6, seed=1).to_csv(index=False).encode("cp1250"))
    train = orders(60, seed=0).to_csv(index=False).encode("cp1250")
    Tables(SAMPLE).fit("orders", train, "cost", group="shop", encoding="windows-1250")
    (SAMPLE / "answers.json").write_text(json.dumps(answers(Tables(SAMPLE))) + "\n", "utf-8")
    (SAMPLE / "tables/.orders.lock").unlink(missing_ok=True)
