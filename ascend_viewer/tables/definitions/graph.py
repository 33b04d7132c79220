"""A graph's operations in infer-shape order."""

from collections.abc import Mapping, Sequence

import numpy as np

from ascend_viewer.analysis.graphs.dims import UNREADABLE, Shape, Substitution, shape_text
from ascend_viewer.analysis.graphs.inference import Inference
from ascend_viewer.columns.frame import UNKNOWN, Frame
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_, _
from ascend_viewer.tables.table import Column, Kind, Table

COLUMNS = (
    Column("order", N_("Order"), Kind.ID, help=N_("Empty for a blocked operation.")),
    Column("id", N_("ID"), Kind.ID, help=N_("PyPTO's opmagic; for GE, the position in the file.")),
    Column("type", N_("Type")),
    Column("name", N_("Name")),
    Column("outputShape", N_("Output Shape")),
    Column(
        "shapeSource",
        N_("Shape Source"),
        help=N_(
            "Whether the shape was computed by the compiler's rule, recorded in the dump or, "
            "failing both, assumed to be the static shape."
        ),
    ),
)


def order_table(inference: Inference, values: Mapping[str, int]) -> Table:
    """Blocked operations come last. The data's `position` is each row's index in the graph."""
    order, shapes = inference.order, inference.shapes
    positions = order.visited + order.blocked
    nodes = [inference.graph.nodes[position] for position in positions]
    substitution = Substitution(values)
    texts = {outputs: shapes_text(outputs, substitution) for outputs in set(shapes.outputs)}
    numbers = np.arange(1, len(positions) + 1)
    numbers[len(order.visited) :] = UNKNOWN
    data = Frame(
        order=numbers,
        id=np.array([node.id for node in nodes], np.int64),
        type=Text.of(node.type for node in nodes),
        name=Text.of(node.name or None for node in nodes),
        outputShape=Text.of(texts[shapes.outputs[position]] for position in positions),
        shapeSource=Text.of(shapes.sources[position].value for position in positions),
        position=np.array(positions, np.int64),
    )
    why_empty = (
        _("None of the targets is in this graph, so nothing is visited.")
        if inference.graph.nodes
        else _("This graph has no operations.")
    )
    return Table(COLUMNS, data, notices=inference.notices, why_empty=why_empty)


def shapes_text(shapes: Sequence[Shape | None], substitution: Substitution) -> str:
    """As profiles write them: tensors joined by `;` and dimensions by `,`."""
    return ";".join(
        UNREADABLE if shape is None else shape_text(substitution.shape(shape)) for shape in shapes
    )
