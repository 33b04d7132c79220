"""`table`: print a table."""

import argparse
from pathlib import Path

from ascend_viewer.cli.options import add_profile_options, print_notices, scope_from
from ascend_viewer.cli.output import Output, add_output_options
from ascend_viewer.cli.rows import add_row_options, print_rows
from ascend_viewer.i18n import _
from ascend_viewer.model.schema import RECORDS_PREFIX
from ascend_viewer.model.scope import PART_FILTERS
from ascend_viewer.tables.catalog import find_table, tables_with_data


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("path", type=Path, metavar="PATH")
    add("name", nargs="?", metavar="NAME", help=_("without it, list the tables that have data"))
    add_row_options(parser)
    add_output_options(parser)
    add_profile_options(parser)


def run(options: argparse.Namespace) -> None:
    name, output = options.name, Output(options)
    spec = find_table(name) if name and not name.lower().startswith(RECORDS_PREFIX) else None
    # Steps and the model's parts are inferred from more columns than any table declares.
    infers = any(getattr(options, option) is not None for option in ("step", *PART_FILTERS))
    scope = scope_from(
        options,
        options.path,
        across_ranks=bool(spec and spec.across_ranks),
        columns=spec.operator_columns if spec and not infers else None,
        needs_only_its_scope=bool(spec and spec.needs_only_its_scope),
    )
    if name:
        print_rows(find_table(name, scope).build(scope), scope, options, output)
    else:
        print(*(spec.name for spec, _table in tables_with_data(scope)), sep="\n")
        print_notices(scope.profile.notices, scope.rank.notices)
