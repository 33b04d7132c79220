"""Handing a closed profile's memory back to the system."""

import ctypes
import sys


def release_free_memory() -> None:
    """Each thread that ran a query left freed blocks in a heap of its own, which would pile up."""
    import pyarrow as pa

    pa.default_memory_pool().release_unused()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
