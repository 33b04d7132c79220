"""What is being looked at."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from ascend_viewer.model.profile import Profile, Rank


@dataclass(frozen=True)
class Scope:
    """Every table takes one, so a step or a range changes tables, findings and exports alike."""

    profile: Profile
    rank: Rank
    step: int | None = None
    model: int | str | None = None
    """A graph-mode model's id or, where the source has only names, its name."""
    range_ns: tuple[int, int] | None = None
    """After the rank's origin. A row is in the range if it starts there; the end is excluded."""
    only_ranks: tuple[Rank, ...] | None = None
    """Narrows the tables that go across ranks."""
    baseline: Scope | None = None
    chip: str | None = None
    """The name of a chip to assume instead of the capture's."""
    chip_overrides: dict[str, Any] = field(default_factory=dict, hash=False)
    """Single figures of the chip that the user typed."""
    cluster: str | None = None
    """The address of a Dask scheduler for work across ranks."""

    @property
    def ranks(self) -> tuple[Rank, ...]:
        return self.only_ranks or tuple(self.profile.ranks)
