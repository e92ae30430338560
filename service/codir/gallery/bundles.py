"""A collection keeps a copy of its model, since its records mean nothing to any other."""

import shutil
from pathlib import Path

from codir.errors import InvalidInput, Unavailable
from codir.files import replacing
from codir.runtime.bundle import Bundle
from codir.runtime.model import Model
from codir.settings import Settings
from codir.store.database import Database
from codir.store.records import Records

DEFAULT_MODEL = "small"
FOLDER = "bundles"


def open_model(database: Database, settings: Settings) -> Model:
    """The collection's model. A new collection takes the one that the settings name."""
    with database.read() as records:
        own = own_bundle(records, settings.data_dir)
    if own is None:
        # Loaded before it is adopted, so that a failed download binds the collection to nothing.
        model = Model(Bundle.find(settings.model or DEFAULT_MODEL), settings.device)
        with database.write() as records:
            if (own := own_bundle(records, settings.data_dir)) is None:
                adopt(records, model.bundle, settings.data_dir)
                return model
    named = settings.model
    # A later release may ship a retrained model under the same name: the name means the copy.
    by_name = named == own.manifest.name and not Path(own.manifest.name).is_dir()
    if named and not by_name and Bundle.find(named).id != own.id:
        raise InvalidInput(
            f"The collection in {settings.data_dir} was made with the model "
            f"'{own.manifest.name}' ({own.id[:12]}), and '{named}' is another. Name no model to "
            f"open it as it is, or move it over with `codir reindex --model {named}`."
        )
    return Model(own, settings.device)


def own_bundle(records: Records, data_dir: Path) -> Bundle | None:
    id = records.fact("bundle")
    return Bundle.find(data_dir / FOLDER / id) if id else None


def adopt(records: Records, bundle: Bundle, data_dir: Path) -> None:
    """Make it the collection's model. The copy is on disk before the transaction commits."""
    home = data_dir / FOLDER / bundle.id
    try:
        with replacing(home) as draft:
            bundle.copy_to(draft)
    except OSError as error:
        raise Unavailable(f"Cannot copy the model into {data_dir}: {error.strerror}.") from error
    records.set_fact("bundle", bundle.id)
    records.set_fact("vector_size", str(bundle.manifest.vector_size))
    records.set_fact("index", "")


def drop_all_but(bundle: Bundle, data_dir: Path) -> None:
    for folder in (data_dir / FOLDER).iterdir():
        if folder.name != bundle.id:
            shutil.rmtree(folder, ignore_errors=True)
