"""Long columns in mapped files, so that a capture may be larger than the computer's memory.

A mapped column is an ordinary array. The system reads its pages when they are used, and takes them
back when it needs room. Where no file can be written, columns simply stay in memory.
"""

import mmap
import os
import sys
import tempfile
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import numpy as np

LONG_ROWS = 2**20
"""Shorter columns always stay in memory."""
BUDGET_BYTES = 2**30
"""How much longer columns may keep in memory together; an eighth of it once paging is in use."""
GROWING_BYTES = 32 * 2**20
"""A `Growing` column moves to a file at this size, if paging is in use."""
IN_USE_FROM_BYTES = 2**30
_RESIDENT_BYTES = 400 * 2**20
_RESIDENT_SHARE = 1 / 40
"""A share of all mapped bytes. The larger of these two limits may stay in this process."""
_CHECK_EVERY_S = 0.02
_MOST_MAPPINGS = 400
"""The most files mapped at once, since each holds a file descriptor."""

_folder: Callable[[], Path] | None = None
_mappings: weakref.WeakSet[mmap.mmap] = weakref.WeakSet()
_users: list[None] = []
_is_releasing = threading.Lock()
_lock = threading.Lock()
_held_bytes: dict[int, int] = {}
"""The sizes of the long columns that are in memory, by the id of the array."""
_moved: dict[int, weakref.ref[np.ndarray]] = {}
"""The mapped copies of arrays that are still alive themselves."""


def keep_files_in(folder: Callable[[], Path]) -> None:
    """Sets the folder for mapped files. The temporary folder will not do: it is often in memory."""
    global _folder
    _folder = folder


def is_in_use() -> bool:
    """Whether the open captures are so large that their results should not stay in memory."""
    with _lock:
        return bool(_users) or sum(map(len, _mappings)) > IN_USE_FROM_BYTES


@contextmanager
def in_use() -> Iterator[None]:
    """Turns paging on for work that is known to be large before it has mapped anything."""
    _users.append(None)
    try:
        yield
    finally:
        _users.pop()


def paged(values: np.ndarray, budget_bytes: int | None = None) -> np.ndarray:
    """The same values: in a mapped file, if they are long and the budget is used up."""
    if not values.ndim or len(values) < LONG_ROWS:
        return values
    owner = values if values.base is None else values.base
    is_in_memory = isinstance(owner, np.ndarray) and owner.base is None
    is_all_of_it = is_in_memory and values.flags.c_contiguous and values.nbytes == owner.nbytes
    key = id(owner)
    if not is_all_of_it or values.dtype.hasobject or (key in _held_bytes and budget_bytes is None):
        return values
    if budget_bytes is None:
        budget_bytes = BUDGET_BYTES // 8 if is_in_use() else BUDGET_BYTES
    copy = _moved[key]() if key in _moved else None
    if copy is None and sum(_held_bytes.copy().values()) + values.nbytes > budget_bytes:
        with suppress(OSError), _scratch_file() as file:
            _write_all(file, values.reshape(-1).view(np.uint8))
            copy = _mapped(file, mmap.ACCESS_WRITE)
            _moved[key] = weakref.ref(copy)
            weakref.finalize(owner, _moved.pop, key, None)
    if copy is not None:
        return copy.view(values.dtype).reshape(values.shape)
    _held_bytes[key] = values.nbytes
    weakref.finalize(owner, _held_bytes.pop, key, None)
    return values


def zeros(shape: int | tuple[int, ...], dtype: Any = np.float64) -> np.ndarray:
    """As `np.zeros`, but in a mapped file if the last axis is long and paging is in use."""
    values = np.zeros(shape, dtype)  # takes no memory until it is written
    if values.shape[-1] >= LONG_ROWS and values.size and is_in_use():
        with suppress(OSError), _scratch_file() as file:
            file.truncate(values.nbytes)
            if hasattr(os, "posix_fallocate"):  # a full disk must fail now, not in a later write
                os.posix_fallocate(file.fileno(), 0, values.nbytes)
            return _mapped(file, mmap.ACCESS_WRITE).view(dtype).reshape(shape)
    return values


def mapped_file(file: Path) -> np.ndarray:
    """Maps a file's bytes, read-only. The file must not be empty."""
    with file.open("rb") as stream:
        return _mapped(stream, mmap.ACCESS_READ)


class Growing:
    """A column that takes block after block, so that it is never in memory twice."""

    def __init__(self, dtype: Any = np.uint8, expected_count: int = 0) -> None:
        """Room for the expected values spares moving them, and takes no memory until it is used."""
        self._dtype = np.dtype(dtype)
        room = expected_count * self._dtype.itemsize
        self._can_write = True
        self._file: IO[bytes] | None = None
        self._written_bytes = self._held_bytes = 0
        self._goes_to_file = room > GROWING_BYTES and is_in_use()
        self._bytes = np.empty(0 if self._goes_to_file else room, np.uint8)

    def __len__(self) -> int:
        return (self._written_bytes + self._held_bytes) // self._dtype.itemsize

    def append(self, values: np.ndarray) -> None:
        self._hold(np.ascontiguousarray(values, self._dtype).reshape(-1).view(np.uint8))
        if self._held_bytes > GROWING_BYTES and self._can_write and is_in_use():
            self._goes_to_file = True
        if self._goes_to_file and self._held_bytes > GROWING_BYTES // 64:
            self._write()

    def finished(self) -> np.ndarray:
        if self._file is not None:
            self._write()
        if self._file is None:
            return self._bytes[: self._held_bytes].view(self._dtype)
        with self._file as file:
            return _mapped(file, mmap.ACCESS_WRITE).view(self._dtype)

    def _hold(self, content: np.ndarray) -> None:
        held, end = self._held_bytes, self._held_bytes + len(content)
        if end > len(self._bytes):
            earlier, self._bytes = self._bytes, np.empty(max(end, 2 * held), np.uint8)
            self._bytes[:held] = earlier[:held]
        self._bytes[held:end] = content
        self._held_bytes = end

    def _write(self) -> None:
        held = self._bytes[: self._held_bytes]
        self._bytes, self._held_bytes = np.empty(0, np.uint8), 0
        try:
            self._file = self._file or _scratch_file()
            _write_all(self._file, held)
            self._written_bytes += len(held)
        except OSError:  # the disk is full: take back what it holds
            if self._file is not None:
                with self._file as file:
                    file.seek(0)
                    self._hold(np.frombuffer(file.read()[: self._written_bytes], np.uint8))
            self._hold(held)
            self._file, self._written_bytes = None, 0
            self._can_write = self._goes_to_file = False


def _scratch_file() -> IO[bytes]:
    """Opens a temporary file, which goes with its last mapping even if the process is killed."""
    if _folder is None or len(_mappings) >= _MOST_MAPPINGS:
        raise OSError
    _folder().mkdir(parents=True, exist_ok=True)
    return tempfile.TemporaryFile(buffering=0, dir=_folder())


def _write_all(file: IO[bytes], content: Any) -> None:
    with memoryview(content) as view:
        done = 0
        while done < len(view):
            done += file.write(view[done:])


def _mapped(file: IO[bytes], access: int) -> np.ndarray:
    mapping = mmap.mmap(file.fileno(), 0, access=access)
    with _lock:
        _mappings.add(mapping)
    # Other systems trim a process by themselves.
    if sys.platform == "linux" and is_in_use() and _is_releasing.acquire(blocking=False):
        threading.Thread(target=_release_pages, daemon=True).start()
    return np.frombuffer(mapping, np.uint8)


def _release_pages() -> None:
    """Hand the pages of mapped files back to the system, which keeps them while it has room.

    Otherwise every column that was ever read would count as this program's memory.
    """
    with suppress(OSError):
        while is_in_use():
            time.sleep(_CHECK_EVERY_S)
            _release_if_over_limit()
    _is_releasing.release()


def _release_if_over_limit() -> None:
    resident_bytes = int(Path("/proc/self/statm").read_bytes().split()[2]) * mmap.PAGESIZE
    with _lock:
        mappings = list(_mappings)
    if resident_bytes > max(_RESIDENT_BYTES, _RESIDENT_SHARE * sum(map(len, mappings))):
        for mapping in mappings:
            mapping.madvise(mmap.MADV_DONTNEED)
