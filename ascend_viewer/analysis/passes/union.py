"""One graph that holds the nodes of two dumps, so that what was removed can be drawn too."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from msgspec import structs

from ascend_viewer.analysis.passes.diff import Diff, diff
from ascend_viewer.model.graph import Graph


class Union(NamedTuple):
    diff: Diff
    graph: Graph
    """The shown graph's nodes at their positions, and then those that only the other has."""
    positions: list[int]
    """For each of the diff's changes, its node's position in `graph`."""


def union_of(shown: Graph, other: Graph, shown_is_later: bool) -> Union:
    found = diff(other, shown) if shown_is_later else diff(shown, other)
    places = found.forward.copy()
    if not shown_is_later:
        places, kept = np.full(len(other.nodes), -1), np.flatnonzero(found.forward >= 0)
        places[found.forward[kept]] = kept
    is_extra = places < 0
    places[is_extra] = len(shown.nodes) + np.arange(np.count_nonzero(is_extra))
    sides = ((c.after, c.before) if shown_is_later else (c.before, c.after) for c in found.changes)
    positions = [int(places[theirs]) if own is None else own for own, theirs in sides]
    graph = _joined(shown, other, places.tolist()) if is_extra.any() else shown
    return Union(found, graph, positions)


def _joined(shown: Graph, other: Graph, places: list[int]) -> Graph:
    """Adds the other graph's extra nodes. `places` has each of its nodes' new position."""
    nodes, count = list(shown.nodes), len(shown.nodes)
    for node, place in zip(other.nodes, places, strict=True):
        producers = tuple(places[producer] for producer in node.producers)
        if place >= count:
            feeds = tuple(feed and (places[feed[0]], feed[1]) for feed in node.feeds)
            nodes.append(structs.replace(node, producers=producers, feeds=feeds))
        elif extra := tuple(producer for producer in producers if producer >= count):
            nodes[place] = structs.replace(nodes[place], producers=nodes[place].producers + extra)
    return replace(shown, nodes=nodes)
