"""Files from the Hugging Face hub."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from codir.errors import Unavailable
from codir.files import replacing, sync


@dataclass(frozen=True)
class HubFile:
    repo: str
    revision: str
    name: str

    def fetch(self, downloads: Path, again: bool = False) -> Path:
        """Its place under `downloads`, once it is there whole. `again` replaces what is there."""
        import huggingface_hub as hub

        # Checks the repository's name, which comes from a manifest and goes into a path.
        url = hub.hf_hub_url(self.repo, self.name, revision=self.revision)
        path = downloads / f"{self.repo}--{self.revision}".replace("/", "--") / self.name
        if path.exists() and not again:
            return path
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(path.with_name(f".{self.name}.lock")):
                kept = hub.try_to_load_from_cache(self.repo, self.name, revision=self.revision)
                if again or not (path.exists() or isinstance(kept, str)):
                    _download(url, path)
                elif not path.exists():
                    with replacing(path) as draft:
                        shutil.copyfile(str(kept), draft)
        except Exception as error:  # The hub's client lets its transport's own errors through.
            if isinstance(error, OSError) and error.strerror:
                raise Unavailable(
                    f"Cannot write {path}: {error.strerror}. "
                    "Make room there, or set CODIR_CACHE_DIR to another folder."
                ) from error
            raise Unavailable(
                f"Cannot download {self.name} of {self.repo} ({type(error).__name__}). It is "
                f"needed only once: connect and try again, or get {url} on any machine and "
                f"save it here as {path}."
            ) from error
        return path


def _download(url: str, path: Path) -> None:
    """Go on from what an earlier try left, which the client's own `hf_hub_download` does not."""
    from huggingface_hub import get_hf_file_metadata
    from huggingface_hub.file_download import http_get
    from huggingface_hub.utils import build_hf_headers

    # This fails at once without a network, where a download retries for half a minute.
    size = get_hf_file_metadata(url).size
    part = path.with_name(f"{path.name}.part")
    with part.open("ab") as file:
        if file.tell() > (size or 0):
            file.truncate(file.seek(0))
        http_get(
            url,
            file,
            resume_size=file.tell(),
            headers=build_hf_headers(),
            expected_size=size,
            displayed_filename=path.name,
        )
    sync(part)
    part.replace(path)
