"""Graph dumps, read when they are first needed."""

from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from ascend_viewer.files.versions import version_of
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError, UsageError
from ascend_viewer.model.graph import Dump, Graph, NodeAddress
from ascend_viewer.model.notice import Notice
from ascend_viewer.readers.graphs import read_dump
from ascend_viewer.readers.graphs.dump_names import after_dump_of, most_useful_first, pass_dump
from ascend_viewer.store.importing import Runner, run_here

_DUMPS_KEPT = 4
_DUMPS_SEARCHED = 16


def load_dump(file: Path, run: Runner = run_here) -> Dump:
    """Raises `ProfileError` if nothing can be read. The last few dumps stay in memory."""
    kept = _place_for_dump(_version_of(file))
    if not kept:
        kept.append(run(file.name, read_dump, file))
    return kept[0]


def readable_dumps(
    files: Iterable[Path], notices: list[Notice], run: Runner = run_here
) -> Iterator[Dump]:
    """Whatever is wrong with a file is added to `notices`."""
    for file in files:
        try:
            dump = load_dump(file, run)
        except ProfileError as error:
            cause = str(error).removeprefix(f"{file}: ")
            notices.append(Notice.of("source-unreadable", file=file, cause=cause))
        else:
            notices += dump.notices
            yield dump


def summarise_graphs(
    files: Iterable[Path], notices: list[Notice] | None = None
) -> list[tuple[str, int]]:
    """Each graph's name and number of operations, once however many passes left it unchanged."""
    dumps = readable_dumps(most_useful_first(files), [] if notices is None else notices)
    sizes = ((graph.name, len(graph.nodes)) for dump in dumps for graph in dump.graphs)
    return list(dict.fromkeys(sizes))


def choose_graph(
    files: Iterable[Path], name: str | None, run: Runner = run_here
) -> tuple[Dump, Graph]:
    """The graph of that name, or the first that has operations, in the most telling file."""
    names: dict[str, None] = {}
    errors = []
    for file in most_useful_first(files):
        try:
            dump = load_dump(file, run)
        except ProfileError as error:
            errors.append(error)
            continue
        if graph := dump.main_graph if name is None else dump.graph_named(name):
            return dump, graph
        names |= dict.fromkeys(graph.name for graph in dump.graphs)
    if not names:
        raise errors[0]
    message = _("There is no function or graph {name}. There are: {names}")
    raise UsageError(message.format(name=name, names=", ".join(names)))


def after_inference(
    dump: Dump, graph: Graph, notices: list[Notice], run: Runner = run_here
) -> tuple[Path, Graph] | None:
    """The compiler's own result for `graph`, if its dump lies beside this one."""
    file = after_dump_of(dump.path)
    if file is None or not graph.awaits_inference or not file.is_file():
        return None
    found = (after.graph_named(graph.name) for after in readable_dumps([file], notices, run))
    return next(((file, after) for after in found if after), None)


def find_node(files: Iterable[Path], name: str, run: Runner = run_here) -> NodeAddress | None:
    """The GE node that an operator of this name came from, in the latest dump that has it."""
    for file in [file for file in most_useful_first(files) if not pass_dump(file)][
        :_DUMPS_SEARCHED
    ]:
        with suppress(ProfileError):
            kept = _place_for_names(_version_of(file))
            if not kept:
                kept.append(_addresses(load_dump(file, run)))
            if name in kept[0]:
                return kept[0][name]
    return None


def _addresses(dump: Dump) -> dict[str, NodeAddress]:
    return {
        node.name: NodeAddress(dump.path, graph.name, position)
        for graph in reversed(dump.graphs)
        for position, node in enumerate(graph.nodes)
    }


def _version_of(file: Path) -> Hashable:
    try:
        return file, version_of(file)
    except OSError as error:
        raise ProfileError(f"{file}: {error.strerror}") from error


# These cache a list that is empty until the file is read, so that the runner is no part of the key.
@lru_cache(_DUMPS_KEPT)
def _place_for_dump(version: Hashable) -> list[Dump]:
    return []


@lru_cache(_DUMPS_SEARCHED)
def _place_for_names(version: Hashable) -> list[dict[str, NodeAddress]]:
    return []
