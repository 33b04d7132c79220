"""Everything about a scope in one folder: a CSV file for each table, and a page to read."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from ascend_viewer.files.atomic import atomic_file
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.scope import Scope
from ascend_viewer.reports.formats import save_view
from ascend_viewer.reports.html import CHARTED_TABLES, Attachment, Excerpt, render_page
from ascend_viewer.reports.output_folder import PAGE, Output, reporting_to
from ascend_viewer.reports.time_pictures import Note
from ascend_viewer.store.inputs import Inputs
from ascend_viewer.tables.catalog import table_specs, tables_with_data
from ascend_viewer.tables.definitions.compare.change import Change
from ascend_viewer.tables.definitions.summary import in_order_of_severity, scope_notices
from ascend_viewer.tables.query import view_of
from ascend_viewer.tables.table import Table, TableSpec


def write_report(
    scope: Scope, folder: Path, inputs: Inputs | None = None, notes: Sequence[Note] = ()
) -> list[Notice]:
    """Write `report.html` and every table that has data, in place of an earlier report.

    Returns the notices. No file of `inputs`, by default the scope's profiles, is touched.
    """
    inputs = inputs or Inputs(side.profile for side in (scope, scope.baseline) if side)
    table_files = [_csv_name(spec.name) for spec in table_specs()]
    with reporting_to(folder, scope.profile, inputs, table_files) as output:
        notices = _write_files(scope, output, notes)
    return notices + output.notices


def _write_files(scope: Scope, output: Output, notes: Sequence[Note]) -> list[Notice]:
    notices: list[Notice] = []
    attachments, charted = [], {}
    for spec, table in chain(_comparison_of(scope), tables_with_data(scope)):
        view, file_name = view_of(table), _csv_name(spec.name)
        save_view(view, output.draft / file_name)
        output.files.append(output.draft / file_name)
        attachments.append(Attachment(_(spec.title), file_name, Excerpt.of(view)))
        notices += table.notices
        if spec.name in CHARTED_TABLES:
            charted[spec.name] = table
    notices = in_order_of_severity([*scope_notices(scope), *notices])
    page = render_page(scope, charted, attachments, notices, notes)
    with atomic_file(output.draft / PAGE) as stream:
        stream.write(page.encode("utf-8", "replace"))
    output.files.append(output.draft / PAGE)
    return notices


def _comparison_of(scope: Scope) -> Iterator[tuple[TableSpec, Table]]:
    """Yields the table that compares the scope with its baseline, if it has one."""
    if baseline := scope.baseline:
        spec = TableSpec("compare", N_("Compare"), lambda _scope: Change(baseline, scope).types)
        if table := spec.build(scope):
            yield spec, table


def _csv_name(table_name: str) -> str:
    """Returns a table's file name. Windows refuses the colon of `records:KIND`."""
    return re.sub(r"[^\w.-]", "-", table_name) + ".csv"
