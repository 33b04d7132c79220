"""A baseline and any number of candidates, side by side."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ascend_viewer.analysis.compare.timing import Measure, Timing
from ascend_viewer.analysis.compare.verdict import Outcome
from ascend_viewer.analysis.kernels.bounds import BOUND_NAMES, PIPES
from ascend_viewer.analysis.kernels.distinct import kernels_of
from ascend_viewer.analysis.kernels.pipes import kernel_pipes
from ascend_viewer.analysis.operators.columns import cores_of, types_or_names
from ascend_viewer.columns.frame import Frame, cell, integers_of
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.profile import Rank
from ascend_viewer.tables.colour_keys import IS_NOISE
from ascend_viewer.tables.definitions import operator_columns
from ascend_viewer.tables.definitions.compare.change import Change
from ascend_viewer.tables.definitions.compare.kernels import Distributions, distributions
from ascend_viewer.tables.fields import hiding_unknown
from ascend_viewer.tables.names import run_names
from ascend_viewer.tables.table import Column, Kind, Table

_BASELINE = N_("baseline")
_COLUMNS = (
    Column("run", N_("Run")),
    Column(
        "time",
        N_("Time"),
        Kind.MICROSECONDS,
        help=N_("The median steady step or, of a benchmark, the mean device time of a call."),
    ),
    Column("speedup", N_("Speed-up"), Kind.NUMBER, unit="×"),
    Column(
        "percent",
        N_("Relative Difference"),
        Kind.NUMBER,
        unit="%",
        lower_is_better=True,
        hidden=True,
    ),
    Column("change", N_("Change"), is_coded=True),
    Column("p50", N_("Median"), Kind.MICROSECONDS),
    Column("minTime", N_("Shortest"), Kind.MICROSECONDS),
    Column("count", N_("Count"), Kind.COUNT, help=N_("The steps or calls behind the time.")),
    Column(
        "kernels", N_("Kernels"), Kind.NUMBER, decimals=None, help=N_("In one step or one call.")
    ),
    Column("opType", N_("Largest Kernel"), help=N_("The next columns describe this kernel.")),
    operator_columns.CORE,
    Column("blockNum", N_("Blocks"), Kind.COUNT),
    Column("bound", N_("Bound"), is_coded=True),
    *(Column(pipe, pipe, Kind.PERCENT) for pipe in PIPES),
)


@dataclass(frozen=True, eq=False)
class Runs(Table):
    """The baseline's row, and one for each candidate."""

    measure: Measure = field(kw_only=True)
    distributions: Distributions | None = field(kw_only=True)


def runs_table(changes: Sequence[Change]) -> Runs:
    """Returns a row for the baseline, which all `changes` share, and one for each candidate.

    They are timed by calls only if all are benchmarks.
    """
    by_calls = all(change.is_benchmark for change in changes)
    verdicts = [one.step if one.is_benchmark != by_calls else one.verdict for one in changes]
    scopes = [changes[0].baseline, *(change.candidate for change in changes)]
    first = next(filter(None, verdicts), None)
    timings = [first and first.before, *(one and one.after for one in verdicts)]
    outcomes = [_BASELINE, *(one.outcome.value if one else None for one in verdicts)]
    names = run_names([scope.profile for scope in scopes], 40)
    rows = [_figures(timing) if timing else {} for timing in timings]
    speedup = np.array([first and 1, *(one and one.speedup for one in verdicts)], float)
    data = Frame(
        {c.key: _values(c, [row.get(c.key) for row in rows]) for c in _COLUMNS},
        run=Text.of(names[scope.profile] for scope in scopes),
        speedup=speedup,
        percent=100 / speedup - 100,
        change=Text.of(outcomes),
        **{IS_NOISE: np.array([one not in (Outcome.FASTER, Outcome.SLOWER) for one in outcomes])},
    )
    samples = [timing.samples["time_ns"] if timing else np.zeros(0) for timing in timings]
    return Runs(
        hiding_unknown(_COLUMNS, data),
        data,
        why_empty=_("No rows."),
        measure=Measure.CALL if by_calls else Measure.STEP,
        distributions=distributions([names[scope.profile] for scope in scopes], samples),
    )


def _values(column: Column, cells: list[Any]) -> np.ndarray | Text:
    if column.kind is Kind.COUNT:
        return integers_of(cells)
    return np.array(cells, float) if column.is_numeric else Text.of(cells)


def _figures(timing: Timing) -> dict[str, Any]:
    rank, times_ns = timing.scope.rank, timing.samples["time_ns"]
    figures = {"time": timing.estimate.value, "count": timing.count}
    if len(times_ns) == timing.count:
        figures |= {"p50": np.median(times_ns), "minTime": times_ns.min()}
    if not rank.operators:
        return figures
    rows = np.flatnonzero((timing.of_operators >= 0) & ~rank.operators["is_communication"])
    figures["kernels"] = round(len(rows) / timing.count, 2)
    rows = rows[rank.operators["duration_ns"][rows] > 0]
    return figures | (_largest_kernel(rank, rows) if len(rows) else {})


def _largest_kernel(rank: Rank, rows: np.ndarray) -> dict[str, Any]:
    """Describes the kernel with most time. One on the AI CPU counts only if no other ran."""
    on_cores = rows[~cores_of(rank)[rows].isin("AI_CPU")]
    rows = on_cores if len(on_cores) else rows
    kernels = kernels_of(rank).ids[rows]
    largest = int(np.bincount(kernels, rank.operators["duration_ns"][rows]).argmax())
    rows = rows[kernels == largest]
    row, pipes = int(rows[-1]), kernel_pipes(rank, rows).row(largest)
    return {
        "opType": types_or_names(rank)[row],
        "accCore": cores_of(rank)[row],
        "blockNum": cell(rank.operators["blocks"], row) or None,
        "bound": BOUND_NAMES[pipes["bound"]] if pipes["bound"] >= 0 else None,
        **{pipe: 100 * pipes[pipe] for pipe in PIPES if pipes[pipe]},
    }
