"""From two paths to the changes between their graphs, for `graph --diff`, `compare` and the API."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ascend_viewer.analysis.graphs.order import some_of
from ascend_viewer.analysis.passes.diff import diff
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import UsageError
from ascend_viewer.model.graph import Dump, Graph
from ascend_viewer.model.notice import Notice, unique
from ascend_viewer.model.progress import Runner
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.graphs import LoadDump, choose_graph, read_with
from ascend_viewer.store.inputs import Inputs
from ascend_viewer.tables.definitions.graphs.files import dump_files
from ascend_viewer.tables.definitions.graphs.passes import changes_table
from ascend_viewer.tables.table import Table


class GraphDiff(NamedTuple):
    table: Table
    remarks: list[str]
    """Sentences on what was compared, and last the summary."""
    notices: list[Notice]
    inputs: Inputs


def diff_of_paths(earlier: Path, later: Path, function: str | None, run: Runner) -> GraphDiff:
    (olds, old_profiles), (news, new_profiles) = (
        dump_files(path.expanduser(), run) for path in (earlier, later)
    )
    inputs = Inputs([*old_profiles, *new_profiles], [*olds, *news])
    return _diff_of_files(olds, news, function, partial(read_with, run), inputs)


def diff_of_scopes(baseline: Scope, candidate: Scope) -> GraphDiff:
    old, new = baseline.profile, candidate.profile
    load = partial(read_with, new.runner)
    return _diff_of_files(old.graph_files, new.graph_files, None, load, Inputs([old, new]))


def _diff_of_files(
    olds: Sequence[Path], news: Sequence[Path], function: str | None, load: LoadDump, inputs: Inputs
) -> GraphDiff:
    old_dump, old = choose_graph(olds, function, load)
    try:
        new_dump, new = choose_graph(news, old.name, load)
    except UsageError:
        new_dump, new = choose_graph(news, None, load)
        if function is not None and (len(news) > 1 or len(new_dump.graphs) > 1):
            raise
    remarks = []
    if len(olds) > 1 or len(news) > 1:
        message = _("Comparing {earlier} with {later}.")
        remarks.append(message.format(earlier=old_dump.path, later=new_dump.path))
    if old.name != new.name:
        message = _("The later dump has no {earlier}, so its {later} is compared instead.")
        remarks.append(message.format(earlier=old.name, later=new.name))
    if old.is_abridged != new.is_abridged:
        remarks.append(_("The dumps are in different formats, so attributes are not compared."))
    if function is None and (others := _other_changes(old_dump, old, new_dump, new)):
        message = _("Showing {name}. These differ too; choose one with --function: {others}")
        remarks.append(message.format(name=old.name, others=some_of(others)))
    found = diff(old, new)
    notices = unique([*old_dump.notices, *new_dump.notices])
    return GraphDiff(changes_table(found), [*remarks, found.summary], notices, inputs)


def _other_changes(old_dump: Dump, old: Graph, new_dump: Dump, new: Graph) -> list[str]:
    """The names of the dumps' other graphs that differ, or that only one of them has."""
    olds = {graph.name: graph for graph in old_dump.graphs if graph is not old}
    news = {graph.name: graph for graph in new_dump.graphs if graph is not new}
    return [
        name
        for name in olds | news
        if name not in olds or name not in news or diff(olds[name], news[name]).changes
    ]
