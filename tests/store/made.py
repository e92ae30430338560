"""Records that need no model."""

import numpy as np

from codir.store.records.record import Analysis, Content, Record

SIZE = 4


def record(id, vector=(1, 0, 0, 0), labels=(), number=0, **metadata):
    factors = f"factors of {id}".encode()
    analysis = Analysis(dict.fromkeys(labels, 0.9), np.array(vector, np.float32), factors, None)
    content = Content(f"hash of {id}", 8, 8, {}, analysis)
    return Record(str(id), f"{id}.jpg", content, metadata, uploaded=True, number=number)
