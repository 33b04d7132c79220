"""A table as a pandas DataFrame."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ascend_viewer.columns.frame import known
from ascend_viewer.columns.text import Text
from ascend_viewer.tables.cells import in_shown_unit
from ascend_viewer.tables.query import View, view_of
from ascend_viewer.tables.table import Column, Table

if TYPE_CHECKING:
    import pandas as pd


def data_frame(table: Table) -> pd.DataFrame:
    """Returns a table as a DataFrame with the columns, units and order of its CSV."""
    import pandas as pd

    view = view_of(table)
    return pd.DataFrame({column.key: _series(view, column) for column in view.columns})


def _series(view: View, column: Column) -> Any:
    import pandas as pd

    values = view.values(column.key)
    if isinstance(values, Text):
        return values.to_arrow().dictionary_decode().to_pandas()
    if column.time_decimals:
        return in_shown_unit(column, values)
    if values.dtype.kind == "i" and not (has_value := known(values)).all():
        return pd.arrays.IntegerArray(values.astype(np.int64), ~has_value)
    return values
