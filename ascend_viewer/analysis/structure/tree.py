"""Operators gathered into a tree by their paths, with figures that add up towards the roots."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.structure.times import PARTS
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.grouping import Groups
from ascend_viewer.i18n import N_


class Level(StrEnum):
    """What a node is."""

    PHASE = N_("phase")
    MODE = N_("launch mode")
    KIND = N_("kind of layer")
    BLOCK = N_("block")
    MODULE = N_("module")
    OPERATOR = N_("framework operator")
    KERNEL = N_("kernel")
    REST = N_("remainder")
    """What belongs to no phase, or to no module."""


class Label(NamedTuple):
    level: Level
    name: str
    layer_count: int = 0
    """For a kind of layer, how many layers are of it."""


Path = tuple[Label, ...]


@dataclass(frozen=True, eq=False)
class Tree:
    """A tree whose nodes are numbered depth first, so that a node's descendants follow it."""

    paths: list[Path]
    parents: np.ndarray
    figures: Frame
    """A row for each node, summed over all that lies under it."""
    operators: np.ndarray
    """Rows of the rank's operators."""
    holders: np.ndarray
    """The deepest node of each of `operators`."""

    def __len__(self) -> int:
        return len(self.paths)

    @cached_property
    def children(self) -> dict[int, list[int]]:
        """Each node's children. The roots are under the key -1."""
        children: dict[int, list[int]] = {node: [] for node in range(-1, len(self))}
        for node, parent in enumerate(self.parents.tolist()):
            children[parent].append(node)
        return children

    @cached_property
    def totals_ns(self) -> np.ndarray:
        return np.sum([self.figures[part] for part in PARTS], axis=0)

    @cached_property
    def longest_ns(self) -> int:
        return int(self.totals_ns.max(initial=0))

    def operators_of(self, node: int) -> np.ndarray:
        last = node
        while self.children[last]:
            last = self.children[last][-1]
        return self.operators[(self.holders >= node) & (self.holders <= last)]


def tree_of(
    paths: Sequence[Path],
    figures: Frame,
    operators: np.ndarray,
    of_operators: np.ndarray,
    ordered_levels: Sequence[Level] = (),
) -> Tree:
    """Builds a tree. `figures` has a row for each path; `of_operators` has each operator's path.

    Siblings that took longest come first, but those of `ordered_levels` keep the order of `paths`.
    """
    numbers: dict[Path, int] = {}
    pairs = [
        (numbers.setdefault(path[:depth], len(numbers)), place)
        for place, path in enumerate(paths)
        for depth in range(1, len(path) + 1)
    ]
    nodes, places = np.array(pairs, np.int64).reshape(-1, 2).T
    groups = Groups.numbered(nodes, len(numbers))
    sums = Frame({name: groups.sum(figures[name][places]) for name in figures})
    total_ns = np.sum([sums[part] for part in PARTS], axis=0).tolist()
    keys: dict[Path, tuple[tuple[int, int], ...]] = {(): ()}
    for path, node in numbers.items():
        weight = 0 if path[-1].level in ordered_levels else -total_ns[node]
        keys[path] = (*keys[path[:-1]], (weight, node))
    ordered = sorted(numbers, key=keys.__getitem__)
    position = {path: place for place, path in enumerate(ordered)}
    return Tree(
        ordered,
        np.array([position.get(path[:-1], -1) for path in ordered], np.int64),
        sums.take(np.array([numbers[path] for path in ordered], np.int64)),
        operators,
        np.array([position[path] for path in paths], np.int64)[of_operators],
    )
