"""A statistics table's total time, split by group and by core."""

from itertools import takewhile
from typing import NamedTuple

from ascend_viewer.analysis.operators.statistics import total_of
from ascend_viewer.columns.frame import known
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.tables.colour_keys import COLOUR_KEY
from ascend_viewer.tables.definitions.operator_columns import CORE
from ascend_viewer.tables.table import Table

Cells = tuple[tuple[str, str], ...]
"""The keys and values that a share stands for."""


class Share(NamedTuple):
    cells: Cells
    total_ns: int
    colour_key: str | None = None


class Shares(NamedTuple):
    groups: list[Share]
    cores: list[Share]
    whole_ns: int


def naming_keys(statistics: Table) -> list[str]:
    """The keys that name a group: its type or name and, if it is grouped by them, its shapes."""
    leading = takewhile(lambda column: not column.is_numeric, statistics.columns)
    return [column.key for column in leading if column != CORE]


def shares_of(statistics: Table, count: int) -> Shares:
    """Returns the `count` largest groups and the `count` largest cores, the largest first."""
    data = statistics.data.take(known(statistics.data["totalTime"]))

    def largest(*keys: str) -> list[Share]:
        if not data or not all(key in data for key in keys):
            return []
        groups = group_rows(*(data[key] for key in keys))
        sums_ns = groups.sum(data["totalTime"].clip(0))
        shares = []
        for group in stable_order(-sums_ns)[:count]:
            first = data.row(int(groups.first_rows[group]))
            cells = tuple((key, first[key]) for key in keys if first[key] is not None)
            shares.append(Share(cells, int(sums_ns[group]), first[COLOUR_KEY]))
        return shares

    cores = [share._replace(colour_key=None) for share in largest(CORE.key)]
    return Shares(largest(*naming_keys(statistics)), cores, total_of(data["totalTime"]))
