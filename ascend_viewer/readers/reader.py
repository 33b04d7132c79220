"""What a reader is. Adding a format is one module that defines one, and a line in a list."""

import importlib
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from ascend_viewer.model.progress import Progress
from ascend_viewer.model.sources import Reading, Source, Wanted

HEAD_BYTES = 64 * 1024
LARGE_SOURCE_BYTES = 32 * 2**20
LFS_POINTER = b"version https://git-lfs"
"""How a file begins that Git LFS has not fetched."""

T = TypeVar("T")


def head_of(file: Path) -> bytes:
    try:
        with file.open("rb") as stream:
            return stream.read(HEAD_BYTES)
    except OSError:
        return b""


def json_text(content: bytes) -> str:
    return content.decode(json.detect_encoding(content), "replace")


class Folder:
    """One folder's entries, as discovery shows them to each reader in turn."""

    def __init__(self, path: Path, files: Iterable[Path], subfolders: Iterable[Path] = ()) -> None:
        self.path = path
        self.files = sorted(files)
        """The files that no earlier reader has claimed."""
        self.subfolders = sorted(subfolders)
        self._heads: dict[Path, bytes] = {}
        self._shared: dict[Callable[[Folder], Any], Any] = {}

    def head(self, file: Path) -> bytes:
        """The file's first bytes, read once for all readers. Empty if it cannot be read."""
        if file not in self._heads:
            self._heads[file] = head_of(file)
        return self._heads[file]

    def shared(self, examine: Callable[["Folder"], T]) -> T:
        """`examine(self)`, worked out once for all the readers that need it."""
        if examine not in self._shared:
            self._shared[examine] = examine(self)
        return self._shared[examine]


def everything(source: Source, wanted: Wanted | None = None) -> Wanted:
    """Returns a request for the whole source. It is also the default `Reader.widen`."""
    return Wanted(frozenset(source.provides))


def size_bytes(files: Iterable[Path]) -> int:
    return sum(file.stat().st_size for file in files if file.is_file())


def columns_if_large(source: Source, wanted: Wanted) -> frozenset[str] | None:
    """Returns the wanted operator columns of a large source, or None, meaning all, of a small one.

    Reading all of a small source costs little more, and serves the next command too.
    """
    if wanted.operator_columns is None or size_bytes(source.files) < LARGE_SOURCE_BYTES:
        return None
    return wanted.operator_columns


def imported_on_use(module: str, function: str) -> Callable[..., Any]:
    """Returns a function that imports its module on the first call, which keeps start-up quick."""
    return lambda *arguments: getattr(importlib.import_module(module), function)(*arguments)


@dataclass(frozen=True)
class Reader:
    kind: str
    title: str
    """What users call the format, marked with `N_`."""
    recognise: Callable[[Folder], Iterable[Source]]
    """Finds a folder's sources. It reads only files' first bytes, as it runs on every folder."""
    read: Callable[[Source, Wanted, Progress], list[Reading]]
    """One reading per device, as the files state it: `normalise` decides what that means.

    Raises `ProfileError` only if nothing at all can be read.
    """
    widen: Callable[[Source, Wanted], Wanted] = everything
    """Adds to a request for one table whatever is best read, and cached, along with it."""
    claims_first: bool = False
    """Whether it sees a folder before the others, which would take some of its files for theirs."""
    growth: float = 1.0
    """The peak memory or disk of an import, as a multiple of the size of the source's files."""
    reads_in_part: bool = False
    """It honours `Source.share`."""
    is_normalised: bool = False
    """Its rows have the model's meanings already, so they are only checked."""
