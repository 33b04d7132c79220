"""Which files make up a PyPTO run."""

import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from pathlib import Path

from ascend_viewer.model.pypto_schema import PYPTO_SCHEMAS
from ascend_viewer.model.sources import Source
from ascend_viewer.readers.priorities import ranked
from ascend_viewer.readers.reader import Folder, head_of, json_text

KIND = "pypto"
SIMULATOR_FOLDER = "CostModelSimulationOutput"
SIMULATOR_PREFIX = "_simulate."

_SWIMLANE, _TOPOLOGY = "merged_swimlane.json", "dyn_topo.txt"
_PROVIDES = ranked(KIND, (*PYPTO_SCHEMAS, "samples"))
_TASK_HINT = re.compile(r'"event-hint"\s*:\s*"[^"]{0,200}rootHash|"Fake Core_0"')
_CORE_LIST = re.compile(r'\s*\[\s*\{\s*"(?:blockIdx|coreType|tasks|pipeLogs)"')
_TOPOLOGY_HEADER = re.compile(r"\W*seqNo\W+taskId\W+rootIndex", re.IGNORECASE)
_BY_PRODUCTS = (SIMULATOR_PREFIX, "machine_runtime_operator_trace", "merged_swimlane")
"""The names of further traces of the same run, which must not open as runs of their own."""


class Part(Enum):
    SWIMLANE = auto()
    TIMES = auto()
    """The ticks from which a script makes the swimlane."""
    PIPES = auto()
    TOPOLOGY = auto()


def find_runs(folder: Folder) -> Iterator[Source]:
    """Yields a source for each swimlane.

    Other files go with `merged_swimlane.json` if it exists.
    """
    texts = [file for file in folder.files if file.suffix.lower() in (".json", ".txt", "")]
    parts = {file: _part_of(folder.head(file)) for file in texts}
    mains = [file for file, part in parts.items() if part is Part.SWIMLANE]
    mains = mains or [file for file, part in parts.items() if part is Part.TIMES]
    mains.sort(key=lambda file: file.name != _SWIMLANE)
    others = [
        file
        for file, part in parts.items()
        if file not in mains and (part or file.name.startswith(_BY_PRODUCTS))
    ]
    for main in mains:
        files = (main, *others, *_topology_of(main)) if main is mains[0] else (main,)
        yield Source(KIND, main, tuple(dict.fromkeys(files)), _PROVIDES)


def parts_of(files: Iterable[Path]) -> dict[Part, Path]:
    """The first file of each kind."""
    return {part: file for file in reversed([*files]) if (part := _part_of(head_of(file)))}


def run_folder(folder: Path) -> Path:
    """The compiler's output folder, which also holds the run's graphs."""
    return folder.parent if folder.name == SIMULATOR_FOLDER else folder


def _topology_of(file: Path) -> list[Path]:
    topology = run_folder(file.parent) / _TOPOLOGY
    return [topology] if topology.is_file() else []


def _part_of(head: bytes) -> Part | None:
    text = json_text(head)
    if _CORE_LIST.match(text):
        return Part.PIPES if '"pipeLogs"' in text else Part.TIMES if '"tasks"' in text else None
    if _TOPOLOGY_HEADER.match(text):
        return Part.TOPOLOGY
    return Part.SWIMLANE if '"ph"' in text and _TASK_HINT.search(text) else None
