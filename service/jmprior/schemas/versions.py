"""The versions behind an answer."""

import platform
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version

from jmprior import __version__

VERSION_FIELD = "jmprior_version"


def with_version(answer: Mapping[str, object]) -> dict[str, object]:
    return {**answer, VERSION_FIELD: __version__}


@cache
def versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("numpy", "scipy", "pydantic", "fastapi")}
    return {"jmprior": __version__, "python": platform.python_version(), **libraries}
