"""GE's model message, which text dumps, ATC's JSON and `.om` files all hold."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ascend_viewer.model.graph import Dump, Graph, Node, Tensor
from ascend_viewer.readers.graphs.attributes import attribute_messages, dtype_of, plain_attributes
from ascend_viewer.readers.graphs.damage import Damage
from ascend_viewer.readers.graphs.fields import (
    Message,
    child,
    every,
    integer,
    integers,
    text,
    texts,
)
from ascend_viewer.readers.graphs.shortened import restore_attributes

_CONTROL_OUTPUT = "-1"


class Operation(NamedTuple):
    """A node whose inputs are still names."""

    node: Node
    references: tuple[str, ...]
    """`producer:output`; empty where nothing is connected."""


def dump_of(path: Path, model: Message, damage: Damage) -> Dump:
    """Converts GE's model message, or a bare graph as torchair writes it."""
    restore_attributes(model)
    graphs = []
    for message in [model] if "op" in model else every(model, "graph"):
        entries = every(message, "op", object)
        converted = (operation_of(entry) if type(entry) is dict else entry for entry in entries)
        operations = [entry for entry in converted if isinstance(entry, Operation)]
        damage.skipped += len(entries) - len(operations)
        graphs.append(linked(text(message, "name") or path.stem, operations, damage))
    chip = text(attribute_messages(model).get("soc_version", {}), "s")
    return Dump(path, graphs, chip=chip or None)


def operation_of(message: Message) -> Operation:
    node = Node(
        id=0,
        type=text(message, "type"),
        name=text(message, "name"),
        inputs=tuple(map(_tensor, every(message, "input_desc"))),
        outputs=tuple(map(_tensor, every(message, "output_desc"))),
        attributes=plain_attributes(message),
        calls=tuple(filter(None, texts(message, "subgraph_name"))),
    )
    return Operation(node, texts(message, "input"))


def linked(name: str, operations: list[Operation], damage: Damage) -> Graph:
    """Number the nodes and resolve their inputs. A repeated name refers to the first such node."""
    nodes = [operation.node for operation in operations]
    positions = {node.name: position for position, node in reversed(list(enumerate(nodes)))}
    damage.note_repeats(node.name for node in nodes)
    for position, (node, references) in enumerate(operations):
        producers, feeds = [], []
        for reference in references:
            producer_name, output = _split(reference)
            producer = positions.get(producer_name) if reference else None
            if producer is not None:
                producers.append(producer)
            elif reference:
                damage.dangling.append(reference)
            if output >= 0:
                feeds.append(None if producer is None else (producer, output))
        node.id = position
        node.scope = node.name.rpartition("/")[0].strip("/")
        node.producers = tuple(dict.fromkeys(producers))
        node.feeds = tuple(feeds)
    return Graph(name, "GE", nodes)


@lru_cache(maxsize=4096)
def shared(tensor: Tensor) -> Tensor:
    """Returns one object for equal tensors, so that a large graph is quick to pickle."""
    return tensor


def _split(reference: str) -> tuple[str, int]:
    name, colon, output = reference.rpartition(":")
    if colon and (output == _CONTROL_OUTPUT or (output.isdecimal() and len(output) < 10)):
        return name, int(output)
    return reference, 0


def _tensor(descriptor: Message) -> Tensor:
    attribute = attribute_messages(descriptor).get
    storage = integers(child(descriptor, "shape"), "dim")
    origin = integers(child(attribute("origin_shape", {}), "list"), "i")
    ranges = _ranges(attribute("origin_shape_range")) or _ranges(attribute("shape_range"))
    tensor = Tensor(
        dtype=dtype_of(descriptor),
        origin_shape=origin if origin or not storage else None,
        origin_format=text(attribute("origin_format", {}), "s") or None,
        storage_shape=storage,
        storage_format=text(descriptor, "layout") or None,
        ranges=ranges,
        symbols=_symbols(child(descriptor, "attr_groups")),
        packed_format=integer(attribute("format_for_int", {}), "i"),
        short_axes=text(attribute("_infer_reshape_type", {}), "s"),
    )
    return shared(tensor)


def _ranges(value: Message | None) -> tuple[tuple[int, ...], ...]:
    pairs = every(child(value, "list_list_int"), "list_list_i") if value else ()
    return tuple(integers(pair, "list_i") for pair in pairs)


def _symbols(groups: Message) -> tuple[str, ...]:
    """The names of dynamic sizes, at whatever depth `origin_symbol_shape` is nested."""
    pending = [groups] if groups else []
    while pending:
        message = pending.pop()
        if symbols := texts(message, "origin_symbol_shape"):
            return symbols
        pending += (inner for field in message for inner in every(message, field))
    return ()
