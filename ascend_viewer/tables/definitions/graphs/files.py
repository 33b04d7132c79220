"""From a path to one graph's infer-shape order, for the `graph` command and the API."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ascend_viewer.analysis.graphs.inference import infer
from ascend_viewer.analysis.graphs.order import OrderOptions
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.profile import Profile
from ascend_viewer.readers.graphs import graph_files_in
from ascend_viewer.readers.reader import Folder
from ascend_viewer.store.graphs import after_inference, choose_graph, read_with
from ascend_viewer.store.importing import Runner
from ascend_viewer.store.inputs import Inputs
from ascend_viewer.store.profiles import open_profiles
from ascend_viewer.tables.definitions.graphs.order import order_table
from ascend_viewer.tables.table import Table


class GraphOrder(NamedTuple):
    table: Table
    choices: list[str]
    """Sentences that say which dump and function were taken, where there are several."""
    notices: list[Notice]
    inputs: Inputs


def order_in(
    path: Path, function: str | None, options: OrderOptions, symbols: Mapping[str, int], run: Runner
) -> GraphOrder:
    files, profiles = dump_files(path.expanduser(), run)
    load = partial(read_with, run)
    dump, graph = choose_graph(files, function, load)
    notices = list(dump.notices)
    after = after_inference(dump, graph, notices, load)
    inference = infer(graph, options, after)
    table = order_table(inference, inference.shapes.values_for(dict(symbols)))
    choices = []
    if len(files) > 1:
        message = _("Showing {file}, one of {count:,} dumps.")
        choices.append(message.format(file=dump.path, count=len(files)))
    if function is None and len(dump.graphs) > 1:
        message = _("Showing {name}, one of {count:,}; choose another with --function.")
        choices.append(message.format(name=graph.name, count=len(dump.graphs)))
    inputs = Inputs(profiles, [*files, after[0]] if after else files)
    return GraphOrder(table, choices, [*notices, *table.notices], inputs)


def dump_files(path: Path, run: Runner) -> tuple[list[Path], list[Profile]]:
    """Returns the dumps at a path, and the profiles that were opened to find them.

    A path that is not a dump is searched as a profile would be: as a folder or an archive.
    """
    if graph_files_in(Folder(path.parent, [path])):
        return [path], []
    try:
        profiles = open_profiles([path], run)
    except ProfileError:
        profiles = []
    files = [file for profile in profiles for file in profile.graph_files]
    if not files and path.is_dir():
        raise ProfileError(_("{path} holds no graph dump.").format(path=path))
    # The reader says best what is wrong with a file.
    return files or [path], profiles
