"""Which file serves each kind of data, and what would supply the kinds that are missing."""

from pathlib import Path

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, Frame
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.profile import Rank
from ascend_viewer.model.scope import Scope
from ascend_viewer.model.sources import Source
from ascend_viewer.readers.registry import READERS
from ascend_viewer.tables.table import Column, Kind, Table, TableSpec

_TITLES = {
    "operators": N_("Operators"),
    "tasks": N_("Device tasks"),
    "calls": N_("CANN calls"),
    "framework_calls": N_("Framework calls"),
    "events": N_("Other events"),
    "flows": N_("Launch arrows"),
    "samples": N_("Counter curves"),
    "steps": N_("Step marks"),
    "transfers": N_("Communication tasks"),
    "collective_times": N_("Wait and transit times"),
    "collective_calls": N_("Sizes of collectives"),
    "allocations": N_("Allocations"),
    "fusions": N_("Fused operators"),
    "kernel_cores": N_("Cores"),
    "instructions": N_("Instructions"),
    "source_lines": N_("Source lines"),
    "instruction_runs": N_("Instruction trace"),
    "pypto_tasks": N_("PyPTO tasks"),
    "pypto_edges": N_("Dependencies"),
    "reported_operators": N_("Reported operator statistics"),
    "reported_calls": N_("Reported API statistics"),
    "reported_framework": N_("Reported framework operators"),
    "reported_steps": N_("Reported step times"),
}
_REMEDIES = {
    "operators": N_("Add op_summary.csv or kernel_details.csv, or the capture's device folder."),
    "calls": N_("Add the trace JSON or database, or the capture's host folder."),
    "framework_calls": N_("Capture with torch_npu.profiler and ProfilerActivity.CPU."),
    "allocations": N_("Capture with profile_memory=True, or msprof --task-memory=on."),
}
_COLUMNS = (
    Column("data", N_("Data"), is_coded=True),
    Column("rows", N_("Rows"), Kind.COUNT),
    Column("format", N_("Format"), is_coded=True),
    Column("source", N_("Source")),
)


def served_tables(rank: Rank) -> dict[str, Source]:
    found = {name: rank.source_of(name) for name in rank.provided_tables if name in _TITLES}
    return {name: source for name, source in found.items() if source}


def missing_tables(rank: Rank) -> list[tuple[str, str]]:
    """The title and remedy of each main kind of data that the rank lacks."""
    return [(_(_TITLES[name]), _(_REMEDIES[name])) for name in _missing(rank)]


def sources_table(scope: Scope) -> Table:
    rank = scope.rank
    served, missing = served_tables(rank), _missing(rank)
    root = scope.profile.path
    data = Frame(
        data=Text.of(_TITLES[name] for name in (*served, *missing)),
        rows=np.array(
            [len(rank.table(name)) for name in served] + [UNKNOWN] * len(missing), np.int64
        ),
        format=Text.of([*map(_format_of, served.values()), *[N_("missing")] * len(missing)]),
        source=Text.of(
            [
                *(_shortened(s.path, root) for s in served.values()),
                *(_(_REMEDIES[name]) for name in missing),
            ]
        ),
    )
    return Table(_COLUMNS, data)


def _missing(rank: Rank) -> list[str]:
    if rank.provides("kernel_launches") or rank.provides("pypto_tasks"):
        return []  # a capture of one kernel never has these
    return [name for name in _REMEDIES if not rank.source_of(name)]


def _format_of(source: Source) -> str:
    return READERS[source.kind].title if source.kind in READERS else source.kind


def _shortened(path: Path, root: Path) -> str:
    return str(path.relative_to(root)) if root in path.parents else path.name


TABLES = (TableSpec("sources", N_("Sources"), sources_table),)
