import json
import shutil

import pytest

from codir import Gallery
from codir.store.records import exclusions


@pytest.fixture(scope="session")
def _gallery(tmp_path_factory, bundle):
    with Gallery.open(tmp_path_factory.mktemp("gallery"), bundle) as gallery:
        yield gallery


@pytest.fixture
def gallery(_gallery):
    """An empty collection. Emptying one is quicker than making one."""
    return empty(_gallery)


def empty(gallery):
    for image in gallery.images(limit=1000).images:
        gallery.delete(image.id, permanent=True)
    for image in gallery.trash.images(limit=1000).images:
        gallery.trash.erase(image.id)
    with gallery.core.database.write() as records:
        for exclusion in exclusions.page(records, "", 1000):
            exclusions.remove(records, exclusion.id)
    return gallery


@pytest.fixture
def other_bundle(bundle, tmp_path):
    """Another model under the same name, which says hound for dog."""
    folder = shutil.copytree(bundle, tmp_path / "other-bundle")
    manifest = (folder / "manifest.json").read_text().replace('"dog"', '"hound"')
    (folder / "manifest.json").write_text(json.dumps(json.loads(manifest) | {"id": "f" * 16}))
    return folder
