"""Which ranks the user wants to see together, and how each is loaded."""

from collections.abc import Sequence

from PySide6.QtCore import QObject, Signal

from ascend_viewer.model.profile import Rank
from ascend_viewer.ui.state import AppState

MOST_RANKS = 16
"""The most ranks that one command adds to the timeline."""


class RankChoice(QObject):
    ranks_changed = Signal()
    loading_changed = Signal()
    """`aligns` or `merges_streams` has changed."""

    def __init__(self, state: AppState, parent: QObject) -> None:
        super().__init__(parent)
        self._state = state
        self._together: tuple[Rank, ...] = ()
        self.aligns = True
        self.merges_streams: bool | None = None
        """None merges them where there are very many."""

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
        self.loading_changed.emit()

    def set_merging(self, merges: bool | None) -> None:
        if merges != self.merges_streams:
            self.merges_streams = merges
            self.loading_changed.emit()

    def restore(
        self, ranks: Sequence[Rank] = (), aligns: bool = True, merges: bool | None = None
    ) -> None:
        """Sets all the choices, without a signal."""
        self._together, self.aligns, self.merges_streams = tuple(ranks), aligns, merges
