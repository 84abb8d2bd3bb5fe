import pytest


@pytest.fixture(autouse=True)
def _every_test_needs_an_adapter(gpu):
    pass
