"""A body with files, received into one temporary file.

However many files a request carries, it waits its turn with one descriptor and at most 1 MB of
memory. FastAPI's form parser would hold that much for each of them, and takes no raw body.
"""

import threading
from collections.abc import AsyncIterator, Callable, Collection, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from typing import Any

from fastapi import Request
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from codir.errors import InvalidInput, TooLarge, Unavailable

FILE = {"type": "string", "format": "binary"}
# Generators of clients know bytes only by this type.
BYTES = {"application/octet-stream": {"schema": FILE}}

_MAX_TEXT_FIELDS = 32


@dataclass
class BodyPart:
    """One part of a multipart body, or the whole of any other body."""

    field: str
    name: str
    start: int
    size: int
    _read: Callable[[int, int], bytes]

    def read(self, size: int = -1, /) -> bytes:
        """Return the part from its start, or only the first `size` bytes of it."""
        return self._read(self.start, self.size if size < 0 else min(size, self.size))


class Body:
    """The parts of a multipart body or, as `raw`, the whole of any other."""

    def __init__(self) -> None:
        self.raw: BodyPart | None = None
        self._spool = SpooledTemporaryFile(max_size=2**20)  # noqa: SIM115
        self._parts: list[BodyPart] = []
        self._reading = threading.Lock()

    def files(self, field: str) -> list[BodyPart]:
        """Return the parts of `field`, in the order sent."""
        # A form sends an input that was left blank as an empty part without a name.
        return [part for part in self._parts if part.field == field and (part.name or part.size)]

    def file(self, field: str = "file") -> BodyPart | None:
        """Return the whole body or else the one part of `field`, if either came."""
        return self.raw or next(iter(self.files(field)), None)

    def begin(self, field: str = "", name: str = "") -> BodyPart:
        """Start a new part, to which `write` then adds."""
        self._parts.append(BodyPart(field, name, self._spool.tell(), 0, self._read))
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


@dataclass(frozen=True, eq=False)
class FileForm:
    """A route's dependency that receives its `Body`, and describes that in the spec.

    `fields` holds the schema of each multipart field, and `other_types` the spec's other ways to
    send the body. `required` says whether the first field is.
    """

    fields: Mapping[str, Mapping[str, Any]]
    other_types: Mapping[str, Any]
    required: bool = True

    async def __call__(self, request: Request) -> AsyncIterator[Body]:
        kind, options = parse_options_header(request.headers.get("content-type"))
        with closing(Body()) as body:
            if kind.lower() == b"multipart/form-data":
                splitter = _MultipartSplitter(
                    body, self.fields, request.app.state.settings.max_files
                )
                await splitter.split(request.stream(), options.get(b"boundary", b""))
            else:
                raw = body.begin()
                async for chunk in request.stream():
                    body.write(chunk)
                body.raw = raw if raw.size else None
            for field, schema in self.fields.items():
                if schema["type"] != "array" and (count := len(body.files(field))) > 1:
                    raise InvalidInput(
                        f"`{field}` takes one value, and {count} came. Send only one."
                    )
            yield body

    def spec(self) -> dict[str, Any]:
        """Return the `requestBody` of the route's entry in the OpenAPI spec."""
        schema: dict[str, Any] = {"type": "object", "properties": self.fields}
        if self.required:
            schema["required"] = list(self.fields)[:1]
        # The form comes first, so that /docs opens on it, and sends no example unasked.
        content = {"multipart/form-data": {"schema": schema}, **self.other_types}
        return {"required": self.required, "content": content}


class _MultipartSplitter:
    """Writes the parts of a multipart stream into a `Body`, counting them as they come."""

    def __init__(self, body: Body, fields: Collection[str], max_files: int) -> None:
        self._body, self._fields, self._max_files = body, fields, max_files
        self._files = self._texts = 0
        self._headers = bytearray()
        self._ended = False

    async def split(self, stream: AsyncIterator[bytes], boundary: bytes) -> None:
        """Read the stream to its end. Refuse one that is malformed or cut short."""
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
        """Start a part from its headers, unless its field is unknown or it is one too many."""
        disposition = self._headers.partition(b"\ncontent-disposition")[2].partition(b"\n")[0]
        _, options = parse_options_header(bytes(disposition))
        field = options.get(b"name", b"").decode(errors="replace")
        # Browsers and curl write a quote in a file's name as %22.
        name = options.get(b"filename", b"").decode(errors="replace").replace("%22", '"')
        if field not in self._fields:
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
