"""What the Graph page works out in the background, and what it selects."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.graphs.dims import Substitution
from ascend_viewer.analysis.graphs.inference import Inference
from ascend_viewer.analysis.graphs.measured import Measured
from ascend_viewer.columns.frame import UNKNOWN, known
from ascend_viewer.columns.text import NO_TEXT, Text
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.graph import Dump, Graph, Node, NodeAddress
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.profile import Profile
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.graphs import after_inference, dump_loader
from ascend_viewer.tables.definitions.graph import order_table, shapes_text
from ascend_viewer.tables.table import Column, Kind, Table
from ascend_viewer.ui.state import AppState

_TIME = Column(
    "avgTime", N_("Measured"), Kind.MICROSECONDS, help=N_("The mean duration of its executions.")
)
_COMPILERS = Column(
    "compilerShape",
    N_("Compiler's Shape"),
    help=N_(
        "The shape in the compiler's After dump, shown where it differs from the inferred one."
    ),
)
_LABEL = Column("label", N_("Label"), hidden=True)
"""Lets a search find an id."""


class Opened(NamedTuple):
    dump: Dump
    graph: Graph
    after: tuple[Path, Graph] | None
    notices: list[Notice]
    has_self_edges: bool


@dataclass(frozen=True, eq=False)
class Listing:
    """One graph's order and shapes, with the values that the user gave its symbols."""

    dump: Dump
    inference: Inference
    values: Mapping[str, int]
    table: Table
    rows: np.ndarray
    """Each node's row in the table; -1 for one that is no target."""
    scope: Scope | None
    measured: Measured | None

    def position_of(self, operator_row: int) -> int | None:
        """The node that this operator of the scope's rank is an execution of."""
        if self.measured is None or self.scope is None:
            return None
        names, first_rows = self.scope.rank.operators["name"].codes, self.measured.operator_rows
        ran = np.flatnonzero(known(first_rows))
        return next(iter(ran[names[first_rows[ran]] == names[operator_row]].tolist()), None)

    def until(self, step: int) -> Table:
        """The table without the shapes of the operations after the first `step`."""
        data = self.table.data
        is_later = known(data["order"]) & (data["order"] > step)
        hidden = {
            key: Text(np.where(is_later, NO_TEXT, data[key].codes), data[key].values)
            for key in ("outputShape", "shapeSource")
        }
        return replace(self.table, data=data.assign(**hidden)) if is_later.any() else self.table


@dataclass(frozen=True, eq=False)
class SelectedNode:
    """The subject of a selection made on the Graph page."""

    listing: Listing
    position: int

    @property
    def graph(self) -> Graph:
        return self.listing.inference.graph

    @property
    def node(self) -> Node:
        return self.graph.nodes[self.position]

    @property
    def address(self) -> NodeAddress:
        return NodeAddress(self.listing.dump.path, self.graph.name, self.position)

    @property
    def operator_row(self) -> int | None:
        measured = self.listing.measured
        row = UNKNOWN if measured is None else int(measured.operator_rows[self.position])
        return None if row == UNKNOWN else row


def timed_scope(state: AppState) -> Scope | None:
    """Where times come from: the current rank or, for a graph opened alone, the latest profile."""
    others = (Scope(other, other.ranks[0]) for other in reversed(state.profiles) if other.ranks)
    return state.scope or next(others, None)


def open_graph(profile: Profile, file: Path, name: str | None) -> Opened:
    load = dump_loader(profile)
    dump = load(file)
    graph = (dump.graph_named(name) if name else None) or dump.main_graph
    notices = list(dump.notices)
    has_self_edges = any(position in node.producers for position, node in enumerate(graph.nodes))
    after = after_inference(dump, graph, notices, load)
    return Opened(dump, graph, after, notices, has_self_edges)


def listing_of(
    dump: Dump,
    inference: Inference,
    values: Mapping[str, int],
    scope: Scope | None = None,
    measured: Measured | None = None,
) -> Listing:
    """The command's table, with the columns that only the window has."""
    table, nodes = order_table(inference, values), inference.graph.nodes
    data, positions = table.data, table.data["position"]
    has_names = bool(data["name"].known.any())
    columns = [replace(c, hidden=not has_names) if c.key == "name" else c for c in table.columns]
    data = data.assign(
        shapeSource=data["shapeSource"].map(_),
        label=Text.of(f"{nodes[at].type} {nodes[at].id}" for at in positions.tolist()),
        colourKey=data["type"],
    )
    if inference.differing:
        substitution = Substitution(values)
        theirs = {at: shapes_text(s, substitution) for at, s in inference.differing.items()}
        data = data.assign(compilerShape=Text.of(map(theirs.get, positions.tolist())))
        columns.append(_COMPILERS)
    if measured is not None and known(measured.mean_ns).any():
        data = data.assign(avgTime=measured.mean_ns[positions])
        columns.append(_TIME)
    rows = np.full(len(nodes), -1)
    rows[positions] = np.arange(len(positions))
    shown = replace(table, columns=[*columns, _LABEL], data=data, notices=())
    return Listing(dump, inference, values, shown, rows, scope, measured)
