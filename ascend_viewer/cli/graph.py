"""`graph`: print a graph's infer-shape order as CSV."""

import argparse
import re
from functools import partial
from pathlib import Path

from ascend_viewer.analysis.graphs.inference import infer
from ascend_viewer.analysis.graphs.order import OrderOptions, parse_targets
from ascend_viewer.cli.options import print_notices, profiles_in, run_with_progress, say
from ascend_viewer.cli.output import output_csv
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.profile import Profile
from ascend_viewer.readers.graphs import graph_files_in
from ascend_viewer.readers.reader import Folder
from ascend_viewer.store.graphs import after_inference, choose_graph, read_with
from ascend_viewer.store.inputs import Inputs
from ascend_viewer.tables.definitions.graph import order_table
from ascend_viewer.tables.query import view_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help=_("a graph dump, or a folder of them"))
    add("--function", metavar="NAME", help=_("by default the first that has operations"))
    add("--targets", metavar="ID,…", help=_("only these operations, in this order"))
    add(
        "--set",
        action="append",
        default=[],
        type=_assignment,
        metavar="SYMBOL=N",
        help=_("give a symbol a value; repeatable"),
    )
    add("--file-order", action="store_true", help=_("go down the file, as newer compilers do"))
    add(
        "--ignore-self-edges",
        action="store_true",
        help=_("do not block an operation that reads its own output"),
    )
    add("-o", "--output", type=Path, metavar="FILE", help=_("write to a file"))


def run(options: argparse.Namespace) -> None:
    files, profiles = _dump_files(options.file.expanduser())
    load = partial(read_with, run_with_progress)
    dump, graph = choose_graph(files, options.function, load)
    notices = list(dump.notices)
    order_options = OrderOptions(
        targets=None if options.targets is None else parse_targets(options.targets),
        file_order=options.file_order,
        ignore_self_edges=options.ignore_self_edges,
    )
    after = after_inference(dump, graph, notices, load)
    inference = infer(graph, order_options, after)
    table = order_table(inference, inference.shapes.values_for(dict(options.set)))
    if len(files) > 1:
        message = _("Showing {file}, one of {count:,} dumps.")
        say(message.format(file=dump.path, count=len(files)))
    if options.function is None and len(dump.graphs) > 1:
        message = _("Showing {name}, one of {count:,}; choose another with --function.")
        say(message.format(name=graph.name, count=len(dump.graphs)))
    print_notices(notices, table.notices)
    if not table:
        say(table.why_empty)
    read = [*files, after[0]] if after else files
    output_csv(view_of(table), options.output, Inputs(profiles, read))


def _dump_files(path: Path) -> tuple[list[Path], list[Profile]]:
    """Anything but a dump is searched as a profile would be: a folder, or an archive."""
    if graph_files_in(Folder(path.parent, [path])):
        return [path], []
    try:
        profiles = profiles_in(path)
    except ProfileError:
        profiles = []
    files = [file for profile in profiles for file in profile.graph_files]
    if not files and path.is_dir():
        raise ProfileError(_("{path} holds no graph dump.").format(path=path))
    # The reader says best what is wrong with a file.
    return files or [path], profiles


def _assignment(text: str) -> tuple[str, int]:
    parts = re.fullmatch(r"(.+)=\s*([-+]?\d{1,18})\s*", text, re.DOTALL)
    if parts is None:
        raise argparse.ArgumentTypeError(_("give SYMBOL=N with a whole number, such as i=1"))
    return parts[1], int(parts[2])
