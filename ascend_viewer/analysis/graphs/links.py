"""Which output feeds which input, in either compiler's graphs."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from ascend_viewer.model.graph import Graph

NO_PORT = -1


class Link(NamedTuple):
    """Nodes by position, tensors by their index in the file. A control edge has `NO_PORT`."""

    producer: int
    output: int
    consumer: int
    input: int


def links_into(graph: Graph, position: int) -> Iterator[Link]:
    node = graph.nodes[position]
    without_data = dict.fromkeys(node.producers)
    if graph.compiler == "GE":
        producers = set(node.producers)
        for index, feed in enumerate(node.feeds):
            if feed and feed[0] in producers:
                without_data.pop(feed[0], None)
                yield Link(feed[0], feed[1], position, index)
    else:
        indices: dict[int | None, list[int]] = {}
        for index, tensor in enumerate(node.inputs):
            indices.setdefault(tensor.magic, []).append(index)
        for producer in node.producers:
            for output, tensor in enumerate(graph.nodes[producer].outputs):
                for index in indices.get(tensor.magic, ()):
                    without_data.pop(producer, None)
                    yield Link(producer, output, position, index)
    for producer in without_data:
        yield Link(producer, NO_PORT, position, NO_PORT)


def links_out_of(graph: Graph, position: int) -> list[Link]:
    consumers = (at for at, node in enumerate(graph.nodes) if position in node.producers)
    links = (link for consumer in consumers for link in links_into(graph, consumer))
    return [link for link in links if link.producer == position]


def all_links(graph: Graph) -> np.ndarray:
    """One row for each `Link`."""
    links = chain.from_iterable(links_into(graph, at) for at in range(len(graph.nodes)))
    return np.fromiter(chain.from_iterable(links), np.int64).reshape(-1, 4)


def edges_of(graph: Graph) -> np.ndarray:
    """Distinct pairs of positions: producer, consumer."""
    producers = np.fromiter(chain.from_iterable(node.producers for node in graph.nodes), np.int64)
    counts = np.array([len(node.producers) for node in graph.nodes], np.int64)
    return np.column_stack([producers, np.repeat(np.arange(len(counts)), counts)])
