"""Files from the Hugging Face hub, whole or in part."""

import io
import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from filelock import FileLock

from codir.errors import Unavailable
from codir.files import replacing, sync
from codir.runtime.bundle.slices import CheckpointSlice

log = logging.getLogger(__name__)
_REPORT_EVERY = 100 * 10**6  # Bytes.


@dataclass(frozen=True)
class HubFile:
    """One file of a repository on the hub, at a pinned revision."""

    repo: str
    revision: str
    name: str

    def fetch(self, downloads: Path, again: bool = False) -> Path:
        """Download the file to `downloads` if need be, and return its path. `again` forces it."""
        path = self._path(downloads)
        if path.exists() and not again:
            return path
        with self._downloading(path, downloads):
            kept = self._in_client_cache()
            if again or not (path.exists() or kept):
                size = _size(self._url)
                try:
                    _download(self._url, path, size)
                except _RangeIgnored:  # Older clients then append the whole file to the draft.
                    _draft(path).unlink()
                    _download(self._url, path, size)
            elif kept and not path.exists():
                with replacing(path) as draft:
                    shutil.copyfile(kept, draft)
        return path

    def fetch_slice(
        self, downloads: Path, part: CheckpointSlice, again: bool = False
    ) -> Path | None:
        """Download a slice as `fetch` does. Return None if the whole file is the better way."""
        whole, path = self._path(downloads), self._path(downloads, part)
        if path.exists() and not again:
            return path
        if whole.exists() or _draft(whole).exists() or self._in_client_cache():
            return None
        with self._downloading(path, downloads):
            if again or not path.exists():
                _size(self._url)
                try:
                    _get(self._url, header := io.BytesIO(), 0, part.header, start=0)
                except _RangeIgnored:
                    return None
                own_header = part.own_header(header.getvalue())
                _download(self._url, path, part.size, part.start, own_header)
        return path

    def bytes_here(self, downloads: Path, part: CheckpointSlice) -> int:
        """Return how many bytes of a slice have come, alone or within the whole file."""
        own, whole = self._path(downloads, part), self._path(downloads)
        sizes = [0]
        for path, start in (own, 0), (whole, part.start):
            for file in _draft(path), path:
                with suppress(OSError):
                    sizes.append(file.stat().st_size - start)
        return min(max(sizes), part.size)

    @property
    def _url(self) -> str:
        from huggingface_hub import hf_hub_url

        return hf_hub_url(self.repo, self.name, revision=self.revision)

    def _path(self, downloads: Path, part: CheckpointSlice | None = None) -> Path:
        from huggingface_hub.utils import validate_repo_id

        validate_repo_id(self.repo)  # It comes from a manifest, and goes into a path.
        name = f"bytes-{part.start}-{part.stop}.{self.name}" if part else self.name
        return downloads / f"{self.repo}--{self.revision}".replace("/", "--") / name

    def _in_client_cache(self) -> str | None:
        """Return the file's path in the hub client's own cache, if it is there."""
        from huggingface_hub import try_to_load_from_cache

        kept = try_to_load_from_cache(self.repo, self.name, revision=self.revision)
        return kept if isinstance(kept, str) else None

    @contextmanager
    def _downloading(self, path: Path, downloads: Path) -> Iterator[None]:
        """Lock `path` against other processes, and turn a failure into Unavailable with advice."""
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(path.with_name(f".{path.name}.lock")):
                yield
        except Exception as error:  # The hub's client lets its transport's own errors through.
            if isinstance(error, OSError) and error.strerror:
                raise Unavailable(
                    f"Cannot write {path}: {error.strerror}. "
                    "Make room there, or set CODIR_CACHE_DIR to another folder."
                ) from error
            raise Unavailable(
                f"Cannot download {self.name} of {self.repo} ({_cause(error)}). It is needed only "
                "once: connect and try again, set HF_ENDPOINT to a mirror of the hub, or get "
                f"{self._url} on any machine and save it here as {self._path(downloads)}."
            ) from error


def _cause(error: Exception) -> str:
    """Return the HTTP status with which the hub refused, or else the kind of failure."""
    response = getattr(error, "response", None)
    return type(error).__name__ if response is None else f"HTTP {response.status_code}"


class _RangeIgnored(Exception):
    """The server sent more than was asked for: it knows no ranges."""


class _DownloadSink:
    """The `size` bytes of a download within a file, which ends with the first `done` of them.

    Positions count from their start, since older clients take the last one for the size that came.
    """

    def __init__(self, file: BinaryIO, done: int, size: int | None, name: str) -> None:
        self._file, self._start, self._size, self._name = file, file.tell() - done, size, name

    def write(self, chunk: bytes) -> None:
        before = self.tell()
        after = before + len(chunk)
        if self._size and after > self._size:
            raise _RangeIgnored
        self._file.write(chunk)
        if self._size and before // _REPORT_EVERY < after // _REPORT_EVERY:
            log.info("Downloading %s: %d of %d MB.", self._name, after / 1e6, self._size / 1e6)

    def tell(self) -> int:
        return self._file.tell() - self._start

    def seek(self, position: int) -> None:
        self._file.seek(self._start + position)

    def truncate(self) -> None:
        self._file.truncate()


def _draft(path: Path) -> Path:
    return path.with_name(f"{path.name}.part")


def _size(url: str) -> int | None:
    """Return a file's size. Without a network this fails at once, where a download would retry."""
    from huggingface_hub import get_hf_file_metadata

    return get_hf_file_metadata(url).size


def _download(
    url: str, path: Path, size: int | None, start: int | None = None, head: bytes = b""
) -> None:
    """Save `head` and `size` bytes from `start` on. Unlike `hf_hub_download`, it resumes."""
    with _draft(path).open("ab") as file:
        if not len(head) <= file.tell() <= len(head) + (size or 0):
            file.truncate(file.seek(0))
            file.write(head)
        _get(url, file, file.tell() - len(head), size, start)
    sync(_draft(path))
    _draft(path).replace(path)


def _get(url: str, file: BinaryIO, done: int, size: int | None, start: int | None) -> None:
    """Append the rest of `size` bytes, which begin at `start` if they are not the whole file."""
    from huggingface_hub.file_download import http_get
    from huggingface_hub.utils import build_hf_headers

    headers, name = build_hf_headers(), url.rpartition("/")[2]
    if start is not None and size:
        headers["Range"] = f"bytes={start}-{start + size - 1}"
    sink: Any = _DownloadSink(file, done, size, name)
    http_get(
        url, sink, resume_size=done, headers=headers, expected_size=size, displayed_filename=name
    )
