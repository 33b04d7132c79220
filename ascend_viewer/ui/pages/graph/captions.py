"""The words in a box and on the edges that leave it."""

from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.graphs.dims import Shape, Substitution, dim_text
from ascend_viewer.analysis.graphs.simplify import ceiling_of, simplified
from ascend_viewer.i18n import _, ngettext
from ascend_viewer.model.graph import UNKNOWN_RANK, Node, Tensor
from ascend_viewer.tables.cells import duration_text, shape_text
from ascend_viewer.ui.pages.graph.listing import Listing
from ascend_viewer.ui.pages.graph.scene import Marks, Scene

_MOST_WEIGHTS_NAMED = 4
_LONGEST_DIM = 18


class Caption(NamedTuple):
    """Two lines, each with something at its right end."""

    title: str
    details: tuple[str, ...] = ()
    """As many as fit follow the title."""
    number: str = ""
    name: str = ""
    badge: str = ""


class EdgeLabel(NamedTuple):
    """The origin shape stands left of the edge, and the storage right of it where it differs."""

    offset_px: float
    origin: str
    storage: str


def caption_of(scene: Scene, marks: Marks, box: int) -> Caption:
    listing, position = marks.listing, int(scene.boxes.main_nodes[box])
    if scope := scene.boxes.scopes[box]:
        count = int(scene.node_counts[box])
        size = ngettext("{count:,} operation", "{count:,} operations", count)
        return Caption(f"▸ {scope}", name=size.format(count=count))
    node = scene.graph.nodes[position]
    is_listed = listing is not None and position < len(listing.rows)
    return Caption(
        title=node.type,
        details=_weights(scene, node) or _conversion(node),
        number=f"#{node.id}",
        name=node.name or _stand_in_name(node),
        badge=_badge(listing, marks.step, position) if listing and is_listed else "",
    )


def edge_labels(scene: Scene, marks: Marks, box: int) -> list[EdgeLabel]:
    """The shapes on the edges that leave a box. A node that is not yet visited has none."""
    listing, position = marks.listing, int(scene.boxes.main_nodes[box])
    if scene.boxes.scopes[box] or listing is None or position >= len(listing.rows):
        return []
    visited = len(listing.steps.visited) if marks.step is None else marks.step
    if not 0 <= listing.rows[position] < visited:
        return []
    tensors, shapes = (
        scene.graph.nodes[position].outputs,
        listing.inference.shapes.outputs[position],
    )
    mark = "≠ " if position in listing.inference.differing else ""
    labels = []
    for index, offset_px in scene.outputs_of(box):
        if index < len(tensors):
            shape = shapes[index]
            shape = shape and Substitution(listing.values).shape(simplified(shape))
            tensor = tensors[index]
            origin = _brief(shape, tensor.storage_shape if tensor.magic is not None else None)
            labels.append(EdgeLabel(offset_px, mark + origin, _storage(tensor, shape)))
    return labels


def _brief(shape: Shape | None, tile: tuple[int, ...] | None = None) -> str:
    """A shape in short form. A size too long for an edge becomes its bound, such as `≤16`."""
    if shape is None:
        return "?"
    if shape in ((), UNKNOWN_RANK):
        return _("unknown rank") if shape else _("scalar")
    dims = []
    for axis, dim in enumerate(shape):
        text, ceiling = dim_text(dim), ceiling_of(dim)
        if ceiling is None and tile and len(tile) == len(shape) and tile[axis] > 0:
            ceiling = tile[axis]
        if len(text) > _LONGEST_DIM:
            text = f"…{text[-_LONGEST_DIM:]}" if ceiling is None else f"≤{ceiling}"
        dims.append(text)
    text = shape_text(",".join(dims))
    return text if " × " in text or "≤" not in text else text.replace("×", " × ")


def _storage(tensor: Tensor, shape: Shape | None) -> str:
    stored = tensor.storage_shape
    if tensor.magic is not None:
        is_dynamic = min(stored or (-1,)) < 0
        ceilings = shape and tuple(ceiling_of(dim) or dim for dim in shape)
        return (
            ""
            if is_dynamic or stored == ceilings
            else _("tile {shape}").format(shape=_brief(stored))
        )
    if stored is not None and stored != tensor.model_shape:
        return f"{tensor.storage_format or ''} {_brief(stored)}".strip()
    return "" if tensor.storage_format in (None, "ND") else tensor.storage_format or ""


def _weights(scene: Scene, node: Node) -> tuple[str, ...]:
    is_folded = scene.boxes.is_folded
    folded = [
        tensor
        for tensor, feed in zip(node.inputs, node.feeds, strict=False)
        if feed and feed[0] in node.producers and is_folded[feed[0]]
    ]
    return tuple(f"⟨{_brief(tensor.model_shape)}⟩" for tensor in folded[:_MOST_WEIGHTS_NAMED])


def _conversion(node: Node) -> tuple[str, ...]:
    if len(node.inputs) != 1 or not node.outputs:
        return ()
    before, after = node.inputs[0], node.outputs[0]
    pairs = (before.storage_format, after.storage_format), (before.dtype, after.dtype)
    changed = [new for old, new in pairs if old and new and old != new]
    return (f"→ {changed[0]}", *changed[1:]) if changed else ()


def _stand_in_name(node: Node) -> str:
    """Stands in for the name of a PyPTO operation: what it calls, or where its tensors lie."""
    if node.calls:
        return node.calls[0]
    sides = (
        ", ".join(dict.fromkeys(filter(None, map(_place, tensors))))
        for tensors in (node.inputs, node.outputs[:1])
    )
    return " → ".join(dict.fromkeys(filter(None, sides)))


def _place(tensor: Tensor) -> str | None:
    """A tensor's name if it is in device memory, where users name them, and else its memory."""
    return tensor.name or tensor.memory if tensor.memory in (None, "DDR") else tensor.memory


def _badge(listing: Listing, step: int | None, position: int) -> str:
    """The measured time or, where the order matters, the node's place in it."""
    row = int(listing.rows[position])
    if row >= len(listing.steps.visited):
        return _("blocked")
    mean_ns = listing.measured.mean_ns[position] if listing.measured else np.nan
    if step is None and not np.isnan(mean_ns):
        return duration_text(mean_ns)
    is_wanted = step is not None or listing.inference.graph.awaits_inference
    return _("order {number}").format(number=row + 1) if is_wanted and row >= 0 else ""
