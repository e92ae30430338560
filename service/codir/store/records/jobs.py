"""The jobs table: background work that is waiting, under way, or has ended."""

import json
import time
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

from sqlalchemy import ColumnElement, delete, select, update

from codir.store.records.queries import Records
from codir.store.records.schema import jobs
from codir.store.records.statements import upsert

State = Literal["queued", "running", "done", "failed", "cancelled"]
UNFINISHED = "queued", "running"
_KEPT_NS = 30 * 86_400 * 10**9


@dataclass(frozen=True)
class Job:
    """One row. A job that is submitted again under its `key` takes the row over."""

    key: str
    kind: str
    host: str = ""  # The only host that may run it, since it names that host's folders.
    payload: dict[str, Any] = field(default_factory=dict)
    state: State = "queued"
    progress: dict[str, Any] | None = None
    error: str | None = None
    is_wrong_input: bool = False  # The error is the user's to correct.
    updated_ns: int = 0


def save(records: Records, job: Job) -> None:
    """Store a job as it is now, and forget those that ended over 30 days ago."""
    row = asdict(replace(job, updated_ns=time.time_ns()))
    row |= {"payload": json.dumps(job.payload), "progress": json.dumps(job.progress)}
    upsert(records.db, jobs, [row])
    is_old = jobs.c.updated_ns < time.time_ns() - _KEPT_NS
    records.db.execute(delete(jobs).where(is_old, jobs.c.state.not_in(UNFINISHED)))


def cancel(records: Records, key: str) -> None:
    """Call a job off, and clear its failure. If it is running, it stops at its next step."""
    own = update(jobs).where(jobs.c.key == key, jobs.c.state != "done")
    records.db.execute(own.values(state="cancelled", error=None))


def remove(records: Records, key: str) -> None:
    records.db.execute(delete(jobs).where(jobs.c.key == key))


def remove_those_of_hosts(records: Records) -> None:
    """Remove the jobs that name folders, which a restored copy must not go on to read."""
    records.db.execute(delete(jobs).where(jobs.c.host != ""))


def by_key(records: Records, key: str) -> Job | None:
    return next(iter(_select(records, jobs.c.key == key)), None)


def everything(records: Records) -> list[Job]:
    """Return all jobs, the least recently changed first."""
    return _select(records)


def undone(records: Records, host: str) -> list[Job]:
    """Return the queued, running and failed jobs that a host may run, the oldest first."""
    states = *UNFINISHED, "failed"
    return _select(records, jobs.c.state.in_(states), jobs.c.host.in_(["", host]))


def _select(records: Records, *conditions: ColumnElement[bool]) -> list[Job]:
    rows = records.db.execute(select(jobs).where(*conditions).order_by(jobs.c.updated_ns))
    return [
        Job(
            **row._asdict()
            | {name: json.loads(getattr(row, name)) for name in ("payload", "progress")}
        )
        for row in rows
    ]
