"""Folders of the cache, which appear whole or not at all and show whether they were changed."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

UNFINISHED = "unfinished-"
"""How the name of a folder begins while it is filled, or if the process was killed meanwhile."""

_SEAL = "seal"
_SAMPLE_BYTES = 4096


@contextmanager
def filling(folder: Path) -> Iterator[Path]:
    """An empty draft, which takes the place of `folder` by one rename when the block ends well."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=UNFINISHED, dir=folder.parent) as holder:
        draft = Path(holder, "draft")
        draft.mkdir()
        yield draft
        (draft / _SEAL).write_bytes(_fingerprint(draft))
        if folder.exists() and not is_intact(folder):
            with suppress(FileNotFoundError):
                folder.rename(Path(holder, "damaged"))
        try:
            draft.rename(folder)
        except OSError:
            if not is_intact(folder):  # otherwise another process was faster
                raise


def is_intact(folder: Path) -> bool:
    try:
        return (folder / _SEAL).read_bytes() == _fingerprint(folder)
    except OSError:
        return False


def mark_used(folder: Path) -> None:
    """The longest unused folders are the first to go. A read-only cache still serves."""
    with suppress(OSError):
        os.utime(folder)


def _fingerprint(folder: Path) -> bytes:
    """Any write changes a file's time, so gigabytes are vouched for without being read."""
    digest = hashlib.sha256()
    for file in sorted(folder.rglob("*")):
        if file.is_file() and file != folder / _SEAL:
            status = file.stat()
            digest.update(f"{status.st_size} {status.st_mtime_ns}".encode())
            with file.open("rb") as stream:
                digest.update(stream.read(_SAMPLE_BYTES))
    return digest.hexdigest().encode()
