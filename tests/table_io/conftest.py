from tests.tabular.conftest import fitted  # noqa: F401
