"""The largest table that is read. docs/tables.md states the same figures."""

from codir.errors import TooLarge

MAX_BYTES = 256 * 2**20
MAX_UNPACKED_BYTES = 1024 * 2**20  # XLSX and Parquet are compressed
MAX_ROWS = 1_000_000
MAX_COLUMNS = 2000
MAX_CELLS = 30_000_000
HEADER_WITHIN = 50  # rows that are not empty


def check_shape(name: str, rows: int, columns: int) -> None:
    if rows > MAX_ROWS:
        raise TooLarge(f"{name} has more than {MAX_ROWS:,} rows, the limit. Send it in parts.")
    if columns > MAX_COLUMNS:
        raise TooLarge(f"{name} has {columns:,} columns. The limit is {MAX_COLUMNS:,}: drop some.")
    if rows * columns > MAX_CELLS:
        raise TooLarge(
            f"{name} has more than {MAX_CELLS:,} cells, the limit. Send fewer rows or columns."
        )


def check_bytes(name: str, size: int, unpacked: bool = False) -> None:
    limit, verb = (MAX_UNPACKED_BYTES, "unpacks to") if unpacked else (MAX_BYTES, "has")
    if size > limit:
        raise TooLarge(
            f"{name} {verb} more than {limit // 2**20:,} MB, the limit. Send fewer rows or columns."
        )
