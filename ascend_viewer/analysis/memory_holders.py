"""What holds device memory: the blocks by operator, module or lifetime, now and over time."""

from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.host.launches import has_origins, next_asked, operator_launches
from ascend_viewer.analysis.memory import Curve, alive_at, curves_of
from ascend_viewer.analysis.structure.inference import structure_of
from ascend_viewer.analysis.structure.model_tree import NO_PHASE
from ascend_viewer.analysis.structure.modules import NO_MODULE, class_of, modules_of
from ascend_viewer.columns.frame import Frame, known, take_or_unknown
from ascend_viewer.columns.grouping import group_by
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_
from ascend_viewer.model.profile import Rank, per_rank

OLDER = N_("older than the capture")
UNLISTED = N_("not in any recorded block")
OTHERS = N_("others")
LIFETIMES = (OLDER, N_("never released"), N_("released within 1 ms"), N_("released later"))

_SHORT_LIVED_NS = 1_000_000
_WORTH_MENTIONING = 0.01


class Band(NamedTuple):
    """One band of a stacked chart."""

    name: str
    curve: Curve


@per_rank
def holders_of(rank: Rank, split: str) -> Text:
    """Each block's `operator`, `module`, module `class`, `phase` or `lifetime`."""
    blocks = rank.table("allocations")
    allocated_ns, released_ns = blocks["allocated_ns"], blocks["released_ns"]
    is_older = ~known(allocated_ns)
    if split == "lifetime":
        is_short = released_ns < allocated_ns + _SHORT_LIVED_NS
        return Text.coded(
            np.select([is_older, ~known(released_ns), is_short], range(3), 3), LIFETIMES
        )
    names = blocks["name"]
    if split == "phase":
        names = _phases_at(rank, allocated_ns)
    elif split != "operator":
        names = _modules_at(rank, allocated_ns, by_class=split == "class")
    return names.replaced(is_older, OLDER)


def held_bytes(rank: Rank, time_ns: int) -> float:
    """Returns what the allocators with recorded blocks hold at a moment: the base of shares."""
    blocks = rank.table("allocations")
    return max(_level_bytes(rank, time_ns), _sizes(blocks)[alive_at(blocks, time_ns)].sum())


def _level_bytes(rank: Rank, time_ns: int) -> float:
    return sum(curve.at(time_ns) or 0 for curve in _allocators(rank))


def holdings_at(rank: Rank, split: str, time_ns: int) -> Frame:
    """`name`, `bytes` and `count` of blocks for each holder, with what no block accounts for."""
    blocks = rank.table("allocations")
    alive = Frame(name=holders_of(rank, split), bytes=_sizes(blocks)).take(
        alive_at(blocks, time_ns)
    )
    whole = max(_level_bytes(rank, time_ns), alive["bytes"].sum())
    missing = whole - alive["bytes"].sum()
    older = min(missing, _older_bytes(rank))
    rest = {OLDER: older, UNLISTED: missing - older}
    rest = {name: size for name, size in rest.items() if size > _WORTH_MENTIONING * whole}
    unlisted = Frame(name=Text.of(rest), bytes=np.array([*rest.values()], float))
    rows = Frame.concat([alive.assign(count=np.ones(len(alive), np.int64)), unlisted])
    return group_by(rows, "name").agg(bytes=("bytes", "sum"), count=("count", "sum"))


def bands_of(rank: Rank, split: str, time_ns: int, most: int) -> list[Band]:
    """From the bottom up: older memory, the largest holders at that moment, and the others."""
    blocks, holders, curves = rank.table("allocations"), holders_of(rank, split), curves_of(rank)
    if not blocks or not curves:
        return []
    holdings = holdings_at(rank, split, time_ns)
    largest = holdings["name"][stable_order(-holdings["bytes"])].tolist()
    names = [name for name in largest if name not in (None, OLDER, UNLISTED)][:most]
    names = [OLDER, *(LIFETIMES[1:] if split == "lifetime" else names)]
    chosen = {name: holders.isin(name) for name in names} | {OTHERS: ~holders.isin(*names)}
    first_ns, timed = curves[0].time_ns[0], blocks.select("allocated_ns", "released_ns")
    timed = timed.assign(bytes=_sizes(blocks))
    is_timed = known(blocks["allocated_ns"]) | known(blocks["released_ns"])
    base = {OLDER: _older_bytes(rank)}
    older, *newer = (
        Band(name, _summed(timed.take(rows & is_timed), first_ns, base.get(name, 0)))
        for name, rows in chosen.items()
    )
    # Most sources do not list the release of older memory, so only the curve shows it.
    moments_ns = curves[0].time_ns
    room = np.sum([curve.levels_at(moments_ns) for curve in _allocators(rank)], axis=0)
    for band in newer:
        room -= band.curve.levels_at(moments_ns)
    left = np.minimum(older.curve.levels_at(moments_ns), room.clip(0))
    bands = Band(OLDER, Curve("", "allocated", moments_ns, left)), *newer
    return [band for band in bands if band.curve.highest > 0]


def component_bands(rank: Rank) -> list[Band]:
    """What CANN's modules reserve or, without those curves, what each allocator does."""
    reserved = [curve for curve in curves_of(rank) if curve.level == "reserved"]
    modules = [curve for curve in reserved if curve.component.endswith(" module")]
    allocators = [curve for curve in reserved if curve.component in ("PTA", "GE")]
    return [Band(curve.component, curve) for curve in modules or allocators]


@per_rank
def _allocators(rank: Rank) -> list[Curve]:
    """The curves that the blocks belong to: those of their components, or else the main one."""
    components, curves = rank.table("allocations")["component"].compact(), curves_of(rank)
    own = [c for c in curves if c.level == "allocated" and c.component in components.labels]
    return own if own and components.known.all() else curves[:1]


@per_rank
def _older_bytes(rank: Rank) -> float:
    """Returns the memory that was held, in no recorded block, when the first was allocated."""
    blocks, curves = rank.table("allocations"), curves_of(rank)
    if not curves:
        return 0
    allocated_ns = blocks["allocated_ns"][known(blocks["allocated_ns"])]
    time_ns = max(int(allocated_ns.min()) if len(allocated_ns) else 0, int(curves[0].time_ns[0]))
    return held_bytes(rank, time_ns) - _sizes(blocks)[alive_at(blocks, time_ns)].sum()


def _sizes(blocks: Frame) -> np.ndarray:
    """Returns the blocks' sizes as floats, since their sum could overflow an integer."""
    return blocks["bytes"].clip(0).astype(np.float64)


def _summed(blocks: Frame, first_ns: int, base: float) -> Curve:
    released = blocks.take(known(blocks["released_ns"]))
    time_ns = np.concatenate([[first_ns], blocks["allocated_ns"], released["released_ns"]])
    order = stable_order(time_ns := np.maximum(time_ns, first_ns))
    changes = np.concatenate([[base], blocks["bytes"], -released["bytes"]])
    return Curve("", "allocated", time_ns[order], changes[order].cumsum())


def _phases_at(rank: Rank, time_ns: np.ndarray) -> Text:
    """Returns the phase of each allocation: that of the next operator that was asked for.

    Where nothing says when operators were asked for, their starts on the device stand in.
    """
    asked_ns = operator_launches(rank)["origin_ns"]
    rows = next_asked(asked_ns if has_origins(rank) else rank.operators["start_ns"], time_ns)
    phases = take_or_unknown(structure_of(rank).operators["phase"], rows)
    return phases.replaced(~phases.known, NO_PHASE)


def _modules_at(rank: Rank, time_ns: np.ndarray, *, by_class: bool) -> Text:
    """The innermost module that was running, or whose gradient was being computed."""
    if (modules := modules_of(rank)) is None:
        return Text.repeat(NO_MODULE, len(time_ns))
    names = ("/".join(map(class_of, path[-2:])) if by_class else path[-1] for path in modules.paths)
    return Text.coded(modules.at(time_ns), list(names))
