"""Graph dumps, read when they are first needed."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from ascend_viewer.i18n import _
from ascend_viewer.model.dump_names import after_dump_of, most_telling_first
from ascend_viewer.model.errors import ProfileError, UsageError
from ascend_viewer.model.graph import Dump, Graph
from ascend_viewer.model.notices import Notice
from ascend_viewer.readers.graphs import read_dump
from ascend_viewer.store.importing import Runner, run_here

_DUMPS_KEPT = 4


def load_dump(file: Path, run: Runner = run_here) -> Dump:
    """Raises `ProfileError` if nothing can be read. The last few dumps stay in memory."""
    try:
        status = file.stat()
    except OSError as error:
        raise ProfileError(f"{file}: {error.strerror}") from error
    kept = _place_for(file, status.st_size, status.st_mtime_ns)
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
    dumps = readable_dumps(most_telling_first(files), [] if notices is None else notices)
    sizes = ((graph.name, len(graph.nodes)) for dump in dumps for graph in dump.graphs)
    return list(dict.fromkeys(sizes))


def choose_graph(
    files: Iterable[Path], name: str | None, run: Runner = run_here
) -> tuple[Dump, Graph]:
    """The graph of that name, or the first that has operations, in the most telling file."""
    names: dict[str, None] = {}
    errors = []
    for file in most_telling_first(files):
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


@lru_cache(_DUMPS_KEPT)
def _place_for(file: Path, size: int, modified_ns: int) -> list[Dump]:
    """Empty until the dump is read. The runner is no part of the key."""
    return []
