import gc
import sysconfig

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, settings

from tests.support import running_service

settings.register_profile(
    "seeded",
    derandomize=True,
    phases=[Phase.explicit, Phase.generate],
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("random", settings.get_profile("seeded"), derandomize=False)
settings.load_profile("seeded")


def pytest_collection_finish():
    """What is loaded by now stays, so the garbage collector need not search it again and again."""
    gc.freeze()


@pytest.fixture(autouse=True)
def _approx_sees_tiny_numbers(monkeypatch):
    """pytest.approx allows an error of 1e-12 beside any `rel`, so it would take 0 for a far tail."""
    approx = pytest.approx

    def checked(expected, rel=None, abs=None):
        values = np.array([*expected.values()] if isinstance(expected, dict) else expected, dtype=object).ravel()
        tiny = [value for value in values if isinstance(value, float) and value and -1e-9 < value < 1e-9]
        assert abs is not None or not tiny, f"Say what absolute error is allowed in {tiny[0]}: pass abs, usually 0."
        return approx(expected, rel, abs)

    monkeypatch.setattr(pytest, "approx", checked)


@pytest.fixture(autouse=True)
def _as_operations_run():
    """The core relies on infinities and nan, and operations run it with numpy's warnings about them off."""
    with np.errstate(all="ignore"):
        yield


@pytest.fixture(autouse=True)
def _only_python_unless_marked(request, monkeypatch):
    """`make test` must pass where only Python is installed, so its tests cannot find the machine's other programs."""
    if not any(map(request.node.get_closest_marker, ("system", "fitters"))):
        monkeypatch.setenv("PATH", sysconfig.get_path("scripts"))


@pytest.fixture(scope="session")
def service_url():
    """A real server on loopback, with default settings."""
    with running_service() as service:
        yield service.url
