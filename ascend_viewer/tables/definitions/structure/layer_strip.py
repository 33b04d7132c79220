"""The typical layer laid out as a strip, for the window and the report."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.operators.exposure import exposed_alone_ns
from ascend_viewer.analysis.scoping import operators_in
from ascend_viewer.analysis.structure.typical import alignment_of
from ascend_viewer.columns.frame import Frame, cell
from ascend_viewer.columns.grouping import Groups, changes, group_rows
from ascend_viewer.i18n import _
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.cells import duration_text, shape_text
from ascend_viewer.tables.colour_keys import COMMUNICATION
from ascend_viewer.tables.definitions.operators import colour_keys
from ascend_viewer.tables.definitions.structure.layers import typical_layer_table
from ascend_viewer.tables.definitions.structure.trees import kind_text

_NARROWEST = 0.004


class BlockSpan(NamedTuple):
    name: str | None
    first: int
    stop: int
    time_ns: float

    @property
    def title(self) -> str:
        return _(self.name) if self.name else ""


@dataclass(frozen=True, eq=False)
class Strip:
    scope: Scope
    phase: str
    kind: str
    kernels: Frame
    """Its rows of `typical-layer`, with a `colourKey` and the `time_ns` that each is drawn for.

    That is the median duration or, for a collective, its median exposed time.
    """

    @property
    def title(self) -> str:
        return f"{_(self.phase)} · {kind_text(self.kind)}"

    @property
    def summary(self) -> str:
        return _("{time} + {idle} idle").format(
            time=duration_text(np.nansum(self.kernels["time_ns"])),
            idle=duration_text(np.nansum(self.idle_ns) if self.has_gaps else None),
        )

    @property
    def has_gaps(self) -> bool:
        return not np.isnan(self.idle_ns).all()

    @property
    def idle_ns(self) -> np.ndarray:
        return self.kernels["gapBefore"]

    @property
    def spread_ns(self) -> np.ndarray:
        return self.kernels["p90Time"] - self.kernels["p10Time"]

    @cached_property
    def edges(self) -> np.ndarray:
        """The kernels' edges, from 0 to 1. Widths follow the times, but none is too thin to see."""
        times_ns = np.nan_to_num(self.kernels["time_ns"])
        widths = np.maximum(times_ns, _NARROWEST * max(times_ns.sum(), 1))
        return np.append(0, widths.cumsum() / widths.sum())

    @cached_property
    def blocks(self) -> list[BlockSpan]:
        names, times_ns = self.kernels["block"], self.kernels["time_ns"]
        firsts = np.flatnonzero(changes(names.codes)).tolist()
        return [
            BlockSpan(names[first], first, stop, float(np.nansum(times_ns[first:stop])))
            for first, stop in zip(firsts, [*firsts[1:], len(names)], strict=True)
        ]

    def time_text(self, place: int) -> str:
        time = duration_text(cell(self.kernels["time_ns"], place))
        return _("{time} exposed").format(time=time) if self._communicates(place) else time

    def _communicates(self, place: int) -> bool:
        return self.has_gaps and self.kernels["colourKey"][place] == COMMUNICATION

    def describe(self, place: int) -> str:
        kernel = self.kernels.row(place)
        times = {key: duration_text(kernel[f"{key}Time"]) for key in ("median", "p10", "p90")}
        lines = (
            kernel["opType"],
            kernel["inputShape"] and shape_text(kernel["inputShape"]),
            _("Median {median}; 80% take {p10} to {p90}").format(**times),
            self.time_text(place) if self._communicates(place) else "",
            _("Idle before it: {0}").format(duration_text(kernel["gapBefore"])),
        )
        return "\n".join(filter(None, lines))

    def operators_at(self, place: int) -> np.ndarray:
        """The operator rows in scope that stand at this place of their layer."""
        positions = alignment_of(self.scope.rank).of_operators
        is_alike = positions == positions[self.kernels["row"][place]]
        return np.flatnonzero(is_alike & operators_in(self.scope))


def layer_strips(scope: Scope) -> list[Strip]:
    """Returns a strip for each phase and kind of layer, in the order in which they first ran."""
    typical = typical_layer_table(scope).data
    if not typical:
        return []
    typical = typical.assign(
        colourKey=colour_keys(scope.rank)[typical["row"]], time_ns=_drawn_ns(scope, typical)
    )
    kinds = sorted(group_rows(typical["phase"], typical["kind"]).rows(), key=lambda rows: rows[0])
    return [
        Strip(
            scope, typical["phase"][int(rows[0])], typical["kind"][int(rows[0])], typical.take(rows)
        )
        for rows in kinds
    ]


def _drawn_ns(scope: Scope, typical: Frame) -> np.ndarray:
    """Returns each kernel's median time, but only the exposed time for a collective."""
    rank, alignment = scope.rank, alignment_of(scope.rank)
    positions = alignment.of_operators
    rows = np.flatnonzero(
        rank.operators["is_communication"] & (positions >= 0) & operators_in(scope)
    )
    groups = Groups.numbered(positions[rows], len(alignment.positions))
    exposed_ns = groups.median(exposed_alone_ns(rank)[rows])[positions[typical["row"]]]
    return np.where(np.isnan(exposed_ns), typical["medianTime"], exposed_ns)
