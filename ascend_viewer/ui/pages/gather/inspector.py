"""The inspector's estimate for a selected Gather, whether an operator or a graph's node."""

from ascend_viewer.analysis.gather.call import Gather
from ascend_viewer.analysis.gather.sites import GATHER_TYPES, gather_of_node, gather_of_operator
from ascend_viewer.analysis.gather.wording import Explanation, explain
from ascend_viewer.analysis.kernels.chips import Chip, chip_of
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.definitions.gather import compiled_for
from ascend_viewer.ui.inspector.section import Section
from ascend_viewer.ui.pages.gather.result import Answer, Workings
from ascend_viewer.ui.pages.graph.listing import SelectedNode
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.basics import button, row

_DESCRIBING = ("type", "input_shapes", "input_types", "output_shapes")


def selected_gather(scope: Scope | None, selection: Selection) -> tuple[Gather, Chip] | None:
    """The selected Gather and its chip: of a node, an operator, or a group of equal ones."""
    if isinstance(chosen := selection.subject, SelectedNode):
        if chosen.node.type not in GATHER_TYPES:
            return None
        listing = chosen.listing
        dump, shapes = listing.dump, listing.inference.shapes
        chip = chip_of(scope) if scope else compiled_for(dump.chip)
        return gather_of_node(dump, chosen.graph, chosen.position, shapes, listing.values), chip
    rows = selection.operator_rows
    if scope is None or selection.rank is None or rows is None or not len(rows):
        return None
    operators = selection.rank.operators.select(*_DESCRIBING)
    if operators["type"][int(rows[0])] not in GATHER_TYPES:
        return None
    executions = operators.take(rows)
    if group_rows(*executions.columns.values()).size > 1:
        return None
    return gather_of_operator(*executions.row(0).values()), chip_of(scope)


class GatherBuffer(Section):
    title = N_("Gather buffer")
    leads = True

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.answer, self.workings = Answer("heading"), Workings()
        self.link = button(
            _("Open in the calculator"), lambda: state.reveal("gather", state.selection), "link"
        )
        self.body.addWidget(self.answer)
        self.body.addWidget(self.workings)
        self.body.addLayout(row(self.link, None))

    def describe(self, scope: Scope | None, selection: Selection) -> Explanation | None:
        found = selected_gather(scope, selection)
        return explain(*found) if found else None

    def present(self, description: Explanation) -> None:
        self.answer.set_explanation(description)
        self.workings.set_explanation(description)


SECTIONS: tuple[type[Section], ...] = (GatherBuffer,)
