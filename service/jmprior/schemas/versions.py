"""The versions behind an answer."""

import platform
from functools import cache
from importlib.metadata import version

from jmprior import __version__


@cache
def versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("numpy", "scipy", "pydantic", "fastapi")}
    return {"jmprior": __version__, "python": platform.python_version(), **libraries}
