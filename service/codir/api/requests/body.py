"""A request's body, received into one temporary file.

However many files a request carries, it waits its turn with one descriptor and at most 1 MB of
memory. Starlette's form parser would hold that much for each of them.
"""

import threading
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile

from fastapi import Request
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from codir.errors import InvalidInput, TooLarge, Unavailable

MAX_TEXT_BYTES = 2**20
_MAX_TEXT_FIELDS = 32


@dataclass
class Part:
    """One part of a multipart body, or the whole of any other body."""

    field: str
    name: str
    start: int
    size: int
    _read: Callable[[int, int], bytes]

    def read(self, size: int = -1, /) -> bytes:
        """The part from its start, or only the first `size` bytes of it."""
        return self._read(self.start, self.size if size < 0 else min(size, self.size))

    def text(self) -> str:
        what = f"The field `{self.field}`" if self.field else "The body"
        if self.size > MAX_TEXT_BYTES:
            raise TooLarge(f"{what} is over the limit of 1 MB for text. Send less.")
        try:
            return self.read().decode("utf-8-sig")
        except UnicodeDecodeError:
            raise InvalidInput(f"{what} is not text. Send it as UTF-8.") from None


class Body:
    def __init__(self) -> None:
        self.raw: Part | None = None
        self._spool = SpooledTemporaryFile(max_size=2**20)  # noqa: SIM115
        self._parts: list[Part] = []
        self._reading = threading.Lock()

    def files(self, field: str) -> list[Part]:
        # A form sends an input that was left blank as an empty part without a name.
        return [part for part in self._parts if part.field == field and (part.name or part.size)]

    def text(self, field: str) -> str | None:
        parts = self.files(field)
        return parts[-1].text() if parts else None

    def begin(self, field: str = "", name: str = "") -> Part:
        self._parts.append(Part(field, name, self._spool.tell(), 0, self._read))
        return self._parts[-1]

    def write(self, data: bytes) -> None:
        self._parts[-1].size += len(data)
        try:
            self._spool.write(data)
            self._spool.flush()  # Or a full disk would show later, as a file that cannot be read.
        except OSError as error:
            raise Unavailable(
                f"The upload could not be buffered: {error.strerror}. "
                "Make room in the service's temporary folder, or point TMPDIR at another."
            ) from error

    def close(self) -> None:
        with suppress(OSError):  # It tries once more to write what the disk refused.
            self._spool.close()

    def _read(self, start: int, size: int) -> bytes:
        with self._reading:
            self._spool.seek(start)
            return self._spool.read(size)


@asynccontextmanager
async def received(request: Request, *fields: str) -> AsyncIterator[Body]:
    """Receive the body. Where `fields` are named, any other multipart field is refused."""
    kind, options = parse_options_header(request.headers.get("content-type"))
    with closing(Body()) as body:
        if kind.lower() == b"multipart/form-data":
            splitter = _Splitter(body, fields, request.app.state.settings.max_files)
            await splitter.split(request.stream(), options.get(b"boundary", b""))
        else:
            raw = body.begin()
            async for chunk in request.stream():
                body.write(chunk)
            body.raw = raw if raw.size else None
        yield body


class _Splitter:
    """Writes the parts of a multipart stream into a `Body`, counting them as they come."""

    def __init__(self, body: Body, fields: Sequence[str], max_files: int) -> None:
        self._body, self._fields, self._max_files = body, fields, max_files
        self._files = self._texts = 0
        self._headers = bytearray()
        self._ended = False

    async def split(self, stream: AsyncIterator[bytes], boundary: bytes) -> None:
        started = False
        try:
            parser = MultipartParser(
                boundary,
                {
                    "on_part_begin": self._headers.clear,
                    "on_header_begin": lambda: self._headers.extend(b"\n"),
                    "on_header_field": lambda data, i, j: self._headers.extend(data[i:j].lower()),
                    "on_header_value": lambda data, i, j: self._headers.extend(data[i:j]),
                    "on_headers_finished": self._begin_part,
                    "on_part_data": lambda data, i, j: self._body.write(data[i:j]),
                    "on_end": self._end,
                },
            )
            async for chunk in stream:
                started |= bool(chunk)
                parser.write(chunk)
        except FormParserError:
            self._ended = False
        if started and not self._ended:
            raise InvalidInput(
                "The multipart body is cut short or malformed. "
                "Let your HTTP client write it, and its Content-Type header too."
            )

    def _begin_part(self) -> None:
        disposition = self._headers.partition(b"\ncontent-disposition")[2].partition(b"\n")[0]
        _, options = parse_options_header(bytes(disposition))
        field = options.get(b"name", b"").decode(errors="replace")
        # Browsers and curl write a quote in a file's name as %22.
        name = options.get(b"filename", b"").decode(errors="replace").replace("%22", '"')
        if self._fields and field not in self._fields:
            known = " and ".join(f"`{known}`" for known in self._fields)
            raise InvalidInput(f"Unknown multipart field `{field}`. This route takes {known}.")
        self._files += bool(name)
        self._texts += not name
        if self._files > self._max_files:
            raise TooLarge(
                f"A request takes at most {self._max_files} files. "
                "Send them in several requests, or raise CODIR_MAX_FILES."
            )
        if self._texts > _MAX_TEXT_FIELDS:
            raise TooLarge(
                f"A request takes at most {_MAX_TEXT_FIELDS} parts without a filename. "
                "Give each file its name."
            )
        self._body.begin(field, name)

    def _end(self) -> None:
        self._ended = True
