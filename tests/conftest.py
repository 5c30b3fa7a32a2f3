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


@pytest.fixture(autouse=True)
def _as_operations_run():
    """The core relies on infinities and nan, and operations run it with numpy's warnings about them off."""
    with np.errstate(all="ignore"):
        yield


@pytest.fixture(scope="session")
def service_url():
    """A real server on loopback, with default settings."""
    with running_service() as service:
        yield service.url
