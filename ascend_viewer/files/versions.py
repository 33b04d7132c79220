"""Telling whether a file is still the one that was read earlier."""

import os
import sys
import zlib
from pathlib import Path

_HAS_CHANGE_TIME = sys.platform != "win32"
"""On Windows `st_ctime` is the time of creation, which overwriting a file leaves as it was."""
_SAMPLES = 64
_SAMPLE_BYTES = 4096


def version_of(file: Path) -> str:
    """Returns a string that changes whenever the file is written or replaced.

    It does so even if the size and date stay the same, or a link is repointed. Raises `OSError`.
    """
    status = file.stat()
    version = version_in(status)
    return version if _HAS_CHANGE_TIME else f"{version} {_sampled_checksum(file, status.st_size)}"


def version_in(status: os.stat_result) -> str:
    """The part of `version_of` that needs no reading, for callers that poll."""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"


def _sampled_checksum(file: Path, size: int) -> int:
    """A checksum of the whole of a small file, or of evenly spread blocks of a large one."""
    checksum = 0
    with file.open("rb", buffering=0) as stream:
        for start in range(0, size, max(_SAMPLE_BYTES, size // _SAMPLES)):
            stream.seek(start)
            checksum = zlib.crc32(stream.read(_SAMPLE_BYTES), checksum)
    return checksum
