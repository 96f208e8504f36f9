import gc
import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from testbed.xvfb import xvfb

# `colcon test` runs in the system's Python, which has none of our libraries.
UNDER_COLCON = "COLCON" in os.environ
NEED_NO_LIBRARY = "saccade_core/test/*"

pytest_plugins = [] if UNDER_COLCON else ["testbed.agent", "testbed.pulse", "testbed.jack"]
# Each starts a server or an agent, so `test --quick` leaves out the tests that use one.
INTEGRATION_FIXTURES = {
    *("saccade", "ros", "hosts", "recorded", "client", "browser", "provider", "with_camera"),
    *("display", "compositor", "microphone", "jack"),
}
collect_ignore_glob = ["src/*/share"]  # links to the root's folders

# Or each agent would spend its start on discovering those of the other workers.
if worker := os.environ.get("PYTEST_XDIST_WORKER"):
    os.environ["ROS_DOMAIN_ID"] = str(40 + int(worker.removeprefix("gw")))

# As in the nodes: or a model that a test runs itself would spin on the other workers' cores.
os.environ |= {"OMP_WAIT_POLICY": "PASSIVE", "OPENBLAS_NUM_THREADS": "1"}

# A shell's background job ignores Ctrl-C, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


def pytest_ignore_collect(collection_path):
    if UNDER_COLCON and collection_path.match("test_*.py"):
        return not collection_path.match(NEED_NO_LIBRARY) or None
    return None


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(items):
    for item in items:
        if INTEGRATION_FIXTURES.intersection(item.fixturenames):
            item.add_marker("integration")
    # The short files come last, where they fill the gaps between the workers.
    long = {item.path for item in items if item.get_closest_marker("integration")}
    items.sort(key=lambda item: item.path not in long)


def pytest_collection_finish():
    gc.freeze()  # or each full collection would go through every library and test


@pytest.fixture
def display(monkeypatch):
    """A private 1280x720 X server, set as DISPLAY."""
    with xvfb(1280, 720) as name:
        monkeypatch.setenv("DISPLAY", name)
        monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
        yield name


@pytest.fixture
def shared_data():
    path = Path(__file__).parent.parent / "shared" / "data"
    if not path.is_dir():
        pytest.skip("the public test data is not beside the checkout, in ../shared/data")
    return path


@pytest.fixture
def provider(monkeypatch):
    """The stand-in for every model provider, with the environment pointing at it."""
    from testbed.providers import provider_server  # whose libraries `colcon test` lacks

    with provider_server() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        monkeypatch.delenv("GOOGLE_API_KEY", raising=False)  # Google's SDK would prefer it
        yield server
