"""Generated tables for the tests."""

import csv
import io

import numpy as np
import pandas as pd

from codir.table_io.reading import read_table
from codir.tabular.columns.extra_rows import without_extra_rows
from codir.tabular.models.fitting import prepare
from codir.tabular.requests import TrainingRequest


def customers(rows=90, seed=0):
    """A column of each kind. The plan follows from income and score, with some noise."""
    rng = np.random.default_rng(seed)
    plan = rng.integers(3, size=rows)
    joined = pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(900, size=rows), "D")
    frame = pd.DataFrame(
        {
            "Annual income": (rng.lognormal(7 + plan, 0.45)).astype(int),
            "score": (rng.normal(plan == 1, 0.35) * 1000).round(2),
            "city": rng.choice(["Zürich", "São Paulo", "Paris, TX", "O'Fallon"], rows),
            "member": rng.choice(["yes", "no"], rows),
            "joined": joined.strftime("%Y-%m-%d"),
            "plan": np.array(["basic", "café", "pro"])[plan],
        }
    )
    frame.loc[frame.index % 17 == 3, "score"] = np.nan
    return frame


def blobs(rows=60, classes=3, columns=4, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.permutation(rows) % classes
    return rng.normal(size=(rows, columns)) + 2.5 * np.eye(classes, columns)[y], y


def table_of(content, **options):
    """A frame, text or bytes, read as an upload is."""
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(index=False)
    data = content.encode() if isinstance(content, str) else content
    return without_extra_rows(read_table(data, "data.csv", **options))


def prepared(content, target="plan", **options):
    return prepare(
        table_of(content, expected=[target]), TrainingRequest.of(target=target, **options)
    )


def workbook(frame, **options):
    file = io.BytesIO()
    frame.to_excel(file, index=False, **options)
    return file.getvalue()


def csv_rows(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))
