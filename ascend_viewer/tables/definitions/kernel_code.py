"""What each instruction and each source line of a kernel costs."""

import numpy as np

from ascend_viewer.analysis.kernels.launch import rows_of_launch
from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.definitions.kernel_launches import why_empty
from ascend_viewer.tables.fields import table_of
from ascend_viewer.tables.table import Column, Kind, Table, TableSpec

NO_INSTRUCTIONS = N_(
    "Instructions come from msprof op simulator, or on a chip from msprof op --aic-metrics=Source."
)
NO_LINES = N_(
    "This capture has no source lines. Build the kernel with -g, then run msprof op simulator, or "
    "msprof op --aic-metrics=Source."
)

_CORE = {"core": Column("core", N_("Core"))}
_COST = {
    "count": Column("count", N_("Executions"), Kind.COUNT),
    "cycles": Column(
        "cycles", N_("Cycles"), Kind.COUNT,
        help=N_("Summed over the executions, with the time that each spends in its pipe's queue."),
    ),
    "time_ns": Column(
        "time", N_("Time"), Kind.MICROSECONDS,
        help=N_("The time in which any of the executions is under way."),
    ),
}  # fmt: skip
INSTRUCTION_FIELDS = {
    **_CORE,
    "hex": Column("address", N_("Address")),
    "name": Column("name", N_("Instruction"), is_name=True),
    "pipe": Column("pipe", N_("Pipe")),
    **_COST,
}
LINE_FIELDS = {
    **_CORE,
    "file": Column("file", N_("File"), is_name=True),
    "line": Column(
        "line",
        N_("Line"),
        Kind.ID,
        help=N_("Its figures include all the code that is inlined there."),
    ),
    **_COST,
}


def instructions_table(scope: Scope) -> Table:
    rows = with_hex(costliest_first(rows_of_launch(scope.rank, "instructions", scope.launch)))
    why, notices = why_empty(scope, NO_INSTRUCTIONS), _which_launch(scope, "instructions")
    return table_of(scope, INSTRUCTION_FIELDS, rows, why, notices=notices)


def lines_table(scope: Scope) -> Table:
    rows = costliest_first(rows_of_launch(scope.rank, "source_lines", scope.launch))
    why, notices = why_empty(scope, NO_LINES), _which_launch(scope, "source_lines")
    return table_of(scope, LINE_FIELDS, rows, why, notices=notices)


def costliest_first(rows: Frame) -> Frame:
    """By cycles or, in a capture without them, by time or executions."""
    key = next((key for key in ("cycles", "time_ns") if known(rows[key]).any()), "count")
    return rows.take(stable_order(-np.maximum(rows[key], -1)))


def with_hex(instructions: Frame) -> Frame:
    addresses = group_rows(instructions["address"])
    distinct = addresses.first(instructions["address"]).tolist()
    labels = [hex(address) if address >= 0 else None for address in distinct]
    return instructions.assign(hex=Text.coded(addresses.ids, labels))


def _which_launch(scope: Scope, table: str) -> list[Notice]:
    """Counts launches by this table, so that no trace has to be read."""
    count = int(scope.rank.table(table)["launch"].max(initial=0)) + 1
    return (
        [Notice.of("kernel-first-launch", count=count)]
        if scope.launch is None and count > 1
        else []
    )


TABLES = (
    TableSpec("instructions", N_("Instructions"), instructions_table),
    TableSpec("source-lines", N_("Source lines"), lines_table),
)
