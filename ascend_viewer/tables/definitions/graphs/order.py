"""A graph's operations in infer-shape order."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter

import numpy as np

from ascend_viewer.analysis.graphs.dims import UNREADABLE, Shape, Substitution, shape_text
from ascend_viewer.analysis.graphs.families import family_of
from ascend_viewer.analysis.graphs.inference import Inference
from ascend_viewer.analysis.graphs.simplify import simplified
from ascend_viewer.columns.frame import UNKNOWN, Frame, known
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.graph import Node, StaticShape
from ascend_viewer.tables.colour_keys import family_key
from ascend_viewer.tables.table import Column, Kind, Table

STORAGE_COLUMNS = (
    Column("originFormat", N_("Origin Format"), help=N_("The layout that the model asks for.")),
    Column(
        "storageShape",
        N_("Storage Shape"),
        is_shape=True,
        help=N_("The outputs as they lie in device memory; for PyPTO, the allocated tiles."),
    ),
    Column("storageFormat", N_("Storage Format")),
)
COLUMNS = (
    Column("order", N_("Order"), Kind.ID, help=N_("Empty for a blocked operation.")),
    Column("id", N_("ID"), Kind.ID, help=N_("PyPTO's opmagic; for GE, the position in the file.")),
    Column("type", N_("Type")),
    Column("name", N_("Name")),
    Column("outputShape", N_("Output Shape"), is_shape=True),
    Column(
        "shapeSource",
        N_("Shape Source"),
        help=N_(
            "Whether the shape was computed by the compiler's rule, recorded in the dump or, "
            "failing both, assumed to be the static shape."
        ),
        is_coded=True,
    ),
    *STORAGE_COLUMNS,
)
_FULL_SHAPE = Column(
    "fullShape",
    N_("Full Shape"),
    is_shape=True,
    hidden=True,
    help=N_("The output shape as the rules wrote it, before it was simplified."),
)
_COMPILERS = Column(
    "compilerShape",
    N_("Compiler's Shape"),
    is_shape=True,
    help=N_(
        "The shape in the compiler's After dump, shown where it differs from the inferred one."
    ),
)
_TIME = Column(
    "avgTime", N_("Measured"), Kind.MICROSECONDS, help=N_("The mean duration of its executions.")
)
_LABEL = Column("label", N_("Label"), hidden=True)
"""A hidden column that lets a search find an id."""


def order_table(inference: Inference, values: Mapping[str, int]) -> Table:
    """Lists the operations in order, the blocked ones last. `position` is each one's index."""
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
    ).assign(**storage_cells(nodes))
    why_empty = (
        _("None of the targets is in this graph, so nothing is visited.")
        if inference.graph.nodes
        else _("This graph has no operations.")
    )
    return Table(COLUMNS, data, notices=inference.notices, why_empty=why_empty)


def window_table(
    inference: Inference, values: Mapping[str, int], mean_ns: np.ndarray | None = None
) -> Table:
    """`order_table` for the Graph page: with simplified shapes, colours and measured times."""
    table, graph = order_table(inference, values), inference.graph
    positions, substitution = table.data["position"].tolist(), Substitution(values)
    nodes, outputs = [graph.nodes[position] for position in positions], inference.shapes.outputs
    texts = {shapes: shapes_text(_simple(shapes), substitution) for shapes in set(outputs)}
    data = table.data.assign(
        outputShape=Text.of(texts[outputs[position]] for position in positions),
        fullShape=table.data["outputShape"],
        label=Text.of(f"{node.type} #{node.id}" for node in nodes),
        colourKey=Text.of(map(family_of, nodes)).map(family_key),
    )
    unused = {key for key in ("name", "originFormat") if not data[key].known.any()}
    if graph.compiler == "GE":
        unused.add("shapeSource")
    columns = [replace(column, hidden=column.key in unused) for column in COLUMNS]
    if inference.differing:
        theirs = {
            at: shapes_text(_simple(s), substitution) for at, s in inference.differing.items()
        }
        data = data.assign(compilerShape=Text.of(map(theirs.get, positions)))
        columns.append(_COMPILERS)
    if mean_ns is not None and known(mean_ns).any():
        data = data.assign(avgTime=mean_ns[positions])
        columns.append(_TIME)
    return replace(table, columns=[*columns, _FULL_SHAPE, _LABEL], data=data, notices=())


def storage_cells(nodes: Sequence[Node]) -> dict[str, Text]:
    """The values of `STORAGE_COLUMNS`."""
    layout_of = attrgetter("origin_format", "storage_shape", "storage_format")
    numbers: dict[tuple, int] = {}
    codes = [numbers.setdefault(tuple(map(layout_of, n.outputs)), len(numbers)) for n in nodes]
    rows = np.array(codes, np.int64)

    def column(part: int, write: Callable[[list], str | None]) -> Text:
        return Text.of(write([tensor[part] for tensor in outputs]) for outputs in numbers)[rows]

    def names(formats: list[str | None]) -> str | None:
        return ";".join(name or UNREADABLE for name in formats) if any(formats) else None

    return {
        "originFormat": column(0, names),
        "storageShape": column(1, stored_text),
        "storageFormat": column(2, names),
    }


def stored_text(shapes: Iterable[StaticShape | None]) -> str:
    return shapes_text(list(shapes), Substitution({}))


def _simple(shapes: Sequence[Shape | None]) -> list[Shape | None]:
    return [shape and simplified(shape) for shape in shapes]


def shapes_text(shapes: Sequence[Shape | None], substitution: Substitution) -> str:
    """As profiles write them: tensors joined by `;` and dimensions by `,`."""
    return ";".join(
        UNREADABLE if shape is None else shape_text(substitution.shape(shape)) for shape in shapes
    )
