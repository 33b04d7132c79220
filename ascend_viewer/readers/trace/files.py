"""Which files are traces, and which of them belong together."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ascend_viewer.model.sources import Source
from ascend_viewer.readers.discovery.originals import with_repeats_apart
from ascend_viewer.readers.priorities import ranked
from ascend_viewer.readers.reader import Folder, json_text
from ascend_viewer.readers.series import SLICE
from ascend_viewer.readers.trace.sniffing import sniff
from ascend_viewer.readers.trace.stream import lists_events

_PROVIDES = ranked(
    "trace",
    (
        *("operators", "tasks", "calls", "framework_calls", "events"),
        *("flows", "steps", "transfers", "collective_calls", "samples"),
    ),
)
_WHOLE = "msprof"
_EXCERPTS = (
    "task_time|hccl|step_trace|msprof_tx|ai_stack_time|acl|ge|ge_op_execute|runtime_api"
    "|thread_group|npu_mem|hbm|llc_read_write|ddr"
)
_VENDOR_NAME = re.compile(rf"({_WHOLE}|{_EXCERPTS})(_\d+|_\d{{1,3}}(?:_\d+){{1,2}})\.(?i:json)")
_STAMP_DIGITS = 14
_PHASE = re.compile(r'"ph"\s*:\s*"\w"')


class _Name(NamedTuple):
    kind: str
    """The vendor's word for what the file holds, or else its whole name."""
    numbers: tuple[int, ...]
    """A time stamp; or the device, perhaps the model, and the iteration."""
    slice: int | None

    @classmethod
    def of(cls, file: Path) -> "_Name":
        part = SLICE.search(file.stem)
        name = SLICE.sub("", file.name)
        vendor = _VENDOR_NAME.fullmatch(name)
        numbers = tuple(map(int, vendor[2].split("_")[1:])) if vendor else ()
        return cls(vendor[1] if vendor else name, numbers, int(part[1]) if part else None)

    @property
    def is_stamped(self) -> bool:
        return len(self.numbers) == 1 and len(str(self.numbers[0])) == _STAMP_DIGITS

    @property
    def device(self) -> int | None:
        return self.numbers[0] if len(self.numbers) > 1 else None


def find_traces(folder: Folder) -> Iterator[Source]:
    for files in _families([file for file in folder.files if _is_trace(file, folder.head(file))]):
        main = files_to_read(files)
        facts, devices = sniff(main, _Name.of(main[0]).device)
        yield Source("trace", main[0], tuple(files), _PROVIDES, devices, facts)


def files_to_read(files: Sequence[Path]) -> list[Path]:
    """A family's files in order, without those that only repeat a part of the others."""
    names = {file: _Name.of(file) for file in files}
    ordered = sorted(files, key=lambda file: _place(names[file]))
    return [file for file in ordered if names[file].kind == _WHOLE] or _without_repeats(ordered)


def are_iterations(files: Sequence[Path]) -> bool:
    """Whether they are an older export's files of several iterations."""
    return len({name.numbers for name in map(_Name.of, files) if name.device is not None}) > 1


def _place(name: _Name) -> tuple[object, ...]:
    return (
        name.kind != "task_time",
        name.kind,
        () if name.is_stamped else name.numbers,
        name.slice or 0,
    )


def _without_repeats(files: list[Path]) -> list[Path]:
    """Keep one step trace of each model, since every iteration's holds all the steps."""
    step_traces = {file: name for file in files if (name := _Name.of(file)).kind == "step_trace"}
    kept = {(name.numbers[:-1], name.slice): file for file, name in step_traces.items()}.values()
    return [file for file in files if file not in step_traces or file in kept]


def _is_trace(file: Path, head: bytes) -> bool:
    text = json_text(head).lstrip()
    if text.startswith("["):
        return bool(_PHASE.search(text))
    return text.startswith("{") and lists_events(file)


def _families(files: list[Path]) -> list[list[Path]]:
    """The files of each export: its iterations, its slices and its excerpts."""
    families: dict[object, list[Path]] = defaultdict(list)
    stamped = []
    for file in files:
        name = _Name.of(file)
        if name.is_stamped:
            stamped.append(file)
        elif name.device is not None:
            families[name.device].append(file)
        else:
            families[file if name.slice is None else (name.kind, name.numbers)].append(file)
    return [part for family in (*families.values(), *_exports(stamped)) for part in _apart(family)]


def _apart(family: list[Path]) -> list[list[Path]]:
    """The family, and then each file that is a copy of one of its files."""
    _distinct, *repeats = with_repeats_apart(files_to_read(family))
    return [[file for file in family if [file] not in repeats], *repeats]


def _exports(files: list[Path]) -> list[list[Path]]:
    """Split files by time stamp: a second file of one kind and slice begins a new export."""
    exports: list[dict[object, Path]] = []
    for file in sorted(files, key=lambda file: _Name.of(file).numbers):
        name = _Name.of(file)
        part = (name.kind, name.slice)
        if not exports or part in exports[-1]:
            exports.append({})
        exports[-1][part] = file
    return [list(export.values()) for export in reversed(exports)]
