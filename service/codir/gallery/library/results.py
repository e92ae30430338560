"""What the library's use cases return."""

from typing import NamedTuple

from pydantic import Field

from codir.gallery.results import Result


class FolderCount(Result):
    folder: str
    count: int = Field(description="What `where=folder:…` finds, subfolders included.")
    root: bool = Field(description="An indexed folder's own name, which matches all under it.")


class Folders(Result):
    folders: list[FolderCount] = Field(description="By name, with the folders that they lie in.")


class Changes(Result):
    matched: int = Field(description="Images.")
    changed: int = Field(description="Those of them whose metadata is different now.")


class Attached(Changes):
    rows: int
    left_out: int = Field(description="Rows that name no image, or several.")
    warnings: list[str] = Field(description="Among them, the first 100 rows that were left out.")


class IgnoredFile(Result):
    id: str
    name: str
    sources: list[str]


class IgnoredFiles(Result):
    files: list[IgnoredFile]
    total: int
    next: str | None = Field(description="The next page's `cursor`; null on the last page.")


class UploadPlan(Result):
    photos: list[str] = Field(description="The paths that the indexer would read.")
    skipped: dict[str, int] = Field(description="Other files that are no junk, by suffix.")


class Sidecars(Result):
    written: int
    unchanged: int
    errors: list[str]


class Original(NamedTuple):
    name: str
    data: bytes
