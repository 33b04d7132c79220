"""Standard output and error, which may be closed, full, or unable to show some characters."""

import errno
import io
import os
import stat
import sys
import unicodedata
from typing import TextIO


def prepare() -> None:
    """Messages to a closed stream are dropped; results fail, as they do on a full disk."""
    sys.stdout = sys.stdout or os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    sys.stderr = sys.stderr or os.fdopen(os.open(os.devnull, os.O_WRONLY), "w")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Tables are UTF-8, and Windows would write redirected text in its own code page.
            encoding = "utf-8" if sys.platform == "win32" else None
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def is_closed_pipe(error: OSError) -> bool:
    """Whether the reader of the output, such as `head`, has gone. Windows calls that EINVAL."""
    if sys.platform == "win32" and error.errno == errno.EINVAL and error.filename is None:
        return stat.S_ISFIFO(os.fstat(sys.stdout.fileno()).st_mode)
    return isinstance(error, BrokenPipeError)


def flush_or_discard(stream: TextIO) -> None:
    """What is left in a broken stream's buffer would change the exit status to 120."""
    try:
        stream.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def terminal_width(text: str) -> int:
    """Returns a text's width in a terminal, where a Chinese character takes two columns."""
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text)
