"""The first call into each native library, made before any two threads can make it at once.

A first call sets up static state under a C++ or Rust guard, and may import more modules. One thread
can then hold the guard and want the GIL, while another holds the GIL and wants the guard.
"""

import datetime
import io
import zipfile
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from codir.table_io.reading import read_table
from codir.tabular.columns.fields import ColumnReader
from codir.tabular.columns.terms import terms_of
from codir.tabular.dataset.dataset import Dataset
from codir.tabular.learners.blend import Ensemble
from codir.tabular.learners.regression import Regression
from codir.tabular.settings import Hyperparameters

_WORKBOOK = {
    "_rels/.rels": '<Relationships><Relationship Id="a" Target="xl/workbook.xml" Type="'
    'http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument"/>'
    "</Relationships>",
    "xl/workbook.xml": '<workbook xmlns:r="r"><sheets><sheet name="a" r:id="a"/></sheets>'
    "</workbook>",
    "xl/_rels/workbook.xml.rels": '<Relationships><Relationship Id="a" Target="worksheets/a.xml" '
    'Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/worksheet"/>'
    "</Relationships>",
    "xl/worksheets/a.xml": '<worksheet><sheetData><row><c t="str"><v>a</v></c></row>'
    '<row><c t="d"><v>2024-01-31</v></c></row></sheetData></worksheet>',
}


def _read() -> None:
    """Read a tiny file of each format."""
    workbook, parquet = io.BytesIO(), io.BytesIO()
    with zipfile.ZipFile(workbook, "w") as archive:
        for path, xml in _WORKBOOK.items():
            archive.writestr(path, xml)
    pq.write_table(pa.table({"a": [datetime.date(2024, 1, 31)]}), parquet)
    for data in b'a;b\n"1,5";c\n', workbook.getvalue(), parquet.getvalue():
        ColumnReader(read_table(data, "sample")).infer("a")


def _learn() -> None:
    """Fit each learner on eight rows."""
    x, y = np.arange(8.0)[:, None], np.arange(8) % 2
    terms = terms_of([pa.array(["a b"] * 8)])
    data = Dataset(x, y, 2, np.zeros(1, bool), Hyperparameters(n_estimators=1), 1, terms)
    data.run([lambda: Ensemble.fit(data, None).logits(data.inputs)])
    Regression.fit(
        replace(data, y=x[:, 0], classes=0, settings=Hyperparameters(inner_folds=2, n_estimators=1))
    )


# At import, since Python lets one thread import a module while the others wait.
_read()
_learn()
