"""One row of a comparison in detail: its executions' durations and counters on both sides."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.kernels.pipes import counter_means
from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.profile import Rank
from ascend_viewer.tables.definitions.compare.operators import Comparison
from ascend_viewer.tables.table import Column, Kind, Table

_MOST_BINS = 48
_FEWEST_BINS = 16
_LOGARITHMIC_FROM = 8
_TAIL = 0.01
_COUNTER_COLUMNS = (
    Column("counter", N_("Counter")),
    Column("baseline", N_("Baseline"), Kind.NUMBER),
    Column("candidate", N_("Candidate"), Kind.NUMBER),
    Column("percent", N_("Change"), Kind.NUMBER, unit="%"),
)


class Distributions(NamedTuple):
    """Several series over the same bins. The outer bins also hold what lies beyond them."""

    names: Sequence[str]
    counts: np.ndarray
    """A row for each series."""
    edges_ns: np.ndarray
    medians_ns: list[float | None]


def distributions(names: Sequence[str], series: Sequence[np.ndarray]) -> Distributions | None:
    series = [one[one > 0] for one in series]
    if not (ends := [np.quantile(one, [0, 1 - _TAIL]) for one in series if len(one)]):
        return None
    low, high = 0.97 * np.min(ends), 1.03 * np.max(ends)
    bins = int(np.clip(2 * np.sqrt(max(map(len, series))), _FEWEST_BINS, _MOST_BINS))
    edges_ns = (np.geomspace if high > _LOGARITHMIC_FROM * low else np.linspace)(
        low, high, bins + 1
    )
    counts = np.array([np.histogram(one.clip(low, edges_ns[-1]), edges_ns)[0] for one in series])
    medians_ns = [float(np.median(one)) if len(one) else None for one in series]
    return Distributions(names, counts, edges_ns, medians_ns)


def row_distributions(table: Comparison, row: int) -> Distributions | None:
    durations_ns = [rank.operators["duration_ns"][rows] for rank, rows in _executions(table, row)]
    return distributions((_("Baseline"), _("Candidate")), durations_ns)


def row_counters(table: Comparison, row: int) -> Table:
    """The mean of each counter that either side has: shares first, the largest change on top."""
    before, after = (_counters(rank, rows) for rank, rows in _executions(table, row))
    names = [name for name in before | after if before.get(name) or after.get(name)]
    old, new = (np.array([side.get(name) for name in names], float) for side in (before, after))
    percent = 100 * (new - old) / np.where(old > 0, old, np.nan)
    is_share = np.array([name.endswith("_ratio") for name in names], bool)
    order = np.lexsort((-np.abs(np.where(is_share, new - old, percent)), ~is_share))
    titles = Text.of(f"{name}(%)" if name.endswith("_ratio") else name for name in names)
    scale = np.where(is_share, 100, 1)
    data = Frame(counter=titles, baseline=scale * old, candidate=scale * new, percent=percent)
    why = _("Neither side has counters for this row. They need profiling level 1.")
    return Table(_COUNTER_COLUMNS, data, order, why_empty=why)


def _executions(table: Comparison, row: int) -> list[tuple[Rank, np.ndarray]]:
    sides = table.baseline, table.candidate
    return [(side.scope.rank, side.operators_of(np.array([row]))) for side in sides]


def _counters(rank: Rank, rows: np.ndarray) -> dict[str, float]:
    blocks = rank.operators["blocks"][rows]
    blocks = blocks[known(blocks)]
    means = counter_means(rank.operators, rows)
    return ({"blockNum": float(blocks.mean())} if len(blocks) else {}) | means
