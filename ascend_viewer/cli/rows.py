"""The options of `table` and `sql` that choose rows and columns, and printing what they choose."""

import argparse

from ascend_viewer.cli.options import print_notices, say, valid_text, whole_number
from ascend_viewer.cli.output import Output
from ascend_viewer.i18n import _
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.inputs import Inputs
from ascend_viewer.tables.filters import Filter
from ascend_viewer.tables.query import Query, view_of
from ascend_viewer.tables.table import Table


def add_row_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--sort", metavar="KEY", help=_("sort by this column"))
    add("--desc", action="store_true", help=_("largest first"))
    add_filter_option(parser)
    add("--top", type=whole_number, metavar="N", help=_("only the first N rows"))
    add("--columns", metavar="KEY,…", help=_("only these columns"))


def add_filter_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--filter",
        type=valid_text,
        action="append",
        default=[],
        metavar="KEY=TEXT",
        help=_(
            "keep rows whose cell holds TEXT; also KEY==TEXT (exactly), KEY!=TEXT, KEY~REGEX, "
            "KEY!~REGEX, KEY>N and KEY<N; repeatable"
        ),
    )


def print_rows(table: Table, scope: Scope, options: argparse.Namespace, output: Output) -> None:
    keys = [key.strip() for key in (options.columns or "").split(",") if key.strip()]
    query = Query(
        sort=options.sort,
        descending=options.desc,
        filters=[Filter.of_option(text, table) for text in options.filter],
        top=options.top,
        columns=keys or None,
    )
    view = view_of(table, query)
    print_notices(scope.profile.notices, scope.rank.notices, table.notices)
    if not table and table.why_empty:
        say(table.why_empty)
    elif table and not view and options.top != 0:
        say(_("No row passes the filters."))
    output.write(view, Inputs([scope.profile]))
