"""The Node History tab: what each pass did to the selected node."""

from functools import partial

from ascend_viewer.analysis.passes.history import Event
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.graph import NodeAddress
from ascend_viewer.model.profile import Profile
from ascend_viewer.store.passes import has_passes, history_of
from ascend_viewer.tables.definitions.graphs.passes import events_table, layout_sentence
from ascend_viewer.ui.pages.graph.listing import Opened, profile_with
from ascend_viewer.ui.pages.graph.panel import Panel, PanelOwner
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import column
from ascend_viewer.ui.widgets.data_table import DataTable


class HistoryPanel(Panel):
    title = N_("Node History")

    def __init__(self, state: AppState, owner: PanelOwner) -> None:
        super().__init__(state, owner)
        self._opened: Opened | None = None
        self._node: NodeAddress | None = None
        self._events: list[Event] = []
        self._following = state.channel(self, outlives_scope=True)
        self.table = DataTable(state, "graph-node-history", filters=False)
        self.setLayout(column(self.table))
        self.table.row_clicked.connect(self._open)
        self.table.row_activated.connect(self._open)

    def applies(self, opened: Opened) -> bool:
        return has_passes(self.state.graph_files)

    def show_graph(self, opened: Opened | None) -> None:
        self._opened = opened
        self.show_node(None)

    def show_node(self, position: int | None) -> None:
        opened, self._node = self._opened, None
        if opened and position is not None and position < len(opened.graph.nodes):
            self._node = NodeAddress(opened.dump.path, opened.graph.name, position)
        self._follow()

    def front_changed(self) -> None:
        self._follow()

    def _follow(self) -> None:
        self._following.drop()
        self._events = []
        self.table.set_title("")
        if (node := self._node) is None:
            self.table.show_message(_("Select a node to follow it through the passes."))
        elif self.is_in_front:
            self.table.show_message(_("Comparing the passes…"))
            profile = profile_with(self.state, node.file)
            self._following.run(partial(_events, profile, node), self._show)

    def _show(self, events: list[Event] | None) -> None:
        if events is None:
            self.table.show_message(_("This dump is not one of a pass, so it has no history."))
            return
        self._events = events
        self.table.set_title(layout_sentence(events))
        self.table.set_table(events_table(events))
        addresses = [event.address for event in events]
        self.table.select_row(addresses.index(self._node) if self._node in addresses else None)

    def _open(self, data_row: int) -> None:
        if data_row < len(self._events) and (node := self._events[data_row].address):
            self.owner.open_dump(*node)


def _events(profile: Profile, node: NodeAddress) -> list[Event] | None:
    return history_of(profile).follow(node)


PANEL = HistoryPanel
