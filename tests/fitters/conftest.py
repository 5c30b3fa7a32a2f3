"""Runs these tests only when their marker is asked for, skips a fitter that R lacks, and says which ran."""

import shutil
import subprocess
from functools import cache
from importlib import metadata

import pytest


def pytest_collection_modifyitems(config, items):
    # `make test-all` passes an empty -m, which would select them.
    if config.option.markexpr != "fitters":
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("fitters")])
        items[:] = [item for item in items if not item.get_closest_marker("fitters")]


@cache
def installed_version(package):
    if package == "pymc":
        return metadata.version(package)
    script = f'cat(format(packageVersion("{package}")))'
    return shutil.which("Rscript") and subprocess.run(["Rscript", "-e", script], capture_output=True, text=True).stdout


@pytest.fixture(autouse=True)
def _needs_its_fitter(request, record_property):
    (package,) = request.node.get_closest_marker("fitters").args
    if not (version := installed_version(package)):
        pytest.skip(f"R has no package {package}")
    record_property("fitter", f"{package} {version}")


def pytest_terminal_summary(terminalreporter, config):
    if config.option.markexpr == "fitters":
        reports = terminalreporter.getreports("passed") + terminalreporter.getreports("failed")
        ran = sorted({dict(report.user_properties)["fitter"] for report in reports})
        terminalreporter.write_line(f"Fitters that ran: {', '.join(ran) or 'none'}")
