"""The order in which PyPTO's compiler infers shapes; for a GE graph, a dependency order."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice

from ascend_viewer.model.graph import Graph
from ascend_viewer.model.notice import Notice

_NAMED_AT_MOST = 12
_CYCLES_NAMED_AT_MOST = 3


@dataclass(frozen=True)
class OrderOptions:
    targets: tuple[int | str, ...] | None = None
    """Ids or names, in the order given. None is every operation; empty is none at all."""
    file_order: bool = False
    """Visit operations in file order, as newer compilers do, and not from a queue."""
    ignore_self_edges: bool = False


@dataclass(frozen=True)
class Order:
    """The result of ordering a graph. Operations are given by their position in it."""

    visited: list[int]
    blocked: list[int] = field(default_factory=list)
    cycles: list[list[int]] = field(default_factory=list)
    """One cycle from each strongly connected component of the blocked operations."""
    notices: list[Notice] = field(default_factory=list)


def infer_order(graph: Graph, options: OrderOptions | None = None) -> Order:
    options = options or OrderOptions()
    listed, notices = _operation_list(graph, options.targets)
    if options.file_order:
        return Order(sorted(listed), notices=notices)
    consumers, waiting = _edges(graph, listed, options.ignore_self_edges)
    # A list that grows while it is walked is a first-in, first-out queue.
    visited = [position for position in listed if not waiting[position]]
    for position in visited:
        for consumer in consumers[position]:
            waiting[consumer] -= 1
            if not waiting[consumer]:
                visited.append(consumer)
    blocked = [position for position in listed if waiting[position]]
    if not blocked:
        return Order(visited, notices=notices)
    cycles = _cycles(blocked, consumers)
    return Order(visited, blocked, cycles, notices + _cycle_notices(graph, blocked, cycles))


def parse_targets(text: str) -> tuple[int | str, ...]:
    """Splits what a user typed into ids and names."""
    words = re.findall(r"[^\s,;，；]+", text)
    return tuple(int(word) if re.fullmatch(r"-?\d{1,19}", word) else word for word in words)


def some_of(items: Iterable[object], at_most: int = _NAMED_AT_MOST, separator: str = ", ") -> str:
    """The start of a list that may be long, for a message."""
    first = [str(item) for item in islice(items, at_most + 1)]
    return separator.join([*first[:at_most], "…"] if len(first) > at_most else first)


def cycle_text(graph: Graph, cycle: Sequence[int]) -> str:
    return some_of((graph.nodes[position].id for position in (*cycle, cycle[0])), separator=" → ")


def _operation_list(
    graph: Graph, targets: Sequence[int | str] | None
) -> tuple[list[int], list[Notice]]:
    if targets is None:
        return list(range(len(graph.nodes))), []
    positions_of: dict[int | str, list[int]] = {}
    for position, node in enumerate(graph.nodes):
        positions_of.setdefault(node.id, []).append(position)
        if node.name:
            positions_of.setdefault(node.name, []).append(position)
    folded = {key.casefold(): found for key, found in positions_of.items() if isinstance(key, str)}
    kept: dict[int, None] = {}
    unknown, repeated = [], []
    for target in targets:
        positions = positions_of.get(target) or folded.get(str(target).casefold())
        if positions is None:
            unknown.append(target)
        elif all(position in kept for position in positions):
            repeated.append(target)
        else:
            kept |= dict.fromkeys(positions)
    dropped = {"graph-targets-unknown": unknown, "graph-targets-repeated": repeated}
    notices = [
        Notice.of(code, count=len(ids), ids=some_of(ids)) for code, ids in dropped.items() if ids
    ]
    return list(kept), notices


def _edges(
    graph: Graph, listed: list[int], ignore_self_edges: bool
) -> tuple[dict[int, list[int]], list[int]]:
    """Within the list: each operation's consumers by ascending id, and its count of producers."""
    nodes = graph.nodes
    consumers: dict[int, list[int]] = {position: [] for position in listed}
    waiting = [0] * len(nodes)
    for position in sorted(listed, key=lambda position: nodes[position].id):
        for producer in nodes[position].producers:
            if producer in consumers and not (ignore_self_edges and producer == position):
                consumers[producer].append(position)
                waiting[position] += 1
    return consumers, waiting


def _cycles(blocked: list[int], consumers: dict[int, list[int]]) -> list[list[int]]:
    import networkx

    stuck = networkx.DiGraph({position: consumers[position] for position in blocked})
    cycles = []
    for component in sorted(networkx.strongly_connected_components(stuck), key=min):
        # In a strongly connected component, any walk along the edges ends in a cycle.
        steps: dict[int, int] = {}
        position: int | None = min(component)
        while position is not None and position not in steps:
            steps[position] = len(steps)
            position = next((other for other in consumers[position] if other in component), None)
        if position is not None:
            cycles.append(list(steps)[steps[position] :])
    return cycles


def _cycle_notices(graph: Graph, blocked: list[int], cycles: list[list[int]]) -> list[Notice]:
    named = some_of((cycle_text(graph, cycle) for cycle in cycles), _CYCLES_NAMED_AT_MOST, "; ")
    notices = [Notice.of("graph-cycle", count=len(blocked), cycles=named)]
    if self_edges := sum(len(cycle) == 1 for cycle in cycles):
        notices.append(Notice.of("graph-self-edges", count=self_edges))
    return notices
