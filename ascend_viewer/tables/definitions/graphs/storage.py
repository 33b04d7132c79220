"""What a graph's storage formats cost: padding, and conversions that undo each other."""

import numpy as np

from ascend_viewer.analysis.graphs.conversions import RoundTrip, round_trips, state_of
from ascend_viewer.analysis.graphs.padding import padding_of
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_, _, ngettext
from ascend_viewer.model.graph import Graph
from ascend_viewer.tables.cells import bytes_text
from ascend_viewer.tables.definitions.graphs.order import (
    STORAGE_COLUMNS,
    storage_cells,
    stored_text,
)
from ascend_viewer.tables.table import Column, Kind, Table

_PADDING_COLUMNS = (
    Column("node", N_("Node"), is_name=True),
    Column("type", N_("Type")),
    Column(
        "padding",
        N_("Padding"),
        Kind.BYTES,
        adds_up=True,
        help=N_("The bytes that its outputs take in storage, less those of their origin shapes."),
    ),
    Column("stored", N_("Stored"), Kind.BYTES, adds_up=True),
    Column("paddingShare", N_("Share of Stored"), Kind.PERCENT),
    Column("originShape", N_("Origin Shape"), is_shape=True),
    *STORAGE_COLUMNS,
)
_ROUND_TRIP_COLUMNS = (
    Column("first", N_("First"), is_name=True),
    Column("second", N_("Undone By")),
    Column("aspect", N_("Converts"), is_coded=True),
    Column("change", N_("There and Back")),
    Column(
        "around",
        N_("Around"),
        help=N_(
            "The operation between the two, which may need what the first one makes. Without one, "
            "nothing computes between them, though casts can still round."
        ),
    ),
    Column(
        "written",
        N_("Written"),
        Kind.BYTES,
        help=N_("The bytes that the two conversions write."),
    ),
)


def padding_table(graph: Graph) -> tuple[Table, str]:
    """The nodes whose outputs are padded, and a sentence on the whole graph."""
    stored, padding, unsized = padding_of(graph)
    positions = np.flatnonzero(padding > 0)
    nodes = [graph.nodes[position] for position in positions.tolist()]
    data = Frame(
        node=Text.of(node.label for node in nodes),
        type=Text.of(node.type for node in nodes),
        padding=padding[positions],
        stored=stored[positions],
        paddingShare=100 * padding[positions] / stored[positions],
        originShape=Text.of(stored_text(t.origin_shape for t in node.outputs) for node in nodes),
        position=positions,
    ).assign(**storage_cells(nodes))
    total, wasted = float(np.nansum(stored)), float(np.nansum(padding))
    if not total:
        summary = _("Padding is unknown: no output has a static origin shape, storage and type.")
    else:
        summary = _(
            "Padding takes {padding} of the {stored} that all outputs add up to ({share:.1%})."
        ).format(padding=bytes_text(wasted), stored=bytes_text(total), share=wasted / total)
    if total and unsized:
        summary += " " + ngettext(
            "{count:,} output cannot be sized and is left out.",
            "{count:,} outputs cannot be sized and are left out.",
            unsized,
        ).format(count=unsized)
    why_empty = _("No output of known size is padded.")
    return Table(_PADDING_COLUMNS, data, None, "padding", True, why_empty=why_empty), summary


def round_trip_table(graph: Graph) -> Table:
    trips, nodes, stored = round_trips(graph), graph.nodes, padding_of(graph).stored

    def change(trip: RoundTrip) -> str:
        first, second = nodes[trip.first], nodes[trip.second]
        tensors = first.inputs[0], first.outputs[0], second.outputs[0]
        return " → ".join(state_of(tensor, trip.aspect) or "?" for tensor in tensors)

    data = Frame(
        first=Text.of(nodes[trip.first].label for trip in trips),
        second=Text.of(nodes[trip.second].label for trip in trips),
        aspect=Text.of(trip.aspect.value for trip in trips),
        change=Text.of(map(change, trips)),
        around=Text.of(None if t.around is None else nodes[t.around].label for t in trips),
        written=np.array([stored[trip.first] + stored[trip.second] for trip in trips], float),
        position=np.array([trip.second for trip in trips], np.int64),
    )
    why_empty = _("No TransData, Cast or Transpose is undone by a later one.")
    return Table(_ROUND_TRIP_COLUMNS, data, None, "written", True, why_empty=why_empty)
