"""`table`: print a table as CSV."""

import argparse
import re
from pathlib import Path

from ascend_viewer.cli.options import (
    add_profile_options,
    print_notices,
    say,
    scope_from,
    valid_text,
    whole_number,
)
from ascend_viewer.cli.output import output_csv
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import UsageError
from ascend_viewer.model.schema import RECORDS_PREFIX
from ascend_viewer.store.inputs import Inputs
from ascend_viewer.tables.catalog import find_table, tables_with_data
from ascend_viewer.tables.filters import Filter
from ascend_viewer.tables.query import Query, view_of
from ascend_viewer.tables.table import Table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("path", type=Path, metavar="PATH")
    add("name", nargs="?", metavar="NAME", help=_("without it, list the tables that have data"))
    add("--sort", metavar="KEY", help=_("sort by this column"))
    add("--desc", action="store_true", help=_("largest first"))
    add(
        "--filter",
        type=valid_text,
        action="append",
        default=[],
        metavar="KEY=TEXT",
        help=_("keep rows whose cell holds TEXT; KEY>N and KEY<N for numbers; repeatable"),
    )
    add("--top", type=whole_number, metavar="N", help=_("only the first N rows"))
    add("--columns", metavar="KEY,…", help=_("only these columns"))
    add("-o", "--output", type=Path, metavar="FILE", help=_("write to a file"))
    add_profile_options(parser)


def run(options: argparse.Namespace) -> None:
    name = options.name
    spec = find_table(name) if name and not name.lower().startswith(RECORDS_PREFIX) else None
    scope = scope_from(
        options,
        options.path,
        across_ranks=bool(spec and spec.across_ranks),
        columns=spec.operator_columns if spec and options.step is None else None,
    )
    if not name:
        print(*(spec.name for spec, _table in tables_with_data(scope)), sep="\n")
        print_notices(scope.profile.notices, scope.rank.notices)
        return
    table = find_table(name, scope).build(scope)
    view = view_of(table, _query(options, table))
    print_notices(scope.profile.notices, scope.rank.notices, table.notices)
    if not table and table.why_empty:
        say(table.why_empty)
    output_csv(view, options.output, Inputs([scope.profile]))


def _query(options: argparse.Namespace, table: Table) -> Query:
    keys = [key.strip() for key in (options.columns or "").split(",") if key.strip()]
    return Query(
        sort=options.sort,
        descending=options.desc,
        filters=[_filter(text, table) for text in options.filter],
        top=options.top,
        columns=keys or None,
    )


def _filter(text: str, table: Table) -> Filter:
    parts = re.fullmatch(r"([^=<>]+)([=<>])(.*)", text, re.DOTALL)
    if parts is None:
        raise UsageError(
            _("The filter “{text}” is none of KEY=TEXT, KEY>N and KEY<N.").format(text=text)
        )
    column, sign, rest = table.column(parts[1].strip()), parts[2], parts[3]
    if sign != "=" and not column.is_numeric:
        numeric = ", ".join(other.key for other in table.columns if other.is_numeric)
        message = _("{key} holds text. < and > work on: {keys}")
        raise UsageError(message.format(key=column.key, keys=numeric))
    return Filter(column.key, rest if sign == "=" else sign + rest)
