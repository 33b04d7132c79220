"""What names say about which file is the profiler's original and which is a copy."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from ascend_viewer.readers.discovery.places import EXPORT_TIME, is_inner_folder, is_profiler_folder
from ascend_viewer.readers.reader import size_bytes

_TABLES_BY_SUFFIX = {
    "csv": "kernel_details|op_summary|(op|api|communication|hccl)_statistic|task_time|aicpu"
    "|operator_(details|memory)|memory_record|npu_(module_)?mem|step_trace(_time)?|fusion_op"
    r"|msprof_tx|ai_stack_time|hbm|llc_read_write|ddr|aicore_intermediate_\d+_detail",
    "json": "trace_view|communication(_matrix)?|msprof(_tx)?|task_time|step_trace|npu_mem|hccl"
    "|ai_stack_time|acl|ge(_op_execute)?|runtime_api|thread_group|hbm|llc_read_write|ddr"
    "|ascend_timeline_display",
    "db": "msprof|ascend_[a-z]+_profiler|analysis",
}
_PROFILER_FILES = {
    f".{suffix}": re.compile(rf"(?P<table>{tables})(_slice_\d+|_\d+)*")
    for suffix, tables in _TABLES_BY_SUFFIX.items()
}
_MAX_COMPARED = 20
_END_BYTES = 2**18


def table_named(file: Path) -> str | None:
    """`op_summary` for `op_summary_20260101000000.csv`; None unless the profiler names files so."""
    pattern = _PROFILER_FILES.get(file.suffix.lower())
    name = pattern.fullmatch(file.stem.lower()) if pattern else None
    return name["table"] if name else None


def name_order(path: Path) -> tuple[object, ...]:
    """The profiler's own names and folders first, then newer exports, then shorter paths."""
    is_named = bool(table_named(path))
    exported_at = int(max(EXPORT_TIME.findall(path.name), default=0)) if is_named else 0
    foreign_folders = sum(not is_profiler_folder(part) for part in path.parts[:-1])
    return (
        not is_named,
        foreign_folders,
        not is_profiler_folder(path.name) and not is_inner_folder(path.parent),
        -exported_at,
        len(path.parts),
        len(str(path)),
        path,
    )


def is_named_after(name: str, original: str) -> bool:
    """True of `a - Copy.csv`, `a (1).csv`, `Copy of a.csv` and `a.csv.bak` for `a.csv`."""
    stem = re.sub(r"\.(csv|json|db)$", "", original)
    before, found, after = name.partition(stem)
    return (
        name != original and bool(found) and not re.search("[a-zA-Z0-9]", before[-1:] + after[:1])
    )


def with_repeats_apart(parts: Sequence[Path]) -> list[list[Path]]:
    """The distinct parts of a file series together, then each part that repeats one, alone."""
    by_size: dict[int, list[Path]] = defaultdict(list)
    distinct, repeats = [], []
    for file in parts:
        same_size = by_size[size_bytes([file])]
        if any(begin_alike(file, other) for other in same_size[-_MAX_COMPARED:]):
            repeats.append([file])
        else:
            distinct.append(file)
            same_size.append(file)
    return [distinct, *repeats]


def begin_alike(first: Path, second: Path, most_bytes: int = 2**62) -> bool:
    """Whether the shorter file is a whole or interrupted copy of the other, judged by its ends."""
    with contextlib.suppress(OSError):
        length = min(first.stat().st_size, second.stat().st_size, most_bytes)
        return ends_of(first, length=length) == ends_of(second, length=length)
    return False


def ends_of(file: Path, size: int = _END_BYTES, length: int | None = None) -> bytes:
    """The first and the last `size` bytes, each byte once, of the file or its first `length`."""
    length = file.stat().st_size if length is None else length
    with file.open("rb") as stream:
        head = stream.read(min(size, length))
        return head + stream.read(length - stream.seek(max(length - size, len(head))))
