"""Using what a screen gives to be copied: its code and its link."""

import functools
import os
import subprocess
import tempfile

from tests.support import ROOT


def reopen_by_link(bench):
    """Clears the work and follows its link, which costs far less than a reload."""
    link = bench.page.evaluate("async () => new URL((await import('./workbench/page/address.js')).currentLink()).hash")
    bench.press("New")
    bench.page.wait_for_function("link => location.hash !== link", arg=link)
    bench.visit(link)


def run(*command, **options):
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=True, **options).stdout


@functools.cache
def _library():
    """The R client, installed once. The folder lasts until Python exits."""
    folder = tempfile.TemporaryDirectory()
    quickly = ["--no-docs", "--no-byte-compile", "--no-test-load"]
    run("R", "CMD", "INSTALL", *quickly, "-l", folder.name, ROOT / "clients/r")
    return folder


def run_r(script):
    return run("Rscript", "-", input=script, env=os.environ | {"R_LIBS": _library().name, "LC_ALL": "C.UTF-8"})
