"""How a process collects garbage and holds free memory."""

import ctypes
import gc
import platform
import sys

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_KEPT_BYTES = 32 * 2**20
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
# The request after a trim pays for its pages again, so trims are rare.
_REQUESTS_PER_TRIM = 20


def tune_memory() -> None:
    """Two settings that together take a third off the time of a large table."""
    # By default every 700 new rows start a garbage collection, which finds nothing and may scan all loaded modules.
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)
    # glibc returns freed large buffers to the system at once, so the next request pays a page fault for every page.
    if _GLIBC:
        for parameter in (_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD):
            _GLIBC.mallopt(parameter, _KEPT_BYTES)


class Cleaner:
    """Stops the slow growth that those two settings would cause in a process for heavy requests."""

    def __init__(self) -> None:
        self._requests, self._modules = 0, len(sys.modules)

    def after_request(self) -> None:
        # Every figure leaves cycles, which would otherwise stay for hundreds of requests.
        gc.collect()
        if len(sys.modules) > self._modules:
            # What an import made is never garbage. Frozen, it costs later collections nothing.
            gc.freeze()
            self._modules = len(sys.modules)
        # A small block that stays in a freed buffer's place forces the next large one higher up the heap. glibc gives
        # back only the top of the heap, unless it is asked for the holes.
        self._requests += 1
        if _GLIBC and self._requests % _REQUESTS_PER_TRIM == 0:
            _GLIBC.malloc_trim(0)
