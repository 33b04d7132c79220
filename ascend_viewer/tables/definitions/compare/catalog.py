"""The tables that a comparison can give, by name."""

from collections.abc import Callable

from ascend_viewer.i18n import _
from ascend_viewer.model.errors import UsageError
from ascend_viewer.tables.definitions.compare.breakdown import layer_table, waterfall_table
from ascend_viewer.tables.definitions.compare.change import Change
from ascend_viewer.tables.definitions.compare.figures import figures_table, setup_table
from ascend_viewer.tables.definitions.compare.runs import runs_table
from ascend_viewer.tables.definitions.kernels.launches import BY_COUNTER, counter_comparison
from ascend_viewer.tables.definitions.operators import GROUPINGS
from ascend_viewer.tables.table import Table

BY_RUN = "runs"

_OTHERS: dict[str, Callable[[Change], Table]] = {
    "typical-layer": layer_table,
    "waterfall": lambda change: waterfall_table(change.by_type),
    "figures": figures_table,
    "setup": setup_table,
    BY_RUN: lambda change: runs_table([change]),
    BY_COUNTER: lambda change: counter_comparison(*change.scopes),
}
NAMES = (*GROUPINGS, *_OTHERS)


def checked_name(name: str) -> str:
    """Returns the one of `NAMES` that this is in any letter case, or raises `UsageError`."""
    if name.lower() not in NAMES:
        message = _("Profiles cannot be compared by {name}. They can by: {names}")
        raise UsageError(message.format(name=name, names=", ".join(NAMES)))
    return name.lower()


def table_by(change: Change, name: str) -> Table:
    return change.operators(name) if name in GROUPINGS else _OTHERS[name](change)
