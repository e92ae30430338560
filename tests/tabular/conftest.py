import pytest

from tests.tabular.made import customers, prepared


@pytest.fixture(scope="session")
def fitted():
    return prepared(customers()).fit()
