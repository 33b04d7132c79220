"""What the Graph page works out in the background, and what it selects."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.graphs.inference import Inference
from ascend_viewer.analysis.graphs.measured import Measured
from ascend_viewer.analysis.graphs.stepping import Steps, steps_of
from ascend_viewer.columns.frame import UNKNOWN, known
from ascend_viewer.columns.text import NO_TEXT, Text
from ascend_viewer.model.graph import Dump, Graph, Node, NodeAddress
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.profile import Profile
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.graphs import after_inference, dump_loader
from ascend_viewer.tables.definitions.graphs.order import window_table
from ascend_viewer.tables.table import Table
from ascend_viewer.ui.state import AppState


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
    steps: Steps
    scope: Scope | None
    measured: Measured | None

    @property
    def rows(self) -> np.ndarray:
        """Each node's row in the table; -1 for one that is no target."""
        return self.steps.rows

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
            for key in ("outputShape", "fullShape", "shapeSource")
        }
        return replace(self.table, data=data.assign(**hidden)) if is_later.any() else self.table


@dataclass(frozen=True, eq=False)
class SelectedNode:
    """The subject of a selection made on the Graph page."""

    listing: Listing
    position: int
    step: int | None = None
    """How many operations have been visited, while the user steps through the order."""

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


def profile_with(state: AppState, file: Path) -> Profile:
    """The profile that holds this dump. A file from elsewhere goes with the shown graphs."""
    profiles = (*state.graph_profiles, *state.profiles)
    return next((one for one in profiles if file in one.graph_files), profiles[0])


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
    table = window_table(inference, values, measured.mean_ns if measured else None)
    steps = steps_of(inference.graph, inference.order)
    return Listing(dump, inference, values, table, steps, scope, measured)
