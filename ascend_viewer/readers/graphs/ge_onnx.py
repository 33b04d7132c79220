"""GE's ONNX-flavoured dump, in which a node's tensors are spread over its attributes."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ascend_viewer.model.graph import Dump, Graph, Node, Tensor
from ascend_viewer.readers.graphs.attributes import dtype_name, real_number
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
from ascend_viewer.readers.graphs.ge import (
    Operation,
    linked,
    shared,
)

_DESCRIPTORS = ("input_desc_", "output_desc_")
_OPERATION_FIELDS = {
    *("id", "stream_id", "input_name", "src_name", "src_index", "dst_name", "dst_index"),
    *("input_i", "output_i", "workspace", "workspace_bytes"),
}
"""Written as attributes here, though the other formats have them as fields of the operation."""


def dump_of(path: Path, model: Message, damage: Damage) -> Dump:
    roots = every(model, "graph")
    return Dump(path, [graph for root in roots for graph in _graphs(root, path.stem, damage)])


def entry_of(message: Message) -> Operation | Message:
    """An operation or, for the nodes that only wrap one, a subgraph."""
    attributes = {text(entry, "name"): entry for entry in every(message, "attribute")}
    if text(message, "op_type") == "subgraph":
        return {"name": text(message, "name")} | child(attributes.get("graph", {}), "g")
    node = Node(
        id=0,
        type=text(message, "op_type").removeprefix("ge:"),
        name=text(message, "name"),
        inputs=_tensors(attributes, "input_desc"),
        outputs=_tensors(attributes, "output_desc"),
        attributes={
            name: _plain(attribute)
            for name, attribute in attributes.items()
            if not name.startswith(_DESCRIPTORS) and name not in _OPERATION_FIELDS
        },
    )
    return Operation(node, texts(message, "input"))


def _plain(attribute: Message) -> Any:
    """Returns an attribute's value. A zero or an empty one is left out, so its type must tell."""
    kind = text(attribute, "type")
    if "ints" in attribute or kind == "INTS":
        return list(integers(attribute, "ints"))
    if "strings" in attribute or kind == "STRINGS":
        return list(texts(attribute, "strings"))
    if "floats" in attribute or kind == "FLOATS":
        return list(map(real_number, every(attribute, "floats", object)))
    if "f" in attribute or kind == "FLOAT":
        return real_number(next(iter(every(attribute, "f", object)), 0))
    return text(attribute, "s") if "s" in attribute or kind == "STRING" else integer(attribute, "i")


def _graphs(message: Message, default_name: str, damage: Damage) -> Iterator[Graph]:
    graph = linked(text(message, "name") or default_name, every(message, "node", Operation), damage)
    graph.is_abridged = True
    yield graph
    for subgraph in every(message, "node"):
        yield from _graphs(subgraph, default_name, damage)


def _tensors(attributes: dict[str, Message], side: str) -> tuple[Tensor, ...]:
    # Each tensor takes an attribute at least, which bounds a count that damage has inflated.
    count = min(integer(attributes.get(f"{side}_nums", {}), "i"), len(attributes))
    return tuple(shared(_tensor(attributes, side, index)) for index in range(count))


def _tensor(attributes: dict[str, Message], side: str, index: int) -> Tensor:
    packed = _packed(attributes.get(f"{side}_{index}", {}))

    def dims(field: str) -> tuple[int, ...]:
        spread = attributes.get(f"{side}_{field}:{index}")
        return integers(spread, "ints") if spread else integers(packed, field)

    def word(field: str) -> str:
        spread = attributes.get(f"{side}_{field}:{index}")
        return text(spread, "s") if spread else text(packed, field)

    def ranges(field: str) -> tuple[tuple[int, ...], ...]:
        names = (f"{side}_attr_{field}:{index}_{axis}" for axis in range(len(origin or storage)))
        return tuple(integers(attributes[name], "ints") for name in names if name in attributes)

    storage, origin = dims("shape"), dims("origin_shape")
    return Tensor(
        dtype=dtype_name(word("dtype")),
        origin_shape=origin if origin or not storage else None,
        origin_format=word("origin_layout") or None,
        storage_shape=storage,
        storage_format=word("layout") or None,
        ranges=ranges("origin_shape_range") or ranges("shape_range"),
        packed_format=integer(attributes.get(f"{side}_attr_format_for_int:{index}", {}), "i"),
    )


def _packed(attribute: Message) -> Message:
    """Decodes the JSON string in which newer releases write a tensor of a node that has many."""
    try:
        fields = json.loads(text(attribute, "s")) if attribute else {}
    except (ValueError, RecursionError):
        return {}
    return fields if isinstance(fields, dict) else {}
