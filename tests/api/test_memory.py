"""A process for heavy requests gives back what they leave behind."""

import platform
import subprocess
import sys

import pytest

from tests.support import ROOT

START = """
import gc, os, weakref
from benchmarks.measuring import megabytes
from jmprior.api.memory import Cleaner, tune_memory
tune_memory()
cleaner = Cleaner()
"""


def printed(script):
    return subprocess.check_output([sys.executable, "-c", START + script], cwd=ROOT, text=True)


def test_a_cycle_is_freed_even_if_its_request_made_an_import():
    script = """
import fractions
def cycle(): pass
cycle.itself, watched = cycle, weakref.ref(cycle)
gc.collect()
del cycle
cleaner.after_request()
print(watched())
"""
    assert printed(script) == "None\n"


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="Only glibc's heap is tuned.")
def test_holes_in_the_heap_are_given_back():
    script = """
buffers = [b"x" * 2**22 for _ in range(20)]
del buffers[::2]
before = megabytes(os.getpid())
for _ in range(100):
    cleaner.after_request()
print(before - megabytes(os.getpid()))
"""
    assert float(printed(script)) > 35
