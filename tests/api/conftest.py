from urllib.parse import quote

import pytest

from tests.api.asking import KEY
from tests.serving import serving


@pytest.fixture(scope="session")
def _shared(tmp_path_factory, look_bundle):
    data_dir = tmp_path_factory.mktemp("data")
    listed = "photos.example.org, http://NAS.fritz.box:8080/"
    with serving(data_dir, look_bundle, allowed_hosts=listed) as service:
        yield service


@pytest.fixture
def service(_shared):
    """A service with no key, and no images yet."""
    yield _shared
    for label in _shared.http.get("/labels").json()["labels"]:
        if label["origin"] == "taught":
            _shared.http.delete(f"/labels/{quote(label['label'], safe='')}").raise_for_status()
    for image in _shared.http.get("/images?limit=1000").json()["images"]:
        _shared.http.delete(f"/images/{image['id']}").raise_for_status()


@pytest.fixture
def http(service):
    return service.http


@pytest.fixture(scope="session")
def guarded(tmp_path_factory, bundle):
    """A service with a key and small limits."""
    limits = {"max_bytes": 200_000, "max_files": 3, "max_pixels": 10_000, "queue_size": 2}
    with serving(tmp_path_factory.mktemp("data"), bundle, api_key=KEY, **limits) as service:
        yield service
