"""A stretch of a safetensors checkpoint, so that one tower can be downloaded without the other."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, Field

_LENGTH = 8  # The file begins with its header's length, in this many bytes.
_CHUNK = 2**24


class CheckpointSlice(BaseModel):
    """A range of a checkpoint's bytes. Under a header of its own, it is a checkpoint too."""

    model_config = ConfigDict(frozen=True)

    header: int = Field(description="Where the whole file's header ends")
    start: int
    stop: int
    sha256: str = Field(description="Of the part with its own header")

    @classmethod
    def of(cls, checkpoint: Path, tensors: Iterable[str]) -> Self:
        """Return the shortest slice of `checkpoint` that holds these `tensors`."""
        with checkpoint.open("rb") as file:
            length = file.read(_LENGTH)
            header = length + file.read(int.from_bytes(length, "little"))
            listed = json.loads(header[_LENGTH:])
            ends = [len(header) + x for name in tensors for x in listed[name]["data_offsets"]]
            part = cls(header=len(header), start=min(ends), stop=max(ends), sha256="")
            digest = hashlib.sha256(part.own_header(header))
            file.seek(part.start)
            while chunk := file.read(min(_CHUNK, part.stop - file.tell())):
                digest.update(chunk)
        return part.model_copy(update={"sha256": digest.hexdigest()})

    @property
    def size(self) -> int:
        return self.stop - self.start

    def own_header(self, header: bytes) -> bytes:
        """Return the slice's safetensors header, given the whole file's `header`."""
        kept = {}
        for name, entry in json.loads(header[_LENGTH:]).items():
            if name != "__metadata__":
                first, last = (x + self.header - self.start for x in entry["data_offsets"])
                if first >= 0 and last <= self.size:
                    kept[name] = entry | {"data_offsets": [first, last]}
        text = json.dumps(kept).encode()
        text += b" " * (-len(text) % _LENGTH)  # So that the tensors stay aligned.
        return len(text).to_bytes(_LENGTH, "little") + text
