import pytest
from harness import Penstock


@pytest.fixture
def penstock(tmp_path):
    """The binary under test, working in an empty folder of its own."""
    driver = Penstock(tmp_path)
    yield driver
    driver.kill_all()
