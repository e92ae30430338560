"""A record as rows of the tables, and back."""

import json
import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from sqlalchemy import Row, Table

from codir.store.records import schema
from codir.store.records.record import Analysis, Content, Record, Source

Values = dict[str, Any]


def image_row(record: Record) -> Values:
    content = record.content
    return analysis_row(content.analysis) | {
        "id": record.id,
        "name": record.name,
        "given": json.dumps(record.given),
        "uploaded": record.uploaded,
        "orphan": not (record.uploaded or record.sources),
        "hash": content.hash,
        "width": content.width,
        "height": content.height,
        "exif": json.dumps(content.exif),
    }


def analysis_row(analysis: Analysis) -> Values:
    return {
        "labels": json.dumps(analysis.labels),
        "vector": analysis.vector.astype("<f4").tobytes(),
        "factors": analysis.factors,
        "embedding": analysis.embedding,
    }


def part_rows(record: Record) -> dict[Table, list[Values]]:
    """Its rows in the tables beside `images`, but for the preview."""
    own: Values = {"number": record.number}
    amended = record.marks or record.shown is not None
    return {
        schema.sources: [own | _source_row(x) for x in record.sources],
        schema.marks: [own | {"label": label, "yes": yes} for label, yes in record.marks.items()],
        schema.shown: [own | {"labels": json.dumps(record.labels)}] if amended else [],
    }


def record_of(image: Row[Any], sources: Sequence[Row[Any]], marks: Sequence[Row[Any]]) -> Record:
    exif = json.loads(image.exif)
    return Record(
        id=image.id,
        name=image.name,
        content=Content(image.hash, image.width, image.height, exif, analysis_of(image)),
        given=json.loads(image.given),
        sources=tuple(map(_source_of, sources)),
        uploaded=image.uploaded,
        number=image.number,
        marks={mark.label: mark.yes for mark in marks},
        shown=image.shown and json.loads(image.shown),
    )


def analysis_of(row: Row[Any]) -> Analysis:
    vector = np.frombuffer(row.vector, "<f4")
    return Analysis(json.loads(row.labels), vector, row.factors, row.embedding)


def _source_row(source: Source) -> Values:
    return vars(source) | {
        "path": os.fsencode(source.path),
        "metadata": json.dumps(source.metadata),
    }


def _source_of(row: Row[Any]) -> Source:
    stored = row.size, row.mtime_ns, row.folder, row.root, row.companions
    return Source(os.fsdecode(row.path), *stored, json.loads(row.metadata), row.raw_hash)
