"""The nodes that were added, removed and changed between two graphs."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from ascend_viewer.analysis.graphs.expressions import Decoder
from ascend_viewer.analysis.graphs.order import some_of
from ascend_viewer.analysis.passes.differences import (
    CONTROL_INPUTS,
    Difference,
    differences_text,
    own_differences,
    source_difference,
)
from ascend_viewer.analysis.passes.matching import UNPAIRED, Matching, by_identity, by_structure
from ascend_viewer.analysis.passes.outline import CONTROL, Edge, Outline
from ascend_viewer.i18n import N_, _, ngettext
from ascend_viewer.model.graph import Graph, Node, Tensor

ADDED, REMOVED, CHANGED = N_("added"), N_("removed"), N_("changed")

_SERIAL_NUMBER = re.compile(r"_\d+\b")
_MOST_NAMED = 4
_MOST_STEPS_BACK = 64


class Change(NamedTuple):
    """One node that was added, removed or changed."""

    kind: str
    id: int
    """As in the later graph, like the type and the name, unless the node was removed."""
    type: str
    name: str
    before: int | None
    """The node's position in the earlier graph."""
    after: int | None
    differences: tuple[Difference, ...] = ()
    others: str = ""
    """The nodes that an added one replaces, or that replace a removed one."""
    other: int | None = None
    """The position of the first of them."""
    is_unread: bool = False
    """Nothing read the outputs of this removed node."""

    @property
    def detail(self) -> str:
        if self.others:
            wording = _("replaces {nodes}") if self.kind == ADDED else _("replaced by {nodes}")
            return wording.format(nodes=self.others)
        return _("nothing read it") if self.is_unread else differences_text(self.differences)


@dataclass(frozen=True, eq=False)
class Diff:
    changes: list[Change]
    """The removed nodes, then the added and then the changed ones, each in file order."""
    forward: np.ndarray
    """Each earlier node's position in the later graph; -1 if it was removed."""
    after: int
    """The number of nodes in the later graph."""

    @property
    def before(self) -> int:
        return len(self.forward)

    @property
    def is_reordered(self) -> bool:
        return bool((np.diff(self.forward[self.forward >= 0]) < 0).any())

    def count(self, kind: str) -> int:
        return sum(change.kind == kind for change in self.changes)

    @property
    def summary(self) -> str:
        """One sentence, such as "90 operations become 74: 36 removed (26 VIEW, …), …"."""
        if not self.changes:
            return (
                _("Only the order of the operations differs.")
                if self.is_reordered
                else _("No operation differs.")
            )
        wordings = {
            REMOVED: _("{count:,} removed ({types})"),
            ADDED: _("{count:,} added ({types})"),
            CHANGED: _("{count:,} changed ({types})"),
        }
        parts = [
            wording.format(count=types.total(), types=_types_text(types))
            for kind, wording in wordings.items()
            if (types := Counter(change.type for change in self.changes if change.kind == kind))
        ]
        sentence = (
            ngettext(
                "Of {before:,} operation: {parts}.",
                "Of {before:,} operations: {parts}.",
                self.before,
            )
            if self.before == self.after
            else ngettext(
                "{before:,} operation becomes {after:,}: {parts}.",
                "{before:,} operations become {after:,}: {parts}.",
                self.before,
            )
        )
        return sentence.format(before=self.before, after=self.after, parts=", ".join(parts))


def diff(before: Graph, after: Graph) -> Diff:
    """Compares two graphs. Nodes are paired by id or name, unless structure pairs them better."""
    if before.is_abridged != after.is_abridged:
        before, after = _in_common(before), _in_common(after)
    outlines = Outline(before), Outline(after)
    best = _Comparison(*outlines, by_identity(*outlines))
    if best.intact < min(len(before.nodes), len(after.nodes)):
        other = _Comparison(*outlines, by_structure(*outlines))
        if other.intact > best.intact or other.in_place > 2 * best.in_place:
            best = other
    forward = np.array(best.forward[: len(before.nodes)], np.int32)
    return Diff(list(best.changes()), forward, len(after.nodes))


def unchanged(count: int) -> Diff:
    """Returns the difference between a graph of this many nodes and itself."""
    return Diff([], np.arange(count, dtype=np.int32), count)


def _in_common(graph: Graph) -> Graph:
    """Returns the graph with only what all of GE's formats record alike."""

    def plain(tensors: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        return tuple(
            Tensor(t.dtype, t.origin_shape, t.origin_format, t.storage_shape, t.storage_format)
            for t in tensors
        )

    nodes = [
        replace(n, attributes={}, calls=(), inputs=plain(n.inputs), outputs=plain(n.outputs))
        for n in graph.nodes
    ]
    return Graph(graph.name, graph.compiler, nodes)


class _Comparison:
    def __init__(self, before: Outline, after: Outline, matching: Matching) -> None:
        self._before, self._after = before, after
        self.forward, self._backward = matching.forward, matching.backward
        pairs = [
            (old, new)
            for new, old in enumerate(self._backward[: len(after.nodes)])
            if old != UNPAIRED
        ]
        self._pairs = pairs
        self._rewired = {
            new: ports for old, new in pairs if (ports := self._rewired_inputs(old, new))
        }
        self._changed = [pair for pair in pairs if self._differs(*pair)]
        moved = {new for new in self._rewired if not self._adjoins_unpaired(new)}
        stayed = [(old, new) for old, new in pairs if new not in moved]
        self.intact = sum(before.contents[old] == after.contents[new] for old, new in stayed)
        """The pairs that are unchanged, but for a node that was removed or added before them."""
        self.in_place = sum(before.types[old] == after.types[new] for old, new in stayed)
        """The pairs whose type and place agree, whatever else changed."""

    def changes(self) -> Iterator[Change]:
        before, after, decoder = self._before, self._after, Decoder()
        successors, predecessors = self._replacements()
        for old, node in enumerate(before.nodes):
            if self.forward[old] == UNPAIRED:
                change = _change(REMOVED, node, old, None, after, successors[old])
                yield change._replace(is_unread=bool(node.outputs) and not before.is_read(old))
        for new, node in enumerate(after.nodes):
            if self._backward[new] == UNPAIRED:
                yield _change(ADDED, node, None, new, before, predecessors[new])
        for old, new in self._changed:
            earlier, node = before.nodes[old], after.nodes[new]
            found = list(self._source_differences(old, new))
            if before.contents[old] != after.contents[new]:
                found += own_differences(earlier, node, decoder)
            if _is_renamed(earlier, node):
                found.append(Difference(N_("name"), earlier.name, node.name))
            if earlier.id != node.id and not node.name:
                found.append(Difference(N_("id"), str(earlier.id), str(node.id)))
            yield Change(CHANGED, node.id, node.type, node.name, old, new, tuple(found))

    def _differs(self, old: int, new: int) -> bool:
        return (
            self._before.contents[old] != self._after.contents[new]
            or _is_renamed(self._before.nodes[old], self._after.nodes[new])
            or new in self._rewired
        )

    def _adjoins_unpaired(self, new: int) -> bool:
        return any(
            producer < len(outline.nodes) and partners[producer] == UNPAIRED
            for outline, partners, vertex in (
                (self._before, self.forward, self._backward[new]),
                (self._after, self._backward, new),
            )
            for producer, _taken, _given in outline.producers[vertex]
        )

    def _rewired_inputs(self, old: int, new: int) -> set[int]:
        """Returns the inputs whose producers changed.

        They gained or lost a producer that both graphs have, or their only producer. An input at
        which an added producer replaces a removed one does not count.
        """
        olds, news = self._before.producers[old], self._after.producers[new]
        forward, backward = self.forward, self._backward
        if [(forward[vertex], taken, given) for vertex, taken, given in olds] == news:
            return set()
        earlier = {(forward[edge[0]], *edge[1:]) for edge in olds if forward[edge[0]] != UNPAIRED}
        later = {edge for edge in news if backward[edge[0]] != UNPAIRED}
        connected = {edge[1] for edge in olds} ^ {edge[1] for edge in news}
        return connected | {edge[1] for edge in earlier ^ later}

    def _source_differences(self, old: int, new: int) -> Iterator[Difference]:
        rewired = self._rewired.get(new, set())
        olds = _sources(self._before, self._before.producers[old], rewired)
        news = _sources(self._after, self._after.producers[new], rewired)
        for index in sorted(rewired):
            texts = some_of(olds[index], _MOST_NAMED), some_of(news[index], _MOST_NAMED)
            yield (
                Difference(CONTROL_INPUTS, *texts)
                if index == CONTROL
                else source_difference(index, *texts)
            )

    def _replacements(self) -> tuple[dict[int, list[int]], dict[int, list[int]]]:
        """Returns which added nodes replace each removed one, and the reverse.

        They have the same type, and lead to the same input of a node that stayed.
        """
        successors: dict[int, list[int]] = defaultdict(list)
        predecessors: dict[int, list[int]] = defaultdict(list)
        for old, new in self._pairs:
            removed = _unpaired_producers(self._before, self.forward, old)
            added = _unpaired_producers(self._after, self._backward, new) if removed else {}
            for place in removed.keys() & added.keys():
                for links, ones, others in (
                    (successors, removed[place], added[place]),
                    (predecessors, added[place], removed[place]),
                ):
                    for one in ones:
                        links[one] += others[: _MOST_NAMED + 1]
        return successors, predecessors


def _unpaired_producers(
    outline: Outline, partners: list[int], vertex: int
) -> dict[tuple[int, int], list[int]]:
    """By input and type: the unpaired nodes that lead to a vertex, nearest first."""
    found: dict[tuple[int, int], list[int]] = defaultdict(list)
    trail = [edge[:2] for edge in outline.producers[vertex] if partners[edge[0]] == UNPAIRED]
    seen = set(trail)
    for other, taken in trail:
        if other < len(outline.nodes):
            found[taken, outline.types[other]].append(other)
        for earlier, _taken, _given in outline.producers[other][:_MOST_STEPS_BACK]:
            is_new = partners[earlier] == UNPAIRED and (earlier, taken) not in seen
            if is_new and len(trail) < _MOST_STEPS_BACK:
                seen.add((earlier, taken))
                trail.append((earlier, taken))
    return {place: others[:_MOST_STEPS_BACK] for place, others in found.items()}


def _change(
    kind: str, node: Node, old: int | None, new: int | None, graph: Outline, others: list[int]
) -> Change:
    names = some_of((graph.nodes[other].label for other in dict.fromkeys(others)), _MOST_NAMED)
    first = next(iter(others), None)
    return Change(kind, node.id, node.type, node.name, old, new, others=names, other=first)


def _sources(outline: Outline, edges: Iterable[Edge], wanted: set[int]) -> dict[int, list[str]]:
    """The names of what feeds the wanted inputs."""
    names: dict[int, list[str]] = defaultdict(list)
    for vertex, taken, given in edges:
        if taken not in wanted:
            continue
        if vertex < len(outline.nodes):
            names[taken].append(outline.nodes[vertex].label + (f":{given}" if given > 0 else ""))
        else:
            tensor = outline.arguments[vertex - len(outline.nodes)]
            names[taken].append(tensor.name or f"%{tensor.magic}")
    return names


def _is_renamed(old: Node, new: Node) -> bool:
    """GE numbers the nodes that it makes, as in `trans_TransData_12`."""
    return old.name != new.name and _SERIAL_NUMBER.sub("", old.name) != _SERIAL_NUMBER.sub(
        "", new.name
    )


def _types_text(types: Counter[str]) -> str:
    if len(types) == 1:
        return next(iter(types))
    named = ", ".join(f"{count:,} {name}" for name, count in types.most_common(_MOST_NAMED))
    return named + ", …" * (len(types) > _MOST_NAMED)
