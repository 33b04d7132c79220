"""The links between ranks, as a matrix and as a table."""

from PySide6.QtWidgets import QWidget

from ascend_viewer.analysis.communication.links import SLOW_PERCENT
from ascend_viewer.i18n import _
from ascend_viewer.tables.table import Table
from ascend_viewer.ui.pages.ranks.matrix import LinkGrid, LinkMatrix
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import Card, column, label, splitter
from ascend_viewer.ui.widgets.data_table import DataTable


class LinksTab(QWidget):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.matrix = LinkMatrix()
        self.table = DataTable(state, "links")
        key = _(
            "Between two ranks, stronger blue is faster, and red is under {percent} % of the "
            "median for large transfers. The grey diagonal holds copies within a rank."
        )
        self._card = Card(_("Bandwidth (GB/s)"))
        self._card.body.addWidget(self.matrix, 1)
        self._card.body.addWidget(label(key.format(percent=SLOW_PERCENT), "muted", wrap=True))
        self.setLayout(column(splitter(state.settings, "links", (self._card, 2), (self.table, 3))))
        self.matrix.clicked.connect(self.matrix.mark)
        self.matrix.clicked.connect(self.table.select_row)
        self.table.row_selected.connect(self.matrix.mark)

    def show_links(self, table: Table, grid: LinkGrid | None) -> None:
        self.table.set_table(table)
        self.matrix.set_grid(grid)
        self._card.setVisible(grid is not None)
