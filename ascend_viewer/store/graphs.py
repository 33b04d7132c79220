"""Graph dumps, read when they are first needed."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from ascend_viewer.files.versions import version_of
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError, UsageError
from ascend_viewer.model.graph import Dump, Graph, NodeAddress
from ascend_viewer.model.memo import Memo
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.profile import Profile
from ascend_viewer.model.progress import Runner
from ascend_viewer.readers.graphs import read_dump
from ascend_viewer.readers.graphs.dump_names import after_dump_of, most_useful_first, pass_dump

_DUMPS_KEPT = 4
_DUMPS_SEARCHED = 16

LoadDump = Callable[[Path], Dump]
"""Reads one file's dump. Raises `ProfileError` if nothing can be read."""


def dump_loader(profile: Profile) -> LoadDump:
    """Returns a `LoadDump` that reads through the profile's runner and keeps the last few."""
    kept = profile.memo.get(dump_loader, partial(Memo, _DUMPS_KEPT))
    return lambda file: kept.get(_version_of(file), partial(read_with, profile.runner, file))


def read_with(run: Runner, file: Path) -> Dump:
    return run(file.name, read_dump, file)


def readable_dumps(
    files: Iterable[Path], notices: list[Notice], load: LoadDump = read_dump
) -> Iterator[Dump]:
    """Yields the dumps that can be read, and adds what is wrong with any file to `notices`."""
    for file in files:
        try:
            dump = load(file)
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


def choose_graph(files: Iterable[Path], name: str | None, load: LoadDump) -> tuple[Dump, Graph]:
    """The graph of that name, or the first that has operations, in the first file that has it."""
    names: dict[str, None] = {}
    errors = []
    for file in most_useful_first(files):
        try:
            dump = load(file)
        except ProfileError as error:
            errors.append(error)
            continue
        if graph := dump.main_graph if name is None else dump.graph_named(name):
            return dump, graph
        names |= dict.fromkeys(graph.name for graph in dump.graphs)
    if not names:
        raise errors[0]
    message = _("There is no function or graph {name}. The choices are: {names}")
    raise UsageError(message.format(name=name, names=", ".join(names)))


def after_inference(
    dump: Dump, graph: Graph, notices: list[Notice], load: LoadDump = read_dump
) -> tuple[Path, Graph] | None:
    """The compiler's own result for `graph`, if its dump lies beside this one."""
    file = after_dump_of(dump.path)
    if file is None or not graph.awaits_inference or not file.is_file():
        return None
    found = (after.graph_named(graph.name) for after in readable_dumps([file], notices, load))
    return next(((file, after) for after in found if after), None)


def find_node(profiles: Iterable[Profile], name: str) -> NodeAddress | None:
    """The GE node that an operator of this name came from, in the latest dump that has it."""
    for profile in profiles:
        files = [file for file in most_useful_first(profile.graph_files) if not pass_dump(file)]
        kept = profile.memo.get(find_node, partial(Memo, _DUMPS_SEARCHED))
        for file in files[:_DUMPS_SEARCHED]:
            with suppress(ProfileError):
                addresses = kept.get(_version_of(file), partial(_addresses, profile, file))
                if name in addresses:
                    return addresses[name]
    return None


def _addresses(profile: Profile, file: Path) -> dict[str, NodeAddress]:
    dump = dump_loader(profile)(file)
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
