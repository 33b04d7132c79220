"""Folders of the cache, which appear whole or not at all and show whether they were changed."""

import hashlib
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ascend_viewer.files.windows import rename_with_retries

UNFINISHED = "unfinished-"
"""The prefix of a folder's name while it is filled or removed. A killed process leaves it."""

_FINGERPRINT = "fingerprint"
_SAMPLE_BYTES = 4096


@contextmanager
def filling(folder: Path) -> Iterator[Path]:
    """Yields an empty draft, which replaces `folder` by one rename if the block raises nothing."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(
        prefix=UNFINISHED, dir=folder.parent, ignore_cleanup_errors=True
    ) as holder:
        draft = Path(holder, "draft")
        draft.mkdir()
        yield draft
        (draft / _FINGERPRINT).write_bytes(_fingerprint(draft))
        add_to_ledger(folder.parent, size_of(draft))
        if folder.exists() and not is_intact(folder):
            with suppress(FileNotFoundError):
                folder.rename(Path(holder, "damaged"))
        try:
            rename_with_retries(draft.rename, folder)
        except OSError:
            if not is_intact(folder):  # otherwise another process was faster
                raise


def remove(folder: Path) -> None:
    """Removes a folder, renaming it first so that a part of it is never taken for the whole.

    Failure is ignored: Windows cannot delete a mapped file, and may refuse to move it too.
    """
    with suppress(OSError):
        if not folder.name.startswith(UNFINISHED):
            folder = folder.rename(folder.with_name(UNFINISHED + secrets.token_hex(4)))
        shutil.rmtree(folder, ignore_errors=True)


def is_intact(folder: Path) -> bool:
    """Whether the folder was filled to the end and has not been changed since."""
    try:
        return (folder / _FINGERPRINT).read_bytes() == _fingerprint(folder)
    except OSError:
        return False


def mark_used(folder: Path) -> None:
    """Updates a folder's time, since the longest unused are removed first. Failure is ignored."""
    with suppress(OSError):
        os.utime(folder)


def size_of(folder: Path) -> int:
    total = 0
    with suppress(OSError):
        for parent, _folders, files in os.walk(folder):
            total += sum(Path(parent, name).stat().st_size for name in files)
    return total


def ledger_of(parent: Path) -> Path:
    """A file of byte counts, one a line, whose sum is the size of the entries in `parent`."""
    return parent.with_name(f"{parent.name}.sizes")


def add_to_ledger(parent: Path, size: int) -> None:
    """Records a new entry's size. It does nothing until the first trim has created the ledger."""
    with (
        suppress(OSError),
        os.fdopen(os.open(ledger_of(parent), os.O_WRONLY | os.O_APPEND), "wb") as ledger,
    ):
        ledger.write(b"%d\n" % size)


def _fingerprint(folder: Path) -> bytes:
    """Hashes each file's size, time and first bytes, so that gigabytes need not be read."""
    digest = hashlib.sha256()
    for file in sorted(folder.rglob("*")):
        if file.is_file() and file != folder / _FINGERPRINT:
            status = file.stat()
            digest.update(f"{status.st_size} {status.st_mtime_ns}".encode())
            with file.open("rb") as stream:
                digest.update(stream.read(_SAMPLE_BYTES))
    return digest.hexdigest().encode()
