import os
import uuid
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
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


@contextmanager
def new_database():
    """The URL of an empty database, on the server that CODIR_TEST_DATABASE_URL names."""
    if not (url := os.environ.get("CODIR_TEST_DATABASE_URL")):
        pytest.skip("needs PostgreSQL, and CODIR_TEST_DATABASE_URL names no server")
    name = f"codir_test_{uuid.uuid4().hex}"
    with psycopg.connect(url, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
        yield urlsplit(url)._replace(path=f"/{name}").geturl()
        server.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def postgres():
    with new_database() as url:
        yield url


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    """Runs a test on both databases."""
    return request.getfixturevalue("postgres") if request.param == "postgresql" else None


@pytest.fixture
def server():
    from tests.store.index.stand_in import StandIn  # Qdrant's client takes a second to import.

    server = StandIn()
    yield server
    server.stop()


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


@pytest.fixture(scope="session")
def region_bundle():
    """Another like that, which pools the patches in a box."""
    return SAMPLES / "region-bundle"
