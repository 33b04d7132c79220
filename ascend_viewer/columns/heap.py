"""Handing a closed profile's memory back to the system."""

import ctypes
import sys


def release_free_memory() -> None:
    """Returns freed memory to the system. Otherwise glibc and Arrow keep hundreds of MB of it."""
    import pyarrow as pa

    pa.default_memory_pool().release_unused()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
