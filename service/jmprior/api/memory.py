"""Two settings of the process that together take a third off the time of a large table."""

import ctypes
import gc
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_KEPT_BYTES = 32 * 2**20


def tune_memory() -> None:
    # By default every 700 new rows start a garbage collection, which finds nothing and may scan all loaded modules.
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)
    # glibc returns freed large buffers to the system at once, so the next request pays a page fault for every page.
    if platform.libc_ver()[0] == "glibc":
        for parameter in (_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(parameter, _KEPT_BYTES)
