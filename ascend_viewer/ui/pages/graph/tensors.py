"""A node's inputs and outputs by index, in words."""

from typing import NamedTuple

from ascend_viewer.analysis.graphs.dims import Shape, Substitution, dim_text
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
from ascend_viewer.model.graph import UNKNOWN_RANK, Tensor
from ascend_viewer.tables.cells import DASH
from ascend_viewer.ui.pages.graph.session import SelectedNode

MOST_PER_SIDE = 12
_LONGEST_SHAPE = 600


class TensorLines(NamedTuple):
    title: str
    origin: str
    storage: str
    remarks: list[str]


def tensor_lines(chosen: SelectedNode, index: int | None = None) -> list[TensorLines]:
    """The first few of each side or, given an index, the input and the output that have it."""
    node, shapes = chosen.node, chosen.listing.inference.shapes
    sides = (
        (_("Input {index}"), input_slots(node), shapes.inputs[chosen.position], True),
        (_("Output {index}"), output_slots(node), shapes.outputs[chosen.position], False),
    )
    return [
        _lines(chosen, title.format(index=at), at, slot, valid[slot.file_index], is_input)
        for title, slots, valid, is_input in sides
        for at in (range(MOST_PER_SIDE) if index is None else [index])
        if (slot := slot_at(slots, at))
    ]


def shape_words(shape: Shape | None) -> str:
    if shape is None:
        return DASH
    if shape == UNKNOWN_RANK:
        return _("unknown rank")
    text = ", ".join(map(dim_text, shape))
    return f"[{text[:_LONGEST_SHAPE]}{'…' if len(text) > _LONGEST_SHAPE else ''}]"


def _lines(
    chosen: SelectedNode, title: str, index: int, slot: Slot, valid: Shape | None, is_input: bool
) -> TensorLines:
    tensor = slot.tensor
    remarks = []
    if slot.file_index != index:
        remarks.append(_("Number {index} in the file").format(index=slot.file_index))
    if valid is not None and valid != tensor.model_shape:
        evaluated = shape_words(Substitution(chosen.listing.values).shape(valid))
        remarks.append(_("Valid: {shape}").format(shape=evaluated))
    if (ratio := padding(tensor)) and ratio != 1:
        remarks.append(_("Padding: {ratio:.3g} × the elements").format(ratio=ratio))
    if chosen.graph.compiler == "GE":
        remarks += _format_rule(tensor, chosen.node.integer("groups") or 1)
        remarks += _other_end(chosen, slot) if is_input else []
    return TensorLines(
        " · ".join(filter(None, (title, tensor.dtype, tensor.memory, tensor.name))),
        _laid_out(tensor.origin_shape, tensor.origin_format),
        _laid_out(tensor.storage_shape, tensor.storage_format),
        remarks,
    )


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
    """The two ends of an edge may record different shapes or formats, which is no error."""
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
