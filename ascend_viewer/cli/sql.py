"""`sql`: run one query over a profile's tables."""

import argparse
from pathlib import Path

from ascend_viewer.cli.options import add_profile_options, scope_from, valid_text
from ascend_viewer.cli.output import Output, add_output_options
from ascend_viewer.cli.rows import add_row_options, print_rows
from ascend_viewer.i18n import _


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("path", type=Path, metavar="PATH")
    add(
        "query",
        type=valid_text,
        metavar="QUERY",
        help=_("a SELECT in DuckDB's SQL; SHOW TABLES lists the tables"),
    )
    add(
        "--all-ranks",
        action="store_true",
        help=_("put every rank in each table, with a rank column"),
    )
    add_row_options(parser)
    add_output_options(parser)
    add_profile_options(parser)


def run(options: argparse.Namespace) -> None:
    from ascend_viewer.tables.sql.running import run_sql

    output = Output(options)
    scope = scope_from(options, options.path, across_ranks=options.all_ranks)
    print_rows(run_sql(scope, options.query, options.all_ranks), scope, options, output)
