"""What each instruction and each source line of a kernel costs."""

from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np

from ascend_viewer.analysis.kernels.code import (
    is_library,
    is_of_line,
    rows_of_core,
    texts_of_lines,
    with_unexecuted_lines,
)
from ascend_viewer.analysis.kernels.launch import rows_of_launch
from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.kernel_schema import Activity
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.definitions.kernels.launches import why_empty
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
_LISTED_FIELDS = {
    **{key: INSTRUCTION_FIELDS[key] for key in ("name", "pipe")},
    "activity": Column("activity", N_("Activity"), is_coded=True),
    "share": Column(
        "share", N_("Share"), Kind.PERCENT, help=N_("Of the cost of the listed instructions.")
    ),
    **_COST,
    "hex": INSTRUCTION_FIELDS["hex"],
    "bytes": Column("bytes", N_("Bytes"), Kind.BYTES),
    "ub_conflicts": Column("conflicts", N_("UB conflicts"), Kind.COUNT),
    "vector_percent": Column(
        "vectorUse",
        N_("Vector use"),
        Kind.PERCENT,
        help=N_("The share of the vector unit's lanes that it fills."),
    ),
    "operands": Column("operands", N_("Operands")),
}
_SOURCE_FIELDS = {
    "base": replace(LINE_FIELDS["file"], is_name=False),
    "line": replace(LINE_FIELDS["line"], is_name=True),
    "share": Column(
        "share", N_("Share"), Kind.PERCENT, help=N_("Of the cycles of all the core's instructions.")
    ),
    "cycles": _COST["cycles"],
    "code": Column("code", N_("Source code")),
    "count": replace(_COST["count"], hidden=True),
    "time_ns": replace(_COST["time_ns"], hidden=True),
}
ACTIVITY_NAMES = (
    N_("work"),
    N_("wait"),
    N_("core wait"),
    N_("barrier"),
    N_("set"),
    N_("cache miss"),
)
"""Listed so that they are translated."""


def instructions_table(scope: Scope) -> Table:
    rows = with_hex(costliest_first(rows_of_launch(scope.rank, "instructions", scope.launch)))
    why, notices = why_empty(scope, NO_INSTRUCTIONS), _which_launch(scope, "instructions")
    return table_of(scope, INSTRUCTION_FIELDS, rows, why, notices=notices)


def lines_table(scope: Scope) -> Table:
    rows = costliest_first(rows_of_launch(scope.rank, "source_lines", scope.launch))
    why, notices = why_empty(scope, NO_LINES), _which_launch(scope, "source_lines")
    return table_of(scope, LINE_FIELDS, rows, why, notices=notices)


def core_instructions(scope: Scope, core: str | None, only_work: bool) -> Table:
    rows = rows_of_core(scope, "instructions", core)
    rows = rows.take(rows["activity"].isin(Activity.WORK)) if only_work else rows
    rows = with_hex(costliest_first(rows))
    weights = np.maximum(_weights(rows), 0)
    rows = rows.assign(share=100 * weights / max(weights.sum(), 1))
    return table_of(scope, _LISTED_FIELDS, rows, _("This core only waits."))


def line_instructions(scope: Scope, core: str | None, file: str, line: int | None) -> Table:
    """Returns the instructions of one source line, in the order of their addresses."""
    rows = rows_of_core(scope, "instructions", core)
    rows = rows.take(is_of_line(scope, rows["address"], file, line))
    why = _("This line has no instructions.")
    if not rows_of_launch(scope.rank, "line_addresses", scope.launch):
        why = _(
            "To see a line's instructions, open its CSVs with trace.json or visualize_data.bin."
        )
    fields = {key: _LISTED_FIELDS[key] for key in ("name", "pipe", "count", "cycles", "hex")}
    return table_of(scope, fields, with_hex(rows.take(stable_order(rows["address"]))), why)


def core_lines(
    scope: Scope, core: str | None, sources: dict[str, str], with_library: bool
) -> Table:
    """Returns a core's source lines: in file order where the text is known, and else by cost.

    Its data also holds each row's whole `path`, and the `weight` by which it is costly.
    """
    rows = costliest_first(rows_of_core(scope, "source_lines", core))
    instructions = rows_of_core(scope, "instructions", core)
    cycles = np.maximum(instructions["cycles"], 0).sum()
    if not with_library and not (is_foreign := is_library(rows["file"])).all():
        rows = rows.take(~is_foreign)
    own = {file: text for file, text in sources.items() if not is_library(Text.of([file]))[0]}
    rows = with_unexecuted_lines(rows, own)
    is_listed = rows["file"].isin(*own)
    rows = rows.take(
        np.lexsort((rows["line"] * is_listed, rows["file"].codes * is_listed, ~is_listed))
    )
    rows = rows.assign(
        base=rows["file"].map(lambda file: PurePosixPath(file).name),
        code=texts_of_lines(rows, sources),
        share=np.where(
            known(rows["cycles"]) & (cycles > 0), rows["cycles"] * (100 / max(cycles, 1)), np.nan
        ),
    )
    table = table_of(scope, _SOURCE_FIELDS, rows, _(NO_LINES))
    is_one_file = len(rows["file"].compact().labels) == 1 and is_listed.any()
    columns = [
        replace(c, hidden=True) if c.key == "file" and is_one_file else c for c in table.columns
    ]
    return replace(
        table, columns=columns, data=table.data.assign(path=rows["file"], weight=_weights(rows))
    )


def costliest_first(rows: Frame) -> Frame:
    return rows.take(stable_order(-_weights(rows)))


def _weights(rows: Frame) -> np.ndarray:
    """Cycles or, in a capture without them, times or executions. Unknown is -1."""
    key = next((key for key in ("cycles", "time_ns") if known(rows[key]).any()), "count")
    return np.maximum(rows[key], -1)


def with_hex(instructions: Frame) -> Frame:
    addresses = group_rows(instructions["address"])
    distinct = addresses.first(instructions["address"]).tolist()
    labels = [hex(address) if address >= 0 else None for address in distinct]
    return instructions.assign(hex=Text.coded(addresses.ids, labels))


def _which_launch(scope: Scope, table: str) -> list[Notice]:
    """Like `which_launch`, but counts the launches in this table, so that no trace is read."""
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
