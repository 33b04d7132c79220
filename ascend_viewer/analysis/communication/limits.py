"""The ranks that the others wait for.

The rank that reaches a collective last may itself have waited elsewhere, so totals are compared
instead. Ranks that keep in step take the same total time. Those that limit the job therefore wait
least, and spend the difference computing or standing idle.
"""

from dataclasses import dataclass

import numpy as np

from ascend_viewer.analysis.communication.layout import Layout
from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.columns.grouping import group_rows

_NOTABLE_SHARE = 0.01
_LARGE_SHARE = 0.05
_STANDS_OUT = 2
_ALIKE_SHARE = 0.05


@dataclass(frozen=True, eq=False)
class Limit:
    """Some ranks that hold up others. Ranks are positions among the summaries."""

    ranks: np.ndarray
    """The ranks that hold up the others. Unless they are a stage, the worst comes first."""
    peer: int
    """A typical one of those that wait."""
    stage: int | None
    """Set if a whole stage holds up the other stages; then `ranks` are all of its open ranks."""
    computing_ns: int
    """How much longer than `peer` they compute, apart from waits inside kernels."""
    idle_ns: int
    """How much longer than `peer` they are idle. This and `computing_ns` can be negative."""
    waited_ns: int
    """How much longer `peer` waits."""
    saving_ns: int
    """The most to gain by bringing late ranks level with `peer`, or by evening out the stages."""

    @property
    def cause(self) -> str:
        """`computing` for an overloaded or slow device, `idle` for one that its host starves."""
        return "computing" if self.computing_ns >= self.idle_ns else "idle"


def limits_of(times: Frame, layout: Layout) -> list[Limit]:
    """Returns at most one limit for a stage and one for single ranks, the larger saving first.

    `times` has a row for each rank whose times are known: its position `rank`, `computing_ns`,
    `idle_ns`, `waiting_ns`, `total_ns`, and a `cohort` that it shares with all that it keeps in
    step with.
    """
    if len(times) < 2:
        return []
    times = times.assign(stage=layout.stages[times["rank"]])
    stage = (
        _limiting_stage(times.take(known(times["stage"])), layout) if layout.has_stages else None
    )
    most_waiting_ns = np.inf
    if stage is not None:  # a late rank of another stage may still have time to spare
        most_waiting_ns = _typical(times.take(times["stage"] == stage.stage))["waiting_ns"]
    cohorts = group_rows(times["cohort"], times["stage"]).rows()
    late = [_late_ranks(times.take(rows), most_waiting_ns) for rows in cohorts if len(rows) > 1]
    worst = max(filter(None, late), key=lambda limit: limit.saving_ns, default=None)
    return sorted(filter(None, (stage, worst)), key=lambda limit: -limit.saving_ns)


def _late_ranks(times: Frame, most_waiting_ns: float) -> Limit | None:
    peer = _typical(times)
    lead_ns = _leads_ns(times, peer)
    is_late = _hold_up(times, peer)
    is_late &= (2 * lead_ns >= lead_ns.max()) & (times["waiting_ns"] <= most_waiting_ns)
    if not is_late.any():
        return None
    late = np.flatnonzero(is_late)[np.argsort(-lead_ns[is_late], kind="stable")]
    worst, saving_ns = times.row(int(late[0])), int(lead_ns[late[0]])
    peer = _first_alike(times, peer, _ALIKE_SHARE * saving_ns)
    return _limit(times["rank"][late], worst, peer, None, saving_ns)


def _limiting_stage(times: Frame, layout: Layout) -> Limit | None:
    typical = [_typical(times.take(rows)) for rows in group_rows(times["stage"]).rows()]
    if len(typical) < 2:
        return None
    stages = Frame({name: np.array([row[name] for row in typical]) for name in typical[0]})
    place = int(_leads_ns(stages, stages.row(int(stages["waiting_ns"].argmax()))).argmax())
    worst, others = stages.row(place), stages.take(np.arange(len(stages)) != place)
    peer = _typical(others)
    if not _hold_up(stages, peer)[place]:
        return None
    own_ns = stages["computing_ns"] + stages["idle_ns"]
    saving_ns = min(own_ns[place] - own_ns.mean(), _leads_ns(stages, peer)[place])
    ranks = np.flatnonzero(layout.stages == worst["stage"])
    return _limit(ranks, worst, peer, worst["stage"], int(saving_ns))


def _hold_up(times: Frame, peer: dict[str, int]) -> np.ndarray:
    """Returns a mask of the rows that hold the peer up.

    They have a large lead over it, or a smaller lead together with times that stand out.
    """
    stands_out = peer["waiting_ns"] > _STANDS_OUT * times["waiting_ns"]
    stands_out |= times["computing_ns"] > (1 + _LARGE_SHARE) * peer["computing_ns"]
    least_share = np.where(stands_out, _NOTABLE_SHARE, _LARGE_SHARE)
    return _leads_ns(times, peer) > least_share * peer["total_ns"]


def _typical(times: Frame) -> dict[str, int]:
    """The rank in the middle by waiting time; of two, the one that waits longer."""
    return times.row(int(np.argsort(times["waiting_ns"], kind="stable")[len(times) // 2]))


def _first_alike(times: Frame, peer: dict[str, int], tolerance_ns: float) -> dict[str, int]:
    """The first rank with about the peer's times, so that noise does not decide which is named."""
    parts = ("computing_ns", "idle_ns", "waiting_ns")
    is_alike = np.all([np.abs(times[part] - peer[part]) <= tolerance_ns for part in parts], axis=0)
    return times.row(int(is_alike.argmax()))


def _leads_ns(times: Frame, peer: dict[str, int]) -> np.ndarray:
    """How much of the peer's extra waiting each row explains by its own extra time."""
    own_ns = times["computing_ns"] + times["idle_ns"] - peer["computing_ns"] - peer["idle_ns"]
    return np.minimum(own_ns, peer["waiting_ns"] - times["waiting_ns"])


def _limit(
    ranks: np.ndarray,
    worst: dict[str, int],
    peer: dict[str, int],
    stage: int | None,
    saving_ns: int,
) -> Limit:
    return Limit(
        ranks,
        peer["rank"],
        stage,
        worst["computing_ns"] - peer["computing_ns"],
        worst["idle_ns"] - peer["idle_ns"],
        peer["waiting_ns"] - worst["waiting_ns"],
        saving_ns,
    )
