"""What the commands print. Results go to standard output, and all else to standard error."""

import logging
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

from codir.escaping import one_line


class Advance(Protocol):
    def __call__(self, done: int, total: int) -> None: ...


def note(message: str) -> None:
    print(one_line(message), file=sys.stderr)


class LogNotes(logging.Handler):
    """Shows the log of a command that sets up none of its own."""

    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


def complain(message: str) -> None:
    note(f"Error: {message}")


def table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    drawn = Table(
        *(Column(Text(one_line(name)), overflow="fold") for name in headers),
        box=None,
        pad_edge=False,
    )
    for row in rows:
        drawn.add_row(*(Text(one_line(cell)) for cell in row))
    # In a pipe, a row stays on one line.
    Console(width=None if sys.stdout.isatty() else 10_000).print(drawn)


@contextmanager
def progress_bar(title: str) -> Iterator[Advance]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = title, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    console = Console(stderr=True)
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total or None)
