"""Which source serves a table when several have it."""

from collections.abc import Iterable

UNTIMED_LIST = "operator list without start times"
DAMAGED = "damaged"

_BEST_FIRST = (
    "kernel_details",  # op_summary's rows with the framework's steps
    "op_summary",
    "memory_record",  # a trace repeats only some of its curves
    "trace",
    "any other export",
    "database",
    "framework",
    "raw",
    "legacy",
    "link totals",  # every source of single transfers says more
    "task_time",
    "aicpu",
    "trace operators",  # a trace has no types, shapes or counters
    UNTIMED_LIST,
    DAMAGED,  # read last of all, so that the user learns what is wrong with it
)
_EXCEPTIONS = {
    ("trace", "operators"): "trace operators",
    ("communication_matrix", "transfers"): "link totals",
    ("analysis-database", "transfers"): "link totals",
    ("analysis-database", "reported_steps"): "database",
    ("analysis-database", "collective_times"): "database",
}


def ranked(kind: str, tables: Iterable[str]) -> dict[str, int]:
    """`Source.provides` for these tables from a source of this kind."""
    return {table: _priority(_EXCEPTIONS.get((kind, table), kind)) for table in tables}


def _priority(entry: str) -> int:
    place = _BEST_FIRST.index(entry if entry in _BEST_FIRST else "any other export")
    return len(_BEST_FIRST) - place
