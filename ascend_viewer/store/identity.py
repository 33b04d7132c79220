"""Giving runs an identity, and finding them again among runs that were discovered later."""

import os
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from pathlib import Path

from ascend_viewer.model.identity import ProcessId, RunId
from ascend_viewer.model.sources import Process, Run, Source

_SAMPLE_BYTES = 4096
_GRAPHS_ONLY = ProcessId("", "", "")
_EVIDENCE: tuple[Callable[[ProcessId], Hashable], ...] = (
    lambda process: (process.content, process.file),  # untouched
    lambda process: process.content,  # renamed or moved
    lambda process: process.file,  # grown, edited or captured again
    lambda process: process.folder,  # exported, or exported again
)
"""What a process may share with its earlier self, the most convincing first."""


def identify(run: Run, opened: Path) -> RunId:
    """Returns a run's identity. It reads the first and last bytes of one file of each process."""
    return tuple(_process_id(process, opened) for process in run.processes) or (_GRAPHS_ONLY,)


def match(earlier: Sequence[RunId], current: Sequence[RunId]) -> list[int | None]:
    """For each earlier run, its position in `current`, or None if it is gone.

    One process in common is enough, so ranks may come and go. A run that is matched on better
    evidence is not available on weaker evidence.
    """
    matches: list[int | None] = [None] * len(earlier)
    for evidence in _EVIDENCE:
        taken = set(matches)
        positions = defaultdict(list)
        for position, run in enumerate(current):
            for key in dict.fromkeys(map(evidence, run)):
                positions[key].append(position)
        for index, run in enumerate(earlier):
            if matches[index] is None:
                keys = dict.fromkeys(map(evidence, run))
                votes = Counter(p for key in keys for p in positions[key] if p not in taken)
                matches[index] = max(votes, key=votes.__getitem__, default=None)
                if evidence is not _EVIDENCE[0]:  # two runs may have become ranks of one
                    taken.add(matches[index])
    # Graph dumps make a run of their own only until a profile lies beside them.
    return [
        0 if tuple(run) == (_GRAPHS_ONLY,) and current else position
        for run, position in zip(earlier, matches, strict=True)
    ]


def _process_id(process: Process, opened: Path) -> ProcessId:
    main = process.raw_source or max(process.sources, key=_operator_priority)
    # A process is named after its file or capture where its folder holds other processes too.
    is_shared = process.path.name == main.path.name
    file = process.path if is_shared else process.path / main.path.name
    return ProcessId(_content_of(main), _relative(file, opened), _relative(process.path, opened))


def _operator_priority(source: Source) -> tuple[int, bool]:
    return source.operator_priority, bool(source.provides)


def _content_of(source: Source) -> str:
    facts = source.facts
    if source.is_raw and facts.capture_start_ns:
        return f"{facts.capture_start_ns}-{facts.process}"
    # A table's times may be missing, or count from the same zero in every capture.
    file = source.path if source.path in source.files else min(source.files, default=source.path)
    size = checksum = 0
    with suppress(OSError), file.open("rb") as stream:
        head, size = stream.read(_SAMPLE_BYTES), stream.seek(0, os.SEEK_END)
        stream.seek(max(size - _SAMPLE_BYTES, 0))
        checksum = zlib.crc32(head + stream.read(_SAMPLE_BYTES))
    return f"{facts.capture_start_ns}-{size}-{checksum:08x}"


def _relative(path: Path, opened: Path) -> str:
    """With forward slashes, and valid Unicode whatever the file system allows."""
    name = str(path)
    with suppress(ValueError):  # on another drive
        name = os.path.relpath(path, opened)
    return name.replace(os.sep, "/").encode(errors="backslashreplace").decode()
