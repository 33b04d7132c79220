"""Listing folders, the likely ones first, until too much time has gone into unrelated ones."""

import heapq
import os
import time
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from ascend_viewer.readers.discovery.places import PROFILER_NAME
from ascend_viewer.readers.reader import Folder

MAX_FRUITLESS_S = 5.0
"""How long a search may spend, in all, on folders that turn out to hold no profile."""
MAX_FOLDER_ENTRIES = 200_000
FILES_AT_A_TIME = 2000

_REWARD_S = 0.01
"""How much each folder of a profile extends the limit, so that no number of ranks reaches it."""
_MAX_CAPTURE_SUBFOLDERS = 100
"""Readers may look into a folder's subfolders; one with more than this is no capture."""
_SKIPPED_FOLDERS = {
    ".git",
    ".Trash",
    "__MACOSX",
    "__pycache__",
    "node_modules",
    "site-packages",
    "$RECYCLE.BIN",
}
_UNRELATED_SUFFIXES = frozenset(
    """.a .avi .bmp .c .cc .ckpt .class .cpp .css .cu .dll .doc .docx .done .dylib .exe .gif .go .h
    .heic .hpp .htm .html .ico .ipynb .jar .java .jpeg .jpg .js .md .mov .mp3 .mp4 .npy .npz .o .pdf
    .png .pptx .pt .pth .py .pyc .pyi .rs .rst .safetensors .sh .so .svg .tif .ts .ttf .wav .webp
    .whl .xml .yaml .yml""".split()  # noqa: SIM905
)


class Walk:
    """Walks folder trees. It follows links, but enters no folder twice."""

    def __init__(self, avoided: Path) -> None:
        self._avoided = avoided
        self.hidden: list[Path] = []
        """Hidden folders that were passed over."""
        self.is_cut_short = False
        self.unreadable: list[tuple[Path, str]] = []
        """Folders that could not be listed, each with the cause."""
        self.first_passed_over: Path | None = None
        self._fruitless_s = 0.0
        self._entered: set[object] = set()
        self.listed: set[Path] = set()

    def search(self, root: Path, examine: Callable[[Folder], bool]) -> Iterator[float]:
        """Show each folder to `examine`, which says if it was of use. Yields the share done."""
        waiting = [(False, 0, root)]
        visited = 0
        while waiting:
            if self._fruitless_s > MAX_FRUITLESS_S:
                self.is_cut_short = True
                return
            is_unlikely, depth, path = heapq.heappop(waiting)
            for subfolder in self._visit(path, examine):
                is_likely = (depth and not is_unlikely) or PROFILER_NAME.search(subfolder.name)
                heapq.heappush(waiting, (not is_likely, depth + 1, subfolder))
            visited += 1
            yield visited / (visited + len(waiting))

    def _visit(self, path: Path, examine: Callable[[Folder], bool]) -> list[Path]:
        started_s = _effort_s()
        try:
            file_names, subfolders = self._list(path)
        except OSError as error:
            self.unreadable.append((path, error.strerror or str(error)))
            return []
        file_names.sort(key=lambda name: (not PROFILER_NAME.search(name), name))
        shown = subfolders if len(subfolders) <= _MAX_CAPTURE_SUBFOLDERS else []
        for first in range(0, max(len(file_names), 1), FILES_AT_A_TIME):
            files = map(path.joinpath, file_names[first : first + FILES_AT_A_TIME])
            is_fruitful = examine(Folder(path, files, () if first else shown))
            self._fruitless_s += -_REWARD_S if is_fruitful else _effort_s() - started_s
            started_s = _effort_s()
            if self._fruitless_s > MAX_FRUITLESS_S and first + FILES_AT_A_TIME < len(file_names):
                self.is_cut_short = True
                break
        return subfolders

    def _list(self, path: Path) -> tuple[list[str], list[Path]]:
        status = path.stat()
        identity = (status.st_dev, status.st_ino) if status.st_ino else path.resolve()
        if identity in self._entered:
            return [], []
        self._entered.add(identity)
        self.listed.add(path)
        file_names: list[str] = []
        subfolders: list[Path] = []
        with os.scandir(path) as entries:
            for entry in islice(entries, MAX_FOLDER_ENTRIES):
                is_hidden = entry.name.startswith(".")
                if _is(entry.is_dir):
                    if self._is_worth_entering(entry, path):
                        (self.hidden if is_hidden else subfolders).append(path / entry.name)
                elif is_hidden or entry.name.startswith("~$"):  # Excel's lock on an open file
                    continue
                elif entry.name[entry.name.rfind(".") :].lower() in _UNRELATED_SUFFIXES:
                    self.first_passed_over = self.first_passed_over or path / entry.name
                elif _is(entry.is_file):  # opening a pipe would block
                    file_names.append(entry.name)
            self.is_cut_short |= next(entries, None) is not None
        return file_names, subfolders

    def _is_worth_entering(self, entry: os.DirEntry[str], parent: Path) -> bool:
        is_skipped = entry.name in _SKIPPED_FOLDERS or parent / entry.name == self._avoided
        return not is_skipped and not _leads_outward(entry, parent)


def _effort_s() -> float:
    """Processor time, with little weight on waiting: a slow disk must not cut a profile short."""
    return 0.8 * time.thread_time() + 0.2 * time.monotonic()


def _is(test: Callable[[], bool]) -> bool:
    try:
        return test()
    except OSError:  # a link that leads to itself
        return False


def _leads_outward(entry: os.DirEntry[str], folder: Path) -> bool:
    """Whether it links to a folder above, which would bring in all beside what was opened."""
    return entry.is_symlink() and folder.resolve().is_relative_to(os.path.realpath(entry))
