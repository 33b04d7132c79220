"""Order and shapes together: what the Graph page and the `graph` command show."""

from dataclasses import dataclass, field
from pathlib import Path

from ascend_viewer.analysis.graphs.dims import Shape
from ascend_viewer.analysis.graphs.order import Order, OrderOptions, infer_order, some_of
from ascend_viewer.analysis.graphs.shapes import Shapes, differences, infer_shapes
from ascend_viewer.model.graph import Graph
from ascend_viewer.model.notice import Notice


@dataclass(frozen=True, eq=False)
class Inference:
    graph: Graph
    order: Order
    shapes: Shapes
    notices: list[Notice]
    compared_with: Path | None = None
    differing: dict[int, tuple[Shape | None, ...]] = field(default_factory=dict)
    """The compiler's output shapes, by position, where ours differ."""


def infer(
    graph: Graph, options: OrderOptions | None = None, after: tuple[Path, Graph] | None = None
) -> Inference:
    """Infers the order and the shapes, and checks the shapes against `after` if it is given.

    `after` is the compiler's dump of the same function once it had inferred the shapes.
    """
    order = infer_order(graph, options)
    shapes = infer_shapes(graph, order.visited)
    notices = order.notices + shapes.notices
    # The compiler inferred everything, so a part is not comparable with its result.
    if after is None or len(order.visited) < len(graph.nodes):
        return Inference(graph, order, shapes, notices)
    file, result = after
    differing = differences(graph, shapes, result)
    if differing:
        ids = some_of(graph.nodes[position].id for position in differing)
        notices.append(Notice.of("graph-differs", file=file.name, count=len(differing), ids=ids))
    return Inference(graph, order, shapes, notices, file, differing)
