"""Which files belong to a kernel capture, and which of them to one launch."""

import contextlib
import filecmp
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.file_names import natural_order
from ascend_viewer.model.sources import Source
from ascend_viewer.readers.kernel import blocks, layouts
from ascend_viewer.readers.priorities import ranked
from ascend_viewer.readers.reader import LFS_POINTER, Folder, head_of

KIND = "kernel"
CORE_NAME = re.compile(r"core(\d{1,5})(?:\.(vec|cube)core(\d{1,2}))?")
LISTING_TABLES = frozenset({"instructions", "source_lines", "source_files"})
"""The tables that can be read without the trace."""

_TABLES = {"operators", "kernel_launches", "kernel_cores"}
_CODE_TABLES = {*LISTING_TABLES, "line_addresses"}
_NOTES = Path("dump", "op_basic_info.txt")
_TRACE = re.compile(rb'\s*\{.{0,200}?"profilingType"\s*:\s*"op"', re.DOTALL)
_PID_OF_A_CORE = re.compile(rb'"pid"\s*:\s*"core')
_STAMP = re.compile(r"_\d{17}$")
_METRICS = "PipeUtilization|ArithmeticUtilization|Memory(?:L0|UB)?|L2Cache|ResourceConflictRatio"
_VENDOR_CSV = re.compile(rf"OpBasicInfo|{_METRICS}|_(?:instr|code)_exe")
_VENDOR_NAME = re.compile(rf"{_VENDOR_CSV.pattern}|visualize_data|trace")


class Content(Enum):
    BASICS = auto()
    COUNTERS = auto()
    INSTRUCTIONS = auto()
    LINES = auto()
    BLOCKS = auto()
    TRACE = auto()
    CORE_TRACE = auto()
    NOTES = auto()


_CONTENTS = {
    layouts.BASICS: Content.BASICS,
    layouts.COUNTERS: Content.COUNTERS,
    layouts.MEAN_COUNTERS: Content.COUNTERS,
    layouts.INSTRUCTIONS: Content.INSTRUCTIONS,
    layouts.LINES: Content.LINES,
}


class File(NamedTuple):
    path: Path
    content: Content
    subject: object = None
    """What it is about, such as a core. A launch has one file of each content and subject."""


class Launch(NamedTuple):
    folder: Path
    files: list[File]

    def paths(self, content: Content) -> list[Path]:
        return [file.path for file in self.files if file.content is content]


def find_launches(folder: Folder) -> Iterator[Source]:
    """Yields a source of the folder's files. Discovery joins a capture's folders afterwards."""
    files = [file for path in folder.files if (file := _identified(path, folder.head(path)))]
    if not files:
        return
    notes = folder.path / _NOTES
    paths = [file.path for file in files]
    paths += [notes] if notes.parent in folder.subfolders and notes.is_file() else []
    tables = _TABLES.union(*map(_further_tables, files))
    yield Source(KIND, paths[0], tuple(paths), ranked(KIND, sorted(tables)))


def launches_of(paths: Iterable[Path]) -> list[Launch]:
    """Groups a capture's files into launches, in the order of their paths."""
    by_folder = defaultdict(list)
    for path in sorted(paths, key=natural_order):
        if path.name == _NOTES.name:
            by_folder[path.parent.parent].append(File(path, Content.NOTES))
        elif file := _identified(path, head_of(path)):
            by_folder[launch_folder(path.parent)].append(file)
    return [
        Launch(folder, files)
        for folder in sorted(by_folder, key=natural_order)
        for files in _split_by_launch(by_folder[folder])
    ]


def launch_folder(folder: Path) -> Path:
    return folder.parent if CORE_NAME.fullmatch(folder.name) else folder


def capture_folder(folder: Path, paths: Iterable[Path]) -> Path:
    """The folder around all launches of the capture to which these files of `folder` belong."""
    folder = launch_folder(folder)
    folder = folder.parent if folder.name == "simulator" else folder
    if folder.name.isdecimal():  # KERNEL/N
        above = folder.parent.parent
        is_stamped = any(_STAMP.search(path.stem) for path in paths)
        is_by_kernel = is_stamped or above.name.startswith(("OPPROF_", "device"))
        folder = above if is_by_kernel else folder.parent
    return folder.parent if re.fullmatch(r"device\d+", folder.name) else folder


def core_of(path: Path) -> str | None:
    """The simulated core that a file's name or folder tells."""
    found = CORE_NAME.search(path.name) or CORE_NAME.fullmatch(path.parent.name)
    return found[0] if found else None


def _identified(path: Path, head: bytes) -> File | None:
    is_named = path.name == "visualize_data.bin" and head and not head.startswith(LFS_POINTER)
    if is_named or blocks.begins_with_block(head):
        return File(path, Content.BLOCKS)
    if _TRACE.match(head):
        if (core := core_of(path)) and not _PID_OF_A_CORE.search(head):
            return File(path, Content.CORE_TRACE, core)
        return File(path, Content.TRACE)
    with contextlib.suppress(ProfileError, OSError):  # discovery explains what no reader takes
        if sheet := layouts.sheet_in(path, head):
            content = _CONTENTS[sheet.layout]
            subject = frozenset(sheet.fields) if content is Content.COUNTERS else core_of(path)
            return File(path, content, subject)
    return None


def is_capture_table(path: Path) -> bool:
    """Whether it is named like one of the CSVs, so that users should hear if it is unreadable."""
    name = _STAMP.sub("", CORE_NAME.sub("", path.stem))
    return path.suffix == ".csv" and bool(_VENDOR_CSV.fullmatch(name))


def _further_tables(file: File) -> set[str]:
    if file.content is Content.BLOCKS:
        kinds = {block.kind for block in blocks.blocks_in(file.path)[0]}
        return {
            *(_CODE_TABLES if kinds & blocks.CODE_KINDS else ()),
            *(["instruction_runs"] if blocks.Kind.TRACE in kinds else ()),
            *(["kernel_rooflines"] if blocks.Kind.ROOFLINES in kinds else ()),
        }
    if file.content in (Content.TRACE, Content.CORE_TRACE):
        return {*_CODE_TABLES, "instruction_runs"}
    return _CODE_TABLES if file.content in (Content.INSTRUCTIONS, Content.LINES) else set()


def _split_by_launch(files: list[File]) -> list[list[File]]:
    """Splits a folder's files into launches by their names, if it holds those of several."""
    if len({file[1:] for file in files}) == len(files):
        return [files]
    launches: dict[tuple[str, int], list[File]] = defaultdict(list)
    seen: dict[object, int] = defaultdict(int)
    for file in _without_copies(files):
        label = _VENDOR_NAME.sub("", CORE_NAME.sub("", _STAMP.sub("", file.path.stem)))
        label = "" if file.content is Content.NOTES else label.strip("_-. ")
        launches[label, seen[label, *file[1:]]].append(file)
        seen[label, *file[1:]] += 1
    return [launches[key] for key in sorted(launches, key=lambda k: (natural_order(Path(k[0])), k))]


def _without_copies(files: list[File]) -> Iterator[File]:
    """Leaves out `Memory (1).csv` beside an equal `Memory.csv`."""
    for file in files:
        originals = (
            other.path
            for other in files
            if other[1:] == file[1:] and other.path.stem != file.path.stem
            if other.path.stem in file.path.stem
        )
        if not any(filecmp.cmp(path, file.path, shallow=False) for path in originals):
            yield file
