import json
import shutil

import pytest

from codir import Gallery


@pytest.fixture(scope="session")
def _gallery(tmp_path_factory, bundle):
    with Gallery.open(tmp_path_factory.mktemp("gallery"), bundle) as gallery:
        yield gallery


@pytest.fixture
def gallery(_gallery):
    """An empty collection. Emptying one is quicker than making one."""
    for image in _gallery.images(limit=1000).images:
        _gallery.delete(image.id)
    return _gallery


@pytest.fixture
def other_bundle(bundle, tmp_path):
    """Another model under the same name, which says hound for dog."""
    folder = shutil.copytree(bundle, tmp_path / "other-bundle")
    manifest = (folder / "manifest.json").read_text().replace('"dog"', '"hound"')
    (folder / "manifest.json").write_text(json.dumps(json.loads(manifest) | {"id": "f" * 16}))
    return folder
