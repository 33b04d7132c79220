"""Reading a folder of dumps pass by pass, with only the latest dump of a function in memory."""

import filecmp
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

from ascend_viewer.analysis.passes.diff import REMOVED, diff, unchanged
from ascend_viewer.analysis.passes.history import History, Snapshot, Step
from ascend_viewer.i18n import _
from ascend_viewer.model.graph import Graph
from ascend_viewer.model.notice import Notice, unique
from ascend_viewer.model.profile import Profile
from ascend_viewer.model.progress import Progress, no_progress
from ascend_viewer.readers.graphs.dump_names import Pass, ge_series, pypto_passes
from ascend_viewer.store.graphs import readable_dumps


class _Dumped(NamedTuple):
    file: Path
    graph: Graph

    @property
    def snapshot(self) -> Snapshot:
        return Snapshot(self.file, self.graph.name, len(self.graph.nodes))


def has_passes(files: Sequence[Path]) -> bool:
    """Whether the files' names show that they are dumps of compiler passes."""
    return bool(pypto_passes(files) or ge_series(files))


def history_of(profile: Profile) -> History:
    """Returns what each pass changed. It is computed once, in one job of the profile's runner."""
    files = profile.graph_files
    if not has_passes(files):
        return History([])
    work = partial(profile.runner, _("Comparing the passes"), read_history, files)
    return profile.memo.get(history_of, work)


def read_history(files: Sequence[Path], progress: Progress = no_progress) -> History:
    read = count(1)
    reader = _Reader(lambda: progress(min(next(read) / len(files), 1)))
    steps, origins = _pypto_steps(pypto_passes(files), reader)
    for series in ge_series(files):
        steps += _ge_steps(series, reader)
    return History(steps, unique(reader.notices), origins)


class _Reader:
    def __init__(self, advance: Callable[[], None]) -> None:
        self.notices: list[Notice] = []
        self._advance = advance

    def graphs(self, file: Path) -> list[_Dumped]:
        """Returns a file's graphs, or none if it is unreadable."""
        self._advance()
        dumps = readable_dumps([file], self.notices)
        return [_Dumped(file, graph) for dump in dumps for graph in dump.graphs]

    def function(self, file: Path | None, last: _Dumped | None) -> _Dumped | None:
        """Returns a file's function.

        Most passes change nothing, so a copy of `last` is not parsed.
        """
        if file is None:
            return None
        if last and _same_bytes(last.file, file):
            self._advance()
            return _Dumped(file, last.graph)
        graphs = self.graphs(file)
        return next((one for one in graphs if one.graph.nodes), graphs[0] if graphs else None)


def _same_bytes(one: Path, other: Path) -> bool:
    try:
        return filecmp.cmp(one, other, shallow=False)
    except OSError:  # reading the file names the cause
        return False


def _step(name: str, number: int, function: str, old: _Dumped | None, new: _Dumped | None) -> Step:
    found = None
    if old and new:
        is_same = old.graph is new.graph
        found = unchanged(len(old.graph.nodes)) if is_same else diff(old.graph, new.graph)
    known = new or old
    function = known.graph.name if known else function
    return Step(name, number, function, old and old.snapshot, new and new.snapshot, found)


def _pypto_steps(passes: list[Pass], reader: _Reader) -> tuple[list[Step], list[Step]]:
    series: dict[tuple[Path, str], list[tuple[int, Pass]]] = defaultdict(list)
    for place, one in enumerate(passes):
        series[one.folder, one.function].append((place, one))
    steps: list[tuple[int, Step]] = []
    origins = []
    for entries in series.values():
        last: _Dumped | None = None
        for place, one in entries:
            old = reader.function(one.before, last)
            new = reader.function(one.after, old or last)
            step = partial(_step, one.name, one.number, one.function)
            if last and (first := old or new) and first.file != last.file:
                steps.append((place, replace(step(last, first), is_pass=False)))
            if new and one.cut_from:
                nothing = _Dumped(new.file, replace(new.graph, nodes=[]))
                steps.append((place, replace(step(nothing, new), before=None)))
                origins.append(_origin(step(reader.function(one.cut_from, None), new)))
            else:
                differ = bool(old and new and old.graph is not new.graph)
                steps.append((place, replace(step(old, new), has_other_changes=differ)))
            last = new or old or last
    return [step for _place, step in sorted(steps, key=lambda entry: entry[0])], origins


def _origin(step: Step) -> Step:
    """Drops the removals from the diff of a function against the one that it was cut from."""
    if step.diff is None:
        return step
    changes = [change for change in step.diff.changes if change.kind != REMOVED]
    return replace(step, diff=replace(step.diff, changes=changes))


def _ge_steps(series: list[tuple[int, str, Path]], reader: _Reader) -> Iterator[Step]:
    """Yields a step for each dump of a graph, which compares it with that graph's last dump."""
    latest: dict[str, _Dumped] = {}
    previous: _Dumped | None = None
    for place, (number, name, file) in enumerate(series):
        graphs = reader.graphs(file)
        if not graphs:
            yield _step(name, number, previous.graph.name if previous else "", previous, None)
            continue
        names = {dumped.graph.name for dumped in graphs}
        if previous and previous.graph.name not in names and _is_renamed(previous, graphs[0]):
            latest.setdefault(graphs[0].graph.name, previous)
        if place:
            for new in graphs:
                yield _step(name, number, "", latest.get(new.graph.name), new)
        latest |= {dumped.graph.name: dumped for dumped in graphs}
        previous = graphs[0]


def _is_renamed(old: _Dumped, new: _Dumped) -> bool:
    """Whether they have most of their nodes' names in common."""
    olds, news = ({node.name for node in dumped.graph.nodes} for dumped in (old, new))
    return 2 * len(olds & news) > max(len(olds), len(news))
