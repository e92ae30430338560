import pytest

from codir.runtime.bundle.files import Bundle
from codir.runtime.model import Model


@pytest.fixture(scope="session")
def model(bundle):
    return Model(Bundle.find(bundle))
