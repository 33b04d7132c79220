"""Constants, and the chains that only prepare them: what a drawing folds into their consumer."""

import numpy as np

from ascend_viewer.analysis.graphs.families import Family, family_of
from ascend_viewer.model.graph import Graph, Node


def weight_hosts(graph: Graph) -> np.ndarray:
    """For each position, the node that it folds into, or itself. A shared weight has one host."""
    nodes = graph.nodes
    hosts = np.arange(len(nodes))
    weights = [at for at, node in enumerate(nodes) if family_of(node) is Family.CONSTANT]
    if graph.compiler != "GE" or not weights:
        return hosts
    consumers: list[list[int]] = [[] for _node in nodes]
    waiting = []
    for position, node in enumerate(nodes):
        sources = {feed[0] for feed in node.feeds if feed}.intersection(node.producers)
        waiting.append(len(sources))
        for source in sources:
            consumers[source].append(position)
    for position in weights:
        for consumer in consumers[position]:
            waiting[consumer] -= 1
            if not waiting[consumer] and _only_prepares(nodes[consumer]):
                weights.append(consumer)
    is_weight = set(weights)
    for position in reversed(weights):
        found = (int(hosts[consumer]) for consumer in consumers[position])
        usable = (at for at in found if at not in is_weight and not _is_boundary(nodes[at]))
        hosts[position] = next(usable, position)
    return hosts


def _is_boundary(node: Node) -> bool:
    return family_of(node) is Family.BOUNDARY


def _only_prepares(node: Node) -> bool:
    """Whether the node is cheap, and its result is constant if its inputs are."""
    is_random = any(word in node.type for word in ("Random", "DropOut", "Dropout", "Normal"))
    stays = Family.BOUNDARY, Family.MATRIX, Family.COMMUNICATION, Family.CONTROL, Family.INDEXING
    return not is_random and family_of(node) not in stays
