"""The numbered list of operations. Its search box stands above the drawing."""

from typing import Any

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit

from ascend_viewer.ui.pages.graph.listing import Listing
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.data_table import DataTable


class OrderList(DataTable):
    """The table of operations. Its own signals and methods name nodes by their position."""

    node_chosen = Signal(int)
    matches_changed = Signal(object)
    """The nodes that the search finds, or None without a search."""

    def __init__(self, state: AppState, search: QLineEdit) -> None:
        super().__init__(state, "infer-shape-order", filters=False)
        self.search = search
        self.search.textChanged.connect(lambda text: self.change_query(search=text.strip()))
        self.search.returnPressed.connect(self._choose_next)
        self.row_selected.connect(self._report_choice)
        self.view_changed.connect(self._report_matches)

    @property
    def selected_ids(self) -> list[int]:
        return self._cells("id", self.selected_rows) if self.view else []

    def select_node(self, listing: Listing | None, position: int | None) -> None:
        row = -1 if listing is None or position is None else int(listing.rows[position])
        self.select_row(None if row < 0 else row)

    def _cells(self, key: str, rows: int | np.ndarray) -> Any:
        """Values from the table on the screen, even if a newer one is on its way."""
        assert self.view is not None
        return self.view.table.data[key][rows].tolist()

    def _report_choice(self, row: int) -> None:
        self.node_chosen.emit(self._cells("position", row))

    def _report_matches(self) -> None:
        view, wanted = self.view, self.query.search
        if wanted != self.search.text().strip():
            self.search.setText(wanted)
        self.matches_changed.emit(view.values("position") if view and wanted else None)

    def _choose_next(self) -> None:
        if self.view:
            self.grid.select_position((self.grid.currentIndex().row() + 1) % len(self.view))
