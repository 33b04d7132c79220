"""`graph`: print a graph's infer-shape order, or how it differs from a later one."""

import argparse
import re
from collections.abc import Sequence
from pathlib import Path

from ascend_viewer.analysis.graphs.order import OrderOptions, parse_targets
from ascend_viewer.cli.options import print_notices, run_with_progress, say
from ascend_viewer.cli.output import Output, add_output_options
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import UsageError
from ascend_viewer.tables.definitions.graphs.diff import GraphDiff, diff_of_paths
from ascend_viewer.tables.definitions.graphs.files import order_in
from ascend_viewer.tables.filters import Filter
from ascend_viewer.tables.query import Query, view_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help=_("a graph dump, or a folder of them"))
    add("--function", metavar="NAME", help=_("by default the first that has operations"))
    add("--diff", type=Path, metavar="LATER", help=_("list what changed from FILE to this dump"))
    add("--targets", metavar="ID,…", help=_("only these operations, by id or name, in this order"))
    add(
        "--set",
        action="append",
        default=[],
        type=_assignment,
        metavar="SYMBOL=N",
        help=_("give a symbol a value; repeatable"),
    )
    add(
        "--file-order",
        action="store_true",
        help=_("visit operations in file order, as newer compilers do"),
    )
    add(
        "--ignore-self-edges",
        action="store_true",
        help=_("do not block an operation that reads its own output"),
    )
    add_output_options(parser)


def run(options: argparse.Namespace) -> None:
    output = Output(options)
    if options.diff is not None:
        if options.targets or options.set or options.file_order or options.ignore_self_edges:
            raise UsageError(_("--diff compares whole graphs, so it takes no option of the order."))
        found = diff_of_paths(options.file, options.diff, options.function, run_with_progress)
        print_diff(found, output)
        return
    order_options = OrderOptions(
        targets=None if options.targets is None else parse_targets(options.targets),
        file_order=options.file_order,
        ignore_self_edges=options.ignore_self_edges,
    )
    symbols = dict(options.set)
    order = order_in(options.file, options.function, order_options, symbols, run_with_progress)
    for choice in order.choices:
        say(choice)
    print_notices(order.notices)
    if not order.table:
        say(order.table.why_empty)
    output.write(view_of(order.table), order.inputs)


def print_diff(found: GraphDiff, output: Output, filters: Sequence[Filter] = ()) -> None:
    print_notices(found.notices)
    output.write(view_of(found.table, Query(filters=filters)), found.inputs)
    for remark in found.remarks:
        say(remark)


def _assignment(text: str) -> tuple[str, int]:
    parts = re.fullmatch(r"(.+)=\s*([-+]?\d{1,18})\s*", text, re.DOTALL)
    if parts is None:
        raise argparse.ArgumentTypeError(_("give SYMBOL=N with a whole number, such as i=1"))
    return parts[1], int(parts[2])
