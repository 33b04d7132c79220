"""Handing a closed profile's memory back to the system."""

import ctypes
import sys


def release_free_memory() -> None:
    """glibc keeps what query threads have freed: 600 MB after a profile of a million operators."""
    import pyarrow as pa

    pa.default_memory_pool().release_unused()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
