"""The tabs that describe the selected kernel. To add one, list its module in `MODULES`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from ascend_viewer.model.scope import Scope
from ascend_viewer.model.typed_work import TypedWork
from ascend_viewer.tables.definitions.kernels.bounds import KernelBounds
from ascend_viewer.tables.definitions.kernels.efficiency import Roofline
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import column

MODULES = ("summary", "traffic", "roofline", "chip")
"""Modules of this package. Each has `TABS`, which are shown in this order."""


@dataclass(frozen=True, eq=False)
class Kernel:
    scope: Scope
    table: KernelBounds
    roofline: Roofline
    row: int
    """The kernel's row in the data of both tables."""
    cells: dict[str, Any]
    """That row of `table`."""
    judged: dict[str, Any]
    """Its row of `judged_kernels`."""
    operators: np.ndarray
    """Its executions in scope, as rows of the rank's operators."""
    counters: dict[str, float]
    """Their `counter_means`."""
    typed: TypedWork | None


class DetailTab(QWidget):
    """The base of the tabs. Build widgets into `body`; it is left out if `describe` gives None."""

    title = ""
    """Marked with `N_`."""
    kernel_picked = Signal(int)
    """Selects another row of `Kernel.table`."""
    kernel_opened = Signal(int)
    """Shows that row's executions."""
    work_typed = Signal(object)
    """A `TypedWork` for the selected kernel, or None to forget it."""

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.state = state
        self.body = column()
        self.setLayout(self.body)

    def describe(self, kernel: Kernel) -> Any:
        """Gather what to show, in a background thread."""
        raise NotImplementedError

    def present(self, description: Any) -> None:
        raise NotImplementedError

    def release(self) -> None:
        """Let go of the rank's data: its profile may be closed."""
