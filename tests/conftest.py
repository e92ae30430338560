import os
from pathlib import Path

import pytest
from hypothesis import settings

from codir.runtime.bundle.cache import Cache
from codir.settings import Settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

SAMPLES = Path(__file__).parent / "samples"


@pytest.fixture(scope="session", autouse=True)
def _own_settings(tmp_path_factory):
    """Tests share only the developer's downloads, and never take a GPU unasked."""
    cache, downloads = tmp_path_factory.mktemp("cache"), Settings().cache_dir / "downloads"
    downloads.mkdir(parents=True, exist_ok=True)
    (cache / "downloads").symlink_to(downloads)
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("CODIR_") and not name.startswith("CODIR_TEST_"):
                patch.delenv(name)
        patch.setenv("CODIR_CACHE_DIR", str(cache))
        patch.setenv("CODIR_DEVICE", "cpu")
        yield


@pytest.fixture
def cache():
    return Cache(Settings().cache_dir)


@pytest.fixture(scope="session")
def bundle():
    """The folder of a tiny real model, which knows the pictures that tests/pictures.py draws."""
    return SAMPLES / "bundle"


@pytest.fixture(scope="session")
def look_bundle():
    """Another, which keeps each picture's look."""
    return SAMPLES / "look-bundle"


@pytest.fixture(scope="session")
def text_bundle():
    """Another, with a text side. It has no label for birds, and knows them by word."""
    return SAMPLES / "text-bundle"
