"""The tabs on what storage formats cost: padding, and conversions that undo each other."""

from ascend_viewer.i18n import N_
from ascend_viewer.model.graph import Graph
from ascend_viewer.tables.definitions.graphs.storage import padding_table, round_trip_table
from ascend_viewer.tables.table import Table
from ascend_viewer.ui.pages.graph.listing import Opened
from ascend_viewer.ui.pages.graph.panel import Panel, PanelOwner
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import column
from ascend_viewer.ui.widgets.data_table import DataTable


class _TablePanel(Panel):
    """A table of nodes, worked out when its tab is first seen."""

    table_name = ""

    def __init__(self, state: AppState, owner: PanelOwner) -> None:
        super().__init__(state, owner)
        self.table = DataTable(state, self.table_name, filters=False)
        self.setLayout(column(self.table))
        self._building = state.channel(self, outlives_scope=True)
        self._graph: Graph | None = None
        self.table.row_selected.connect(self._select)

    @staticmethod
    def build(graph: Graph) -> tuple[Table, str]:
        """The table, and the sentence above it."""
        raise NotImplementedError

    def show_graph(self, opened: Opened | None) -> None:
        self._graph = opened.graph if opened else None
        self._building.drop()
        self.table.show_message("")
        self.table.set_title("")
        if self.is_in_front:
            self._fill()

    def front_changed(self) -> None:
        if self.is_in_front and self.table.table is None:
            self._fill()

    def _fill(self) -> None:
        if graph := self._graph:
            self._building.run(lambda: self.build(graph), self._show)

    def _show(self, built: tuple[Table, str]) -> None:
        self.table.set_table(built[0])
        self.table.set_title(built[1])

    def _select(self, row: int) -> None:
        if view := self.table.view:
            self.owner.select_node(int(view.table.data["position"][row]))


class PaddingPanel(_TablePanel):
    title = N_("Padding")
    table_name = "graph-padding"
    build = staticmethod(padding_table)


class RoundTripPanel(_TablePanel):
    title = N_("Undone Conversions")
    table_name = "graph-undone-conversions"

    @staticmethod
    def build(graph: Graph) -> tuple[Table, str]:
        return round_trip_table(graph), ""
