import pytest

from tests.tabular.tables import customers, prepared


@pytest.fixture(scope="session")
def fitted():
    return prepared(customers()).fit()
