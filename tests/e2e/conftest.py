import pytest
from harness import Penstock
from postgres_server import Server


@pytest.fixture
def penstock(tmp_path):
    """The binary under test, working in an empty folder of its own."""
    driver = Penstock(tmp_path)
    yield driver
    driver.kill_all()


@pytest.fixture(scope="session")
def shared_server():
    server = Server()
    yield server
    server.remove()


@pytest.fixture
def new_server():
    """Makes PostgreSQL servers that a test may restart and configure as it likes."""
    made = []

    def make(**settings):
        made.append(Server(**settings))
        return made[-1]

    yield make
    for server in made:
        server.remove()


@pytest.fixture
def shop(shared_server, penstock):
    """An empty database to capture."""
    database = shared_server.new_database()
    yield database
    penstock.kill_all()
    database.drop()


@pytest.fixture
def copy(shared_server, penstock):
    """An empty database to write to."""
    database = shared_server.new_database()
    yield database
    penstock.kill_all()
    database.drop()
