"""Steps that take far longer than their like, and the one operator or pause that explains each."""

import numpy as np

from ascend_viewer.analysis.operators.columns import end_ns, types_or_names
from ascend_viewer.analysis.steps.boundaries import steps_of
from ascend_viewer.analysis.steps.durations import durations_of
from ascend_viewer.analysis.steps.kinds import kinds_of
from ascend_viewer.analysis.steps.overlap import step_times
from ascend_viewer.analysis.steps.steady import SLOW_STEP
from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.columns.grouping import Groups, cumulative_count, group_rows
from ascend_viewer.columns.joins import find
from ascend_viewer.columns.text import Text
from ascend_viewer.model.profile import Rank, per_rank
from ascend_viewer.model.scope import Scope

_TOKEN_RATIO = 1.15
_REFERENCE_STEPS = 16
_EXPLAINING_SHARE = 0.5
_PARTS = {"computing": "computing_ns", "communication": "not_overlapped_ns", "idle": "free_ns"}
_OF_VARYING_WORK = ("prefill", "mixed", "forward")
"""The kinds of step whose work depends on context lengths, which no profile records."""


@per_rank
def like_steps(rank: Rank) -> Groups:
    """The steps by kind, by their tokens to within 15%, and by the graphs that they run."""
    steps, kinds = steps_of(rank), kinds_of(rank)
    size = np.log(np.maximum(kinds["tokens"], 1)) // np.log(_TOKEN_RATIO)
    place = find(steps.numbers, steps.of_operators)
    by_step = Groups.numbered(place[place >= 0], len(steps))
    models = rank.operators["model"][place >= 0]
    return group_rows(kinds["kind"], size.astype(np.int64), by_step.max(models))


@per_rank
def slow_steps(rank: Rank) -> Frame:
    """`step`, `start_ns`, `duration_ns`, `excess_ns` over the median of its like, and:

    is_first    no like step runs before it
    cause       operator or pause, if one explains half the excess; else the part that grew most:
                computing, communication or idle
    operator    the row of that operator, or of the one after the pause; else -1
    cause_ns    the length of the operator or the pause, or how much the part grew
    """
    steps = steps_of(rank)
    if len(steps) < 2 or not known(steps.start_ns).all() or steps.are_launches:
        return Frame()
    like, times_ns = like_steps(rank), durations_of(rank)["comparable_ns"]
    # Between two steps there is one pause, which says nothing about either.
    times_ns = np.where(len(steps) == 2, steps.work_end_ns - steps.start_ns, times_ns)
    median_ns = like.median(times_ns)[like.ids]
    is_slow = times_ns > SLOW_STEP * median_ns
    if not is_slow.any():
        return Frame()
    is_usual = ~is_slow & np.isin(like.ids, like.ids[is_slow])
    is_usual[is_usual] = cumulative_count(like.ids[is_usual]) < _REFERENCE_STEPS
    slow = Frame(
        step=steps.numbers,
        start_ns=steps.start_ns,
        duration_ns=steps.end_ns - steps.start_ns,
        excess_ns=times_ns - median_ns,
        is_first=like.first_rows[like.ids] == np.arange(len(steps)),
    ).take(is_slow)
    single, spread = _largest_growth(rank, is_slow, is_usual), _grown_part(rank, is_slow, is_usual)
    is_explained = single["growth_ns"] >= _EXPLAINING_SHARE * slow["excess_ns"]
    slow = slow.assign(
        cause=single["cause"].only(is_explained).fill(spread["cause"]),
        operator=np.where(is_explained, single["operator"], -1),
        cause_ns=np.where(is_explained, single["length_ns"], spread["growth_ns"]),
    )
    may_do_more = kinds_of(rank)["kind"][is_slow].isin(*_OF_VARYING_WORK)
    return slow.take(~(may_do_more & slow["cause"].isin("computing")))


def _largest_growth(rank: Rank, is_slow: np.ndarray, is_usual: np.ndarray) -> Frame:
    """For each slow step, the operator or pause that most exceeds its peers in the usual steps.

    Peers have the same type and place: the third all-reduce of each step, or the pause before it.
    """
    steps, operators, like = steps_of(rank), rank.operators, like_steps(rank)
    place = find(steps.numbers, steps.of_operators)
    ends_ns, lead_ns = end_ns(operators), durations_of(rank)["lead_ns"]
    rows = np.flatnonzero((place >= 0) & (is_slow | is_usual)[place] & known(ends_ns))
    place, start_ns = place[rows], operators["start_ns"][rows]
    before_ns = np.maximum(start_ns - np.maximum.accumulate(ends_ns)[np.maximum(rows - 1, 0)], 0)
    before_ns = np.where(start_ns == steps.start_ns[place], lead_ns[place], before_ns)
    types = types_or_names(rank).codes[rows]
    peers = group_rows(like.ids[place], types, cumulative_count(group_rows(place, types).ids))
    closed = np.flatnonzero((is_slow | is_usual)[:-1])
    after_ns = np.maximum(steps.end_ns - steps.work_end_ns - np.append(lead_ns[1:], 0), 0)[closed]
    following = np.searchsorted(operators["start_ns"], steps.end_ns[closed])
    pieces = Frame(
        place=np.concatenate([place, place, closed]),
        operator=np.concatenate([rows, rows, following]),
        length_ns=np.concatenate([operators["duration_ns"][rows], before_ns, after_ns]),
        peers=np.concatenate(
            [peers.ids, peers.size + peers.ids, 2 * peers.size + like.ids[closed]]
        ),
    )
    usual, slow = pieces.take(is_usual[pieces["place"]]), pieces.take(is_slow[pieces["place"]])
    usual_ns = Groups.numbered(usual["peers"], 2 * peers.size + like.size).median(
        usual["length_ns"]
    )
    slow = slow.assign(
        growth_ns=slow["length_ns"] - np.nan_to_num(usual_ns)[slow["peers"]],
        cause=Text.coded((slow["peers"] >= peers.size).astype(np.int32), ("operator", "pause")),
    )
    return slow.take(group_rows(slow["place"]).argmax(slow["growth_ns"]))


def _grown_part(rank: Rank, is_slow: np.ndarray, is_usual: np.ndarray) -> Frame:
    times, like = step_times(Scope.of_rank(rank)).rows, like_steps(rank)
    usual = Groups.numbered(like.ids[is_usual], like.size)
    growth_ns = np.array(
        [
            times[part][is_slow] - usual.median(times[part][is_usual])[like.ids[is_slow]]
            for part in _PARTS.values()
        ]
    )
    return Frame(
        cause=Text.coded(growth_ns.argmax(axis=0), tuple(_PARTS)), growth_ns=growth_ns.max(axis=0)
    )
