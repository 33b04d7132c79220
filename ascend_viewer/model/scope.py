"""What is being looked at."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

from ascend_viewer.model.profile import Profile, Rank
from ascend_viewer.model.typed_work import TypedWorks

StepChoice = int | tuple[int, int] | str
"""A step's number, the first and last number of a span, `STEADY`, or one of `STEP_KINDS`."""
STEADY = "steady"
STEP_KINDS = ("train", "decode", "prefill", "mixed", "forward")

TIME_FILTERS = ("step", "range_ns")
"""The fields of a scope that choose a span of time."""
PART_FILTERS = ("phase", "layer", "block")
"""The fields that choose a part of the model: its operators, and the time that they hold."""
ROW_FILTERS = ("model", *PART_FILTERS)
"""The fields that choose operators by what they are. `analysis.scoping` applies both kinds."""


@dataclass(frozen=True)
class Scope:
    """A rank and the filters on it. Every table, finding and export is built from one."""

    profile: Profile
    rank: Rank
    step: StepChoice | None = None
    """The chosen steps. They need not be consecutive: `analysis.scoping` says which they are."""
    model: int | str | None = None
    """A graph-mode model's id or, where the source has only names, its name."""
    range_ns: tuple[int, int] | None = None
    """A start and an end, counted from the rank's origin. The end is excluded.

    A row is in the range if it starts there. Totals of time count only what lies inside it.
    """
    launch: int | None = None
    """One of the launches of a kernel capture. Tables of one launch take the first without it."""
    only_ranks: tuple[Rank, ...] | None = None
    """Narrows the tables that go across ranks."""
    baseline: Scope | None = None
    chip: str | None = None
    """The name of a chip to assume instead of the capture's."""
    chip_overrides: dict[str, Any] = field(default_factory=dict, hash=False)
    """Single figures of the chip that the user typed."""
    cluster: str | None = None
    """The address of a Dask scheduler for work across ranks."""
    phase: str | None = None
    layer: int | None = None
    block: str | None = None
    typed_work: TypedWorks = ()
    """The FLOPs and bytes that the user typed for kernels."""

    @classmethod
    def of_rank(cls, rank: Rank, **filters: Any) -> Scope:
        """Returns a scope of one rank, for work that needs no other part of its profile."""
        return cls(Profile("", rank.process.path, [rank]), rank, **filters)

    @property
    def has_only_graphs(self) -> bool:
        return bool(self.profile.graph_files) and not self.rank.sources

    @property
    def ranks(self) -> tuple[Rank, ...]:
        return self.only_ranks or tuple(self.profile.ranks)

    @property
    def filters(self) -> dict[str, Any]:
        """The filters that are set, by field."""
        values = {name: getattr(self, name) for name in (*TIME_FILTERS, *ROW_FILTERS)}
        return {name: value for name, value in values.items() if value is not None}

    @property
    def picks_rows(self) -> bool:
        """Whether it leaves out operators for any reason but their time."""
        return not self.filters.keys().isdisjoint(ROW_FILTERS)

    @property
    def parts(self) -> dict[str, Any]:
        """Those of `PART_FILTERS` that are set."""
        return {name: value for name, value in self.filters.items() if name in PART_FILTERS}

    def keeping(self, *names: str) -> Scope:
        """The same scope with no filters but these."""
        return self.without(*(name for name in self.filters if name not in names))

    def without(self, *names: str) -> Scope:
        unset: dict[str, Any] = dict.fromkeys(names)
        return replace(self, **unset)
