"""Which node of a later graph is which node of an earlier one."""

import random
from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.passes.outline import Outline

UNPAIRED = -1

_Labels = tuple[Sequence[Hashable], Sequence[Hashable]]
"""One for each vertex of the earlier graph, and of the later."""
_Group = tuple[list[int], list[int]]


class _Agreeing(Enum):
    """Which of two vertices' paired neighbours must be the same."""

    ALL = auto()
    PRODUCERS = auto()
    ONE = auto()


class _Rule(NamedTuple):
    """Pairs the neighbours of two paired vertices that are on the same ports and have one label."""

    labels: _Labels
    agreeing: _Agreeing
    breaks_ties: bool
    """Where several are alike, they are paired in file order."""


class Matching:
    """A growing set of pairs between the vertices of two graphs."""

    def __init__(self, before: Outline, after: Outline, rules: Sequence[_Rule]) -> None:
        self._sides = before, after
        self._rules = rules
        self.forward = [UNPAIRED] * len(before)
        """The later vertex of each earlier one."""
        self.backward = [UNPAIRED] * len(after)
        self._partners = self.forward, self.backward
        self._anchors = {agreeing: ([0] * len(before), [0] * len(after)) for agreeing in _Agreeing}
        """A hash of each vertex's paired neighbours."""
        self._draw = random.Random(0).getrandbits
        self._queues: list[deque[int]] = [deque() for _rule in rules]
        """For each rule, the pairs around which it is still to be tried."""

    def pair(self, pairs: Sequence[tuple[int, int]]) -> None:
        for old, new in pairs:
            self.forward[old], self.backward[new] = new, old
        for old, new in pairs:
            mark = self._draw(62)
            if self._anchor(0, old, mark) & self._anchor(1, new, mark):
                self._queues[0].append(old)

    def pair_unique(self, before: np.ndarray, after: np.ndarray) -> None:
        """Pair the vertices whose hash occurs once among the unpaired of each side."""
        sides = []
        for hashes, partners in zip((before, after), self._partners, strict=True):
            free = np.flatnonzero(np.array(partners) == UNPAIRED)
            values, first, counts = np.unique(hashes[free], return_index=True, return_counts=True)
            sides.append((values[counts == 1], free[first[counts == 1]]))
        (old_hashes, olds), (new_hashes, news) = sides
        _both, old, new = np.intersect1d(old_hashes, new_hashes, True, return_indices=True)
        self.pair(sorted(zip(olds[old].tolist(), news[new].tolist(), strict=True)))

    def pair_in_order(self, labels: _Labels) -> None:
        """Pair what is alike in file order, letting each pair settle its neighbours first."""
        anchors = self._anchors[_Agreeing.ALL]
        for olds, news in self._alike(labels):
            for old, new in self._in_order(olds, news):
                if anchors[0][old] == anchors[1][new]:
                    self.pair([(old, new)])
                    self.spread()

    def spread(self, rule_count: int | None = None) -> None:
        """Apply the first rules. A rule waits until those before it have nothing left to do."""
        queues, level = self._queues[:rule_count], 0
        while level < len(queues):
            if queues[level]:
                self._apply(level, queues[level].popleft())
                level = 0
            else:
                level += 1

    def _alike(self, labels: _Labels) -> Iterable[_Group]:
        groups: dict[Hashable, _Group] = defaultdict(lambda: ([], []))
        for side, anchors in enumerate(self._anchors[_Agreeing.ALL]):
            for vertex in np.flatnonzero(np.array(self._partners[side]) == UNPAIRED).tolist():
                groups[labels[side][vertex], anchors[vertex]][side].append(vertex)
        return groups.values()

    def _in_order(self, olds: list[int], news: list[int]) -> Iterator[tuple[int, int]]:
        """Pairs two lists in order, lazily, so that vertices paired meanwhile are skipped."""
        return zip(
            (old for old in olds if self.forward[old] == UNPAIRED),
            (new for new in news if self.backward[new] == UNPAIRED),
            strict=False,
        )

    def _anchor(self, side: int, vertex: int, mark: int) -> bool:
        """Adds a new pair's mark to the hashes of a vertex's unpaired neighbours.

        Returns False if it has none.
        """
        around = self._unpaired_around(side, vertex)
        for other, port in around:
            self._anchors[_Agreeing.ALL][side][other] += mark * port
            if port > 0:
                self._anchors[_Agreeing.PRODUCERS][side][other] += mark * port
        return bool(around)

    def _apply(self, level: int, centre: int) -> None:
        if not (olds := self._unpaired_around(0, centre)):
            return
        if not (news := self._unpaired_around(1, self.forward[centre])):
            return
        rule = self._rules[level]
        anchors = self._anchors[rule.agreeing]
        groups: dict[Hashable, _Group] = defaultdict(lambda: ([], []))
        for side, around in enumerate((olds, news)):
            for vertex, port in around:
                groups[port, rule.labels[side][vertex], anchors[side][vertex]][side].append(vertex)
        for group in groups.values():
            is_tie = len(group[0]) > 1 or len(group[1]) > 1
            if all(group) and (rule.breaks_ties or not is_tie):
                for old, new in self._in_order(*group):
                    if anchors[0][old] == anchors[1][new]:
                        self.pair([(old, new)])
                        self.spread(level if is_tie else 0)
        if level + 1 < len(self._rules):
            self._queues[level + 1].append(centre)

    def _unpaired_around(self, side: int, vertex: int) -> list[tuple[int, int]]:
        partners = self._partners[side]
        return [link for link in self._sides[side].links[vertex] if partners[link[0]] == UNPAIRED]


def by_identity(before: Outline, after: Outline) -> Matching:
    """Pairs nodes by GE's names or PyPTO's ids, and then exact copies in the same place."""
    contents = before.contents, after.contents
    rules = [_Rule(contents, _Agreeing.ALL, breaks_ties) for breaks_ties in (False, True)]
    matching = Matching(before, after, rules)
    news = _identities(after)
    matching.pair([(old, news[key]) for key, old in _identities(before).items() if key in news])
    matching.spread()
    matching.pair_in_order(contents)
    return matching


def by_structure(before: Outline, after: Outline) -> Matching:
    """Pairs nodes without ids: first the unmistakable ones, and then outwards from those."""
    contents, types = (before.contents, after.contents), (before.types, after.types)
    neighbourhoods = list(
        zip(
            before.neighbourhoods(before.contents),
            after.neighbourhoods(after.contents),
            strict=True,
        )
    )
    contexts = neighbourhoods[0][0].tolist(), neighbourhoods[0][1].tolist()
    bare = before.neighbourhoods(before.types)[0], after.neighbourhoods(after.types)[0]
    skeletons = bare[0].tolist(), bare[1].tolist()
    rules = [
        _Rule(contents, _Agreeing.ALL, breaks_ties=False),
        _Rule(contexts, _Agreeing.ALL, breaks_ties=True),
        _Rule(contents, _Agreeing.ALL, breaks_ties=True),
        _Rule(contents, _Agreeing.ONE, breaks_ties=True),
        _Rule(skeletons, _Agreeing.ALL, breaks_ties=True),
        _Rule(types, _Agreeing.ALL, breaks_ties=True),
        _Rule(types, _Agreeing.PRODUCERS, breaks_ties=False),
        _Rule((_arities(before), _arities(after)), _Agreeing.ALL, breaks_ties=False),
    ]
    matching = Matching(before, after, rules)
    for neighbourhood in neighbourhoods:
        matching.pair_unique(*neighbourhood)
        matching.spread(1)
    matching.pair_unique(*bare)
    matching.spread()
    for labels in (contexts, contents, skeletons):
        matching.pair_in_order(labels)
    return matching


def _identities(outline: Outline) -> dict[Hashable, int]:
    """Maps each name or id to its vertex. One that repeats is numbered by its occurrence."""
    seen: dict[Hashable, int] = defaultdict(int)
    names = [node.name or node.id for node in outline.nodes]
    vertices: dict[Hashable, int] = {}
    for vertex, name in enumerate((*names, *((tensor.magic,) for tensor in outline.arguments))):
        vertices[name, seen[name]] = vertex
        seen[name] += 1
    return vertices


def _arities(outline: Outline) -> list[Hashable]:
    """The weakest label: how many inputs and outputs a vertex has."""
    counts = ((len(node.inputs), len(node.outputs)) for node in outline.nodes)
    return [*counts, *[None] * len(outline.arguments)]
