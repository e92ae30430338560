"""A collection in an SQLite file: its records, its model, and bringing it to this version."""

import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from pathlib import Path

from filelock import FileLock

from codir.errors import InvalidInput, Unavailable
from codir.files import replacing
from codir.store.collection_ref import COLLECTIONS, DEFAULT, CollectionRef, no_such_collection
from codir.store.databases import old_copies
from codir.store.databases.data_folder import CLAIMED, FILE_NAME, first_taken, lock_folder
from codir.store.databases.interface import BUNDLES, WAIT_SECONDS
from codir.store.databases.sqlite_file import SqliteFile, file_lock
from codir.store.records import migrations
from codir.store.records.migrations import COLLECTION_FORMAT
from codir.store.records.queries import LabellerSource, Records

log = logging.getLogger(__name__)


class SqliteDatabase(SqliteFile):
    """The records of one collection in a data folder, and the models that all of them share."""

    def __init__(
        self,
        data_dir: Path,
        ref: CollectionRef = DEFAULT,
        *,
        create: bool = True,
        migrate: bool = True,
        keep_old: bool = True,
    ) -> None:
        """Open a collection. Without `create`, one that is not there raises NotFound.

        Without `migrate`, an older collection stays as it is, and only its facts can be read.
        With `keep_old`, a migration leaves a copy of the old file beside it.
        """
        self._data_dir, self._ref = data_dir, ref
        self._folder = folder = data_dir / ref.path
        super().__init__(folder / FILE_NAME)
        # In this order, since another process may be starting the collection just now.
        if (name := first_taken(folder, CLAIMED)) and create and not self.path.exists():
            raise InvalidInput(
                f"{folder} holds no collection, and a new one would overwrite its '{name}'. "
                "Name an empty folder with --data-dir."
            )
        try:
            version = self._version() if create or self.path.exists() else 0
            if version == 0 and not create:
                raise no_such_collection(ref.name)
            if version == 0 or (migrate and version < COLLECTION_FORMAT.version):
                with FileLock(folder / "creating.lock"):  # Several processes may start at once.
                    self._bring_up_to_date(keep_old)
            old_copies.remove_expired(folder)
        except BaseException:
            self.close()
            raise

    @contextmanager
    def read(self) -> Iterator[Records]:
        with self.reading() as db:
            yield Records(db)

    @contextmanager
    def write(self, labeller: LabellerSource | None = None) -> Iterator[Records]:
        with ExitStack() as until_commit, self.writing() as db:
            self._until_commit = until_commit
            records = Records(db, labeller)
            yield records
            records.flush()

    def keep_bundle(self, records: Records, id: str, copy_to: Callable[[Path], None]) -> None:
        # Until the collection names the model, `drop_unused_bundles` would take it for unused.
        self._until_commit.enter_context(file_lock(self._data_dir, BUNDLES, WAIT_SECONDS))
        store_bundle(self._data_dir, id, copy_to)

    def bundle_folder(self, records: Records, id: str) -> Path:
        return self._data_dir / BUNDLES / id

    def drop_unused_bundles(self) -> None:
        with file_lock(self._data_dir, BUNDLES, WAIT_SECONDS):
            needed = set[str | None]()
            for folder in self._data_dir, *self._data_dir.glob(f"{COLLECTIONS}/[!.]*"):
                try:
                    needed |= {_bundle_id(folder), *old_copies.bundle_ids(folder)}
                except Unavailable as error:
                    log.warning("No model is removed, since a collection may need it. %s", error)
                    return
            for folder in self._data_dir.glob(f"{BUNDLES}/*"):
                if folder.name not in needed:
                    # Renamed first, so that no half of a model is taken for a whole one.
                    unused = folder.rename(folder.with_name(f".{folder.name}.unused"))
                    shutil.rmtree(unused, ignore_errors=True)

    def _version(self) -> int:
        """Return the collection's format, or 0 if there is none. A newer one is refused."""
        with self.reading() as db:
            version = db.exec_driver_sql("PRAGMA user_version").scalar_one()
        if version:
            COLLECTION_FORMAT.check(version, "The collection")
        return version

    def _bring_up_to_date(self, keep_old: bool) -> None:
        """Create or migrate the tables, in one transaction, so that a kill leaves all as it was."""
        version, newest = self._version(), COLLECTION_FORMAT.version
        if version == 0:
            if first_taken(self._folder, [BUNDLES]):
                raise Unavailable(
                    f"{self.path} is empty, though its model is there. "
                    "The file is damaged: restore a backup into a new folder."
                )
            self.prepare()
            with self.write() as records:
                migrations.create(records.db, self._ref.id)
                records.db.exec_driver_sql(f"PRAGMA user_version = {newest}")
        elif version < newest:
            # Alone, since an older release that has the folder open would go on writing its way.
            with (
                closing(lock_folder(self._folder, shared=False)),
                self._keeping_old(version) if keep_old else nullcontext(),
                self.write() as records,
            ):
                COLLECTION_FORMAT.migrate(records.db, version, "The collection")
                records.db.exec_driver_sql(f"PRAGMA user_version = {newest}")

    @contextmanager
    def _keeping_old(self, version: int) -> Iterator[None]:
        """Copy the file before the block migrates it, and say afterwards where the copy is."""
        old = old_copies.path_of(self._folder, version)
        log.info("Migrating %s from format %d.", self.path, version)
        try:
            with replacing(old) as draft:
                self.copy_to(draft)
        except OSError as error:
            raise Unavailable(
                f"Cannot copy {self.path} before migrating it: {error.strerror}. Nothing was "
                f"changed. The folder needs {self.path.stat().st_size / 1e6:,.0f} MB free for the "
                "copy, and more for the migration."
            ) from error
        try:
            yield
        except Unavailable:
            old.unlink()  # The file itself is unchanged, and the disk may be full.
            raise
        log.warning(
            "The collection was migrated, and older releases no longer open it. "
            "The file as it was is kept for %d days as %s.",
            old_copies.DAYS,
            old,
        )


def store_bundle(data_dir: Path, id: str, copy_to: Callable[[Path], None]) -> None:
    """Have `copy_to` write a model into the data folder, unless it is there. Hold their lock."""
    (data_dir / BUNDLES).mkdir(mode=0o700, exist_ok=True)
    if not (folder := data_dir / BUNDLES / id).exists():
        with replacing(folder) as draft:
            copy_to(draft)


def _bundle_id(folder: Path) -> str | None:
    """Return the id of the model of the collection in `folder`, whatever its format."""
    with closing(SqliteFile(folder / FILE_NAME)) as file:
        if not file.has_table("facts"):
            return None
        with file.reading() as db:
            return Records(db).fact("bundle")
