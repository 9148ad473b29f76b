import os
import tempfile

import pytest

# Before anything imports Prefect: the tests must not find the developer's own server or profile.
PREFECT_HOME = tempfile.TemporaryDirectory()
os.environ["PREFECT_HOME"] = PREFECT_HOME.name
os.environ.pop("PREFECT_API_URL", None)
os.environ.pop("PREFECT_PROFILE", None)

import crackflow.flows  # noqa: E402, F401  (turns Prefect's reporting off, also for the servers that tests start)
from crackcore.simulate.flight import simulate  # noqa: E402
from crackflow.tasks.demo import write_flight  # noqa: E402
from support.product import crackflow as command  # noqa: E402


@pytest.fixture(scope="session")
def truth():
    return simulate(seed=3, frames=4, width_px=1280)


@pytest.fixture(scope="session")
def flight(truth, tmp_path_factory):
    """A simulated flight on disk. Tests that change it work on a copy."""
    return write_flight(tmp_path_factory.mktemp("flight"), truth)


@pytest.fixture(scope="session")
def published(flight, tmp_path_factory):
    """That flight's results under the default options."""
    out = tmp_path_factory.mktemp("published")
    command("run", flight, "--out", out)
    return out


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"
