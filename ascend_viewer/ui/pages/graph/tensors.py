"""A node's inputs and outputs by index, in words."""

import re
from typing import NamedTuple

from ascend_viewer.analysis.graphs.dims import Shape, Substitution
from ascend_viewer.analysis.graphs.dims import shape_text as plain_shape
from ascend_viewer.analysis.graphs.links import NO_PORT, links_into, links_out_of
from ascend_viewer.analysis.graphs.padding import tensor_bytes
from ascend_viewer.analysis.graphs.simplify import simplified
from ascend_viewer.analysis.graphs.storage import (
    Slot,
    expected_storage,
    follows_rule,
    input_slots,
    output_slots,
    padding,
    slot_at,
)
from ascend_viewer.i18n import _
from ascend_viewer.model.graph import UNKNOWN_RANK, Node, Tensor
from ascend_viewer.tables.cells import DASH, bytes_text, shape_text
from ascend_viewer.ui.pages.graph.listing import SelectedNode

MOST_PER_SIDE = 12
_LONGEST_SHAPE = 2000
_INPUT_NAMES = ("_input_name_idx", "_input_name")


class TensorLines(NamedTuple):
    title: str
    origin: str
    storage: str
    remarks: list[str]
    is_input: bool
    neighbours: list[int]
    """The positions of its producers, or of its consumers."""
    full_shape: str = ""
    """The valid shape before it was simplified, if that differs."""


def tensor_lines(chosen: SelectedNode, index: int | None = None) -> list[TensorLines]:
    """The first few of each side or, given an index, the input and the output that have it."""
    graph, node, position = chosen.graph, chosen.node, chosen.position
    ends: dict[tuple[bool, int], list[int]] = {}
    for link in links_into(graph, position):
        ends.setdefault((True, link.input), []).append(link.producer)
    for link in links_out_of(graph, position):
        ends.setdefault((False, link.output), []).append(link.consumer)
    lines = []
    for is_input, slots in ((True, input_slots(node)), (False, output_slots(node))):
        for at in range(MOST_PER_SIDE) if index is None else [index]:
            if slot := slot_at(slots, at):
                neighbours = list(dict.fromkeys(ends.get((is_input, slot.file_index), ())))
                lines.append(_lines(chosen, at, slot, is_input, neighbours))
        if index is None and (controls := ends.get((is_input, NO_PORT))):
            title = _("Runs after") if is_input else _("Runs before")
            lines.append(TensorLines(title, "", "", [], is_input, controls))
    return lines


def shape_words(shape: Shape | None) -> str:
    if shape is None:
        return DASH
    if shape in ((), UNKNOWN_RANK):
        return _("unknown rank") if shape else _("scalar")
    text = plain_shape(shape)
    return shape_text(text[:_LONGEST_SHAPE]) + ("…" if len(text) > _LONGEST_SHAPE else "")


def _lines(
    chosen: SelectedNode, index: int, slot: Slot, is_input: bool, neighbours: list[int]
) -> TensorLines:
    tensor, shapes = slot.tensor, chosen.listing.inference.shapes
    valid = (shapes.inputs if is_input else shapes.outputs)[chosen.position][slot.file_index]
    remarks, full_shape = [], ""
    if slot.file_index != index:
        remarks.append(_("Number {index} in the file").format(index=slot.file_index))
    if valid is not None and valid != tensor.model_shape:
        values = Substitution(chosen.listing.values)
        simple, full = (shape_words(values.shape(shape)) for shape in (simplified(valid), valid))
        remarks.append(_("Valid: {shape}").format(shape=_breakable(simple)))
        full_shape = "" if full == simple else full
    if (ratio := padding(tensor)) and ratio != 1:
        sizes = tensor_bytes(tensor)
        message = (
            _("Padding: {size}, {ratio:.3g}× in all")
            if sizes
            else _("Padding: {ratio:.3g} × the elements")
        )
        remarks.append(message.format(size=sizes and bytes_text(sizes[1]), ratio=ratio))
    if chosen.graph.compiler == "GE":
        remarks += _format_rule(tensor, chosen.node.integer("groups") or 1)
        remarks += _other_end(chosen, slot) if is_input else []
    title = (_("Input {index}") if is_input else _("Output {index}")).format(index=index)
    name = tensor.name or (_input_name(chosen.node, slot.file_index) if is_input else "")
    name = "" if name.startswith("__input") else name
    return TensorLines(
        " · ".join(filter(None, (title, name, tensor.dtype, tensor.memory))),
        _laid_out(tensor.origin_shape, tensor.origin_format),
        _laid_out(tensor.storage_shape, tensor.storage_format),
        remarks,
        is_input,
        neighbours,
        full_shape,
    )


def _input_name(node: Node, index: int) -> str:
    """An input's name. GE lists the names in one attribute, and their indices in another."""
    for stem in _INPUT_NAMES:
        names, indices = (node.attributes.get(f"{stem}_{part}") for part in ("key", "value"))
        if isinstance(names, list) and isinstance(indices, list):
            return next((str(n) for n, at in zip(names, indices, strict=False) if at == index), "")
    return ""


def _laid_out(shape: Shape | None, format_name: str | None) -> str:
    return "\n".join(filter(None, (shape_words(shape), format_name)))


def _format_rule(tensor: Tensor, groups: int) -> list[str]:
    if tensor.origin_shape is None or tensor.storage_format in (None, "ND", tensor.origin_format):
        return []
    expected = expected_storage(tensor, groups)
    if expected is None:
        return [_("No rule is known between these formats.")]
    if follows_rule(tensor, expected):
        return []
    return [_("The format's rule would give {shape}.").format(shape=shape_words(expected))]


def _other_end(chosen: SelectedNode, slot: Slot) -> list[str]:
    """A remark if the producer records another shape or format, which is no error."""
    feeds, ours = chosen.node.feeds, slot.tensor
    feed = feeds[slot.file_index] if slot.file_index < len(feeds) else None
    theirs = slot_at(output_slots(chosen.graph.nodes[feed[0]]), feed[1]) if feed else None
    if theirs is None:
        return []
    shape, format_name = theirs.tensor.storage_shape, theirs.tensor.storage_format
    if (shape, format_name) == (ours.storage_shape, ours.storage_format):
        return []
    message = _("Its producer records {shape} {format}.")
    return [message.format(shape=shape_words(shape), format=format_name or "")]


def _breakable(shape: str) -> str:
    """Adds a space after the bracket of a long expression, so that a label can wrap it."""
    return re.sub(r"(\S{16}\()(?=\S{6})", r"\1 ", shape)
