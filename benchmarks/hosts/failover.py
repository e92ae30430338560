"""Break a PostgreSQL primary that has a real standby, and check every acknowledged write.

    python -m benchmarks.hosts.failover /usr/lib/postgresql/17/bin [--times 3]

It starts its own two servers on loopback, with synchronous replication, and names both in one URL.
Exits with 1 if a write is lost, or if writing does not recover without a restart.
"""

import argparse
import itertools
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from threading import Event, Thread

import psycopg

from benchmarks.hosts.servers import Server, workspace
from benchmarks.printing import show
from codir.errors import Unavailable
from codir.settings import Settings
from codir.store.databases.choice import open_database
from codir.store.databases.interface import Database
from tests.store.made import record

AWAY_SECONDS = 2
PATIENCE_SECONDS = 20


def restart(primary: Server, standby: Server) -> tuple[Server, Server]:
    primary.kill()
    time.sleep(AWAY_SECONDS)
    primary.start()
    return primary, standby


def fail_over(primary: Server, standby: Server) -> tuple[Server, Server]:
    primary.kill()
    time.sleep(AWAY_SECONDS)
    standby.promote()
    primary.follow(standby)
    return standby, primary


def keep_writing(database: Database, acknowledged: list[str], stopping: Event) -> None:
    for id in map(str, itertools.count()):
        if stopping.wait(0.02):
            return
        with suppress(Unavailable):
            with database.write() as records:
                records.save(record(id), b"")
            acknowledged.append(id)


def seconds_until(happened: Callable[[], bool]) -> float:
    """Return how long it took, or infinity after `PATIENCE_SECONDS`."""
    began = time.monotonic()
    while time.monotonic() - began < PATIENCE_SECONDS:
        if happened():
            return time.monotonic() - began
        time.sleep(0.02)
    return float("inf")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binaries", type=Path, help="The folder that holds initdb and pg_ctl.")
    parser.add_argument("--times", type=int, default=3)
    options, rows = parser.parse_args(), []
    with workspace() as folder, ExitStack() as later:
        primary, standby = (Server(options.binaries, folder / name) for name in ("one", "two"))
        later.callback(primary.kill)
        later.callback(standby.kill)
        primary.create()
        with psycopg.connect(f"postgresql://postgres@{primary.address}", autocommit=True) as db:
            db.execute("ALTER SYSTEM SET synchronous_standby_names = '*'")
            db.execute("SELECT pg_reload_conf()")
        standby.follow(primary)
        url = f"postgresql://postgres@{primary.address},{standby.address}/postgres"
        settings = Settings(database_url=url, data_dir=folder / "host")
        database = later.enter_context(closing(open_database(settings)))
        acknowledged, stopping = [], Event()
        Thread(target=keep_writing, args=[database, acknowledged, stopping], daemon=True).start()
        later.callback(stopping.set)
        for fault in options.times * [restart, fail_over]:
            time.sleep(1)
            primary, standby = fault(primary, standby)
            before = len(acknowledged)
            seconds = seconds_until(lambda before=before: len(acknowledged) > before)
            ids = [*acknowledged]
            with database.read() as records:
                lost = sum(records.by_id(id) is None for id in ids)
            rows.append((fault.__name__, len(ids), lost, seconds))
    show("Faults of the primary", ["fault", "writes so far", "lost", "seconds to recover"], rows)
    sys.exit(any(lost or seconds > PATIENCE_SECONDS for _, _, lost, seconds in rows))


if __name__ == "__main__":
    main()
