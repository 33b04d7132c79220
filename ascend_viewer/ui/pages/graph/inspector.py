"""What the inspector says of a graph's node, and the way to it from an operator."""

from functools import partial

from ascend_viewer.analysis.graphs.dims import Substitution
from ascend_viewer.analysis.graphs.order import cycle_text
from ascend_viewer.analysis.graphs.simplify import simplified
from ascend_viewer.columns.frame import cell
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.graph import NodeAddress
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.graphs import find_node
from ascend_viewer.tables.cells import duration_text
from ascend_viewer.ui.inspector.section import Section
from ascend_viewer.ui.pages.graph.attributes import CompilerAttributes, NodeAttributes
from ascend_viewer.ui.pages.graph.explanations import rule_sentence, waiting_sentence
from ascend_viewer.ui.pages.graph.listing import SelectedNode
from ascend_viewer.ui.pages.graph.tensor_section import NodeTensors
from ascend_viewer.ui.pages.graph.tensors import (
    shape_words,
)
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.basics import button, clear, column, row, text_block
from ascend_viewer.ui.widgets.facts import FactList

_MOST_CALLEES_LISTED = 8


class NodeFacts(Section):
    title = N_("Graph node")

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.facts, self.remark = FactList(), text_block(role="warning")
        self.links = column(spacing=0)
        self.body.addWidget(self.facts)
        self.explanation = text_block(role="muted")
        self.body.addWidget(self.explanation)
        self.body.addWidget(self.remark)
        self.body.addLayout(self.links)

    def describe(self, scope: Scope | None, selection: Selection) -> tuple | None:
        chosen = selection.subject
        return (
            (chosen, _facts(chosen), _remark(chosen)) if isinstance(chosen, SelectedNode) else None
        )

    def present(self, description: tuple) -> None:
        chosen, facts, remark = description
        self.facts.set_facts(facts)
        self.explanation.setText(_explanation(chosen))
        self.explanation.setVisible(bool(self.explanation.text()))
        self.remark.setText(remark)
        self.remark.setVisible(bool(remark))
        clear(self.links)
        for title, page, selection in _jumps(chosen, self.state):
            link = button(title, partial(self.state.reveal, page, selection), "link")
            self.links.addLayout(row(link, None))


class NodeOfOperator(Section):
    """A link from an operator to the node of the same name in an open dump."""

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self._address: NodeAddress | None = None
        self.link = button(_("Show in graph"), self._jump, "link")
        self.body.addLayout(row(self.link, None))

    def describe(self, scope: Scope | None, selection: Selection) -> NodeAddress | None:
        if selection.rank is None or selection.operator is None:
            return None
        if isinstance(selection.subject, SelectedNode):
            return None if self.state.page == "graph" else selection.subject.address
        name = selection.rank.operators["name"][selection.operator]
        return find_node(self.state.graph_profiles, name) if name else None

    def present(self, description: NodeAddress) -> None:
        self._address = description

    def _jump(self) -> None:
        self.state.reveal("graph", Selection(None, subject=self._address))


def _facts(chosen: SelectedNode) -> list[tuple[str, object]]:
    listing, node, position = chosen.listing, chosen.node, chosen.position
    row_index, count = int(listing.rows[position]), len(listing.inference.order.visited)
    order = _("{step:,} of {count:,}").format(step=row_index + 1, count=count)
    if not 0 <= row_index < count:
        order = _("not a target") if row_index < 0 else _("blocked")
    mean_ns = cell(listing.measured.mean_ns, position) if listing.measured else None
    return [
        (_("Name"), node.name or None),
        (_("ID"), node.id),
        (_("Order"), order),
        (_("Shape"), _(listing.inference.shapes.sources[position])),
        (_("Measured"), None if mean_ns is None else duration_text(mean_ns)),
        (_("Scope"), node.scope or None),
        (_("Location"), node.location or None),
    ]


def _explanation(chosen: SelectedNode) -> str:
    listing, position = chosen.listing, chosen.position
    if chosen.step is not None and (waiting := waiting_sentence(listing, position, chosen.step)):
        return waiting
    is_visited = 0 <= listing.rows[position] < len(listing.steps.visited)
    return rule_sentence(listing.inference, position) if is_visited else ""


def _remark(chosen: SelectedNode) -> str:
    inference = chosen.listing.inference
    if theirs := inference.differing.get(chosen.position):
        values = Substitution(chosen.listing.values)
        shapes = "; ".join(
            shape_words(shape and values.shape(simplified(shape))) for shape in theirs
        )
        return _("Differs from the compiler, which has {shapes}.").format(shapes=shapes)
    if chosen.position not in inference.order.blocked:
        return ""
    own = next((cycle for cycle in inference.order.cycles if chosen.position in cycle), None)
    if own is None:
        return _("It waits for an operation that is on a cycle.")
    return _("It is on the cycle {cycle}.").format(cycle=cycle_text(chosen.graph, own))


def _jumps(chosen: SelectedNode, state: AppState) -> list[tuple[str, str, Selection]]:
    """The links from a node: for each a title, a page and what to select there."""
    listing, jumps = chosen.listing, []
    # For the current rank, the operator's own section has these links.
    if listing.scope and listing.scope != state.scope and chosen.operator_row is not None:
        operator = Selection(listing.scope.rank, chosen.operator_row)
        jumps.append((_("Show the operator"), "operators", operator))
    callees = [name for name in chosen.node.calls if listing.dump.graph_named(name)]
    for number, name in enumerate(callees[:_MOST_CALLEES_LISTED], 1):
        title = _("Open what it calls") if len(callees) == 1 else _("Open subgraph {number}")
        first_node = Selection(None, subject=NodeAddress(listing.dump.path, name, 0))
        jumps.append((title.format(number=number), "graph", first_node))
    return jumps


SECTIONS: tuple[type[Section], ...] = (
    NodeOfOperator,
    NodeFacts,
    NodeAttributes,
    NodeTensors,
    CompilerAttributes,
)
