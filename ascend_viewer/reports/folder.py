"""Everything about a scope in one folder: a CSV file for each table, and a page to read."""

import re
from pathlib import Path

from ascend_viewer.model.notices import Notice
from ascend_viewer.model.scope import Scope
from ascend_viewer.reports.csv import save_csv
from ascend_viewer.tables.catalog import tables_with_data
from ascend_viewer.tables.query import view_of


def write_report(scope: Scope, folder: Path) -> list[Notice]:
    """Write every table that has data, and return what those tables remark on."""
    notices: list[Notice] = []
    for spec, table in tables_with_data(scope):
        save_csv(view_of(table), folder / csv_name(spec.name))
        notices += table.notices
    return notices


def csv_name(table_name: str) -> str:
    """Valid on every system: Windows refuses the colon of `records:KIND`."""
    return re.sub(r"[^\w.-]", "-", table_name) + ".csv"
