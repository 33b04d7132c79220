"""What a named table is. The window, the commands and the reports all use one definition."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum

import numpy as np

from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import UsageError
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.scope import Scope


class Kind(Enum):
    """How a column's values are held and shown."""

    TEXT = "text"
    ID = "id"  # an integer that names something, so it has no thousands separators
    COUNT = "count"
    BYTES = "bytes"
    MICROSECONDS = "microseconds"  # held in ns, as integers or floats
    MILLISECONDS = "milliseconds"  # likewise; a point in time, which the screen does not scale
    PERCENT = "percent"  # 0 to 100, drawn as a bar
    NUMBER = "number"
    FLAG = "flag"


_UNITS = {Kind.MICROSECONDS: "µs", Kind.MILLISECONDS: "ms", Kind.PERCENT: "%", Kind.BYTES: "B"}
_TIME_DECIMALS = {Kind.MICROSECONDS: 3, Kind.MILLISECONDS: 6}


@dataclass(frozen=True)
class Column:
    key: str
    title: str
    """Marked with `N_`, without the unit."""
    kind: Kind = Kind.TEXT
    decimals: int | None = 3
    """For PERCENT and NUMBER, in files. None writes as many as a value has, up to six."""
    unit: str | None = None
    """The unit, for kinds that have none of their own."""
    help: str | None = None
    """Marked with `N_`: how the figure is worked out. The tooltip adds the key and the unit."""
    hidden: bool = False
    """Whether the window hides it until the user shows it."""
    lower_is_better: bool | None = None
    """For differences: the window then signs and colours them."""
    is_coded: bool = False
    """Its cells are fixed English words, marked with `N_`. Only the screen translates them."""
    adds_up: bool = False
    """The sum over rows means something, so the window totals it. A mean or a start does not."""
    is_shape: bool = False
    """TEXT in the profiler's form, `4,656;;32`, which the screen writes as `4×656; 32`."""
    is_address: bool = False
    """An ID that the screen writes in hexadecimal."""
    is_name: bool = False
    """It names the row, and stays in view. Without such a column, the first of TEXT does."""

    @property
    def heading(self) -> str:
        """The translated title. It leaves out a kind's own unit, which each cell shows."""
        title = self.title if self.title == self.key else _(self.title)  # a query's own names stay
        return title if self.kind in _UNITS else self.with_unit(title)

    @property
    def exact_unit(self) -> str | None:
        """The unit of its values in files, filters, SQL and DataFrames."""
        return self.unit or _UNITS.get(self.kind)

    def with_unit(self, name: str) -> str:
        return f"{name} ({self.exact_unit})" if self.exact_unit else name

    @property
    def is_numeric(self) -> bool:
        return self.kind not in (Kind.TEXT, Kind.FLAG)

    @property
    def is_percentage(self) -> bool:
        return self.exact_unit == "%"

    @property
    def time_decimals(self) -> int | None:
        """For times: the held value is the one in `exact_unit` times ten to this power."""
        return _TIME_DECIMALS.get(self.kind)


def no_rows(columns: Sequence[Column]) -> Frame:
    """Returns data with these columns and no rows."""
    return Frame(
        {c.key: Text.of([]) if c.kind is Kind.TEXT else np.zeros(0, np.int64) for c in columns}
    )


@dataclass(frozen=True, eq=False)
class Table:
    columns: Sequence[Column]
    data: Frame
    """Values under the columns' keys. Further entries are for pages, and are not shown."""
    rows: np.ndarray | None = None
    """The rows of `data` that belong to the table, so that a big frame needs no copy."""
    sort: str | None = None
    """The key of the column to sort by, unless the user asks for another."""
    descending: bool = False
    notices: Sequence[Notice] = ()
    why_empty: str = ""
    """Translated: which file or capture option would fill the table."""
    is_searched: bool = field(default=False, kw_only=True)
    """Whether its definition already applies the search, so that a query must not do so again."""
    scope: Scope | None = field(default=None, kw_only=True)
    """What it was built from. Any operator rows that it names are those of this rank."""

    def __len__(self) -> int:
        return len(self.data if self.rows is None else self.rows)

    def column(self, key: str) -> Column:
        for matches in (lambda column: column.key == key, lambda c: c.key.lower() == key.lower()):
            if found := next(filter(matches, self.columns), None):
                return found
        raise UsageError(
            _("There is no column {key}. The columns are: {keys}").format(
                key=key, keys=", ".join(column.key for column in self.columns)
            )
        )


@dataclass(frozen=True)
class TableSpec:
    name: str
    title: str
    """Marked with `N_`."""
    definition: Callable[[Scope], Table]
    across_ranks: bool = False
    operator_columns: frozenset[str] | None = None
    """The operators' columns that it needs, if not all: a command then reads only those."""
    needs_only_its_scope: bool = False
    """It looks at no rows outside the scope, so a command may leave those unread."""
    reads_graphs: bool = False
    """Graph dumps alone can fill it."""

    def build(self, scope: Scope) -> Table:
        return replace(self.definition(scope), scope=scope)
