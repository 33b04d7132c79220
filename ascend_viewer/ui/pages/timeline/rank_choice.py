"""Which ranks the user wants to see together, and whether their clocks are aligned."""

from collections.abc import Sequence

from PySide6.QtCore import QObject, Signal

from ascend_viewer.model.profile import Rank
from ascend_viewer.ui.state import AppState


class RankChoice(QObject):
    ranks_changed = Signal()
    aligning_changed = Signal()

    def __init__(self, state: AppState, parent: QObject) -> None:
        super().__init__(parent)
        self._state = state
        self._together: tuple[Rank, ...] = ()
        self.aligns = True

    @property
    def ranks(self) -> tuple[Rank, ...]:
        """The chosen ones and the scope's own, in the profile's order."""
        scope = self._state.scope
        ranks = scope.profile.ranks if scope else []
        return tuple(r for r in ranks if scope and (r is scope.rank or r in self._together))

    def choose(self, ranks: Sequence[Rank]) -> None:
        self._together = tuple(ranks) if len(ranks) > 1 else ()
        self.ranks_changed.emit()

    def set_aligning(self, aligns: bool) -> None:
        self.aligns = aligns
        self.aligning_changed.emit()

    def forget(self) -> None:
        self._together = ()
