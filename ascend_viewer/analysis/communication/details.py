"""What each of a rank's collectives carried, with whom, and how its time splits."""

from collections.abc import Iterable
from itertools import groupby

import numpy as np

from ascend_viewer.analysis.communication.collectives import group_keys_of, listed_collectives
from ascend_viewer.analysis.communication.transfers import (
    called_bytes,
    own_end,
    stated_for,
    traffic_by_collective,
    wait_and_transit,
)
from ascend_viewer.analysis.operators.statistics import ratio_of
from ascend_viewer.columns.frame import UNKNOWN, Frame, known, take_or_unknown, where_known
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.joins import find
from ascend_viewer.columns.text import Text
from ascend_viewer.model.profile import Rank, per_rank
from ascend_viewer.model.schema import POINT_TO_POINT
from ascend_viewer.model.scope import Scope
from ascend_viewer.model.tensors import element_bits


def details_of(rank: Rank, rows: np.ndarray) -> Frame:
    """Returns these columns for some operator rows. Only collectives have values.

    role                  what its group is for: tp, dp, pp, ...
    bytes                 its elements times their size or, failing that, `moved_bytes`
    moved_bytes           what crossed the rank's links
    data_type, algorithm
    peers                 the other ranks; `#` marks one that is numbered within its group
    wait_ns, transit_ns   from `wait_and_transit`
    unreported_ns         the rest of the duration; unknown where those two cover it
    gb_per_s              `bytes` over the transit time
    """
    details = _details(rank)
    same = find(details["row"], rows)
    return Frame({name: take_or_unknown(details[name], same) for name in details.without("row")})


@per_rank
def _details(rank: Rank) -> Frame:
    collectives = listed_collectives(rank)
    calls = stated_for(collectives, rank.table("collective_calls"))
    types, size = calls["data_type"], called_bytes(calls)
    whole = Scope.of_rank(rank)
    traffic = traffic_by_collective(whole, collectives["name"])
    moved_bytes = np.rint(traffic["sdma_bytes"] + traffic["rdma_bytes"]).astype(np.int64)
    moved_bytes = where_known(moved_bytes, moved_bytes > 0)
    size = np.where(known(size), size, moved_bytes)
    wait_ns, transit_ns = wait_and_transit(rank, collectives)
    rest_ns = collectives["duration_ns"] - wait_ns.clip(0) - transit_ns.clip(0)
    keys, roles = group_keys_of(rank, collectives), rank.facts.group_roles or {}
    return calls.select("algorithm").assign(
        row=collectives["row"],
        role=keys.map(roles.get),
        bytes=size,
        moved_bytes=moved_bytes,
        data_type=types.only(types.where(element_bits)),
        peers=_peers(rank, collectives, keys),
        wait_ns=wait_ns,
        transit_ns=transit_ns,
        unreported_ns=where_known(rest_ns, known(wait_ns) & (rest_ns > 0)),
        gb_per_s=ratio_of(np.where(known(size), size, np.nan), transit_ns),
    )


def _peers(rank: Rank, collectives: Frame, keys: Text) -> Text:
    """The group's other ranks. A send or a receive has only those that its tasks name."""
    transfers = rank.table("transfers").select("group", "collective", "source_rank", "target_rank")
    transfers = transfers.take((transfers["source_rank"] >= 0) & (transfers["target_rank"] >= 0))
    peers, listed = Text.repeat(None, len(keys)), rank.facts.groups or {}
    is_pair = collectives["kind"].matches(POINT_TO_POINT)
    for rows in group_rows(keys).rows():
        members = listed.get(keys[int(rows[0])] or "", [])
        tasks = transfers.take(transfers["group"].isin(collectives["group"][int(rows[0])] or ""))
        others = [str(member) for member in members if member != rank.rank_id]
        partners = _partners(tasks, members, rank.rank_id)
        everyone = _listed(others or sorted(partners.labels, key=_number))
        in_group = keys.codes == keys.codes[rows[0]]
        if everyone:
            peers = peers.replaced(in_group & (~is_pair | (len(others) == 1)), everyone)
        if len(others) != 1 and (in_group & is_pair).any() and tasks:
            by_name = group_rows(tasks["collective"])
            names = Text.concat([by_name.first(tasks["collective"]), collectives["name"]]).codes
            same = find(names[: by_name.size], names[by_name.size :])
            peers = peers.fill(take_or_unknown(by_name.sole(partners), same).only(in_group))
    return peers


def _partners(tasks: Frame, members: list[int], rank_id: int | None) -> Text:
    """Returns the rank at the other end of each of a group's transfers."""
    if not tasks:
        return Text.of([])
    sources, targets = tasks["source_rank"], tasks["target_rank"]
    own = own_end(sources, targets)
    ends = np.where(sources == own, targets, sources).astype(np.int64)
    numbers, codes = np.unique(np.where(ends == own, UNKNOWN, ends), return_inverse=True)
    is_global = own == rank_id and {*numbers.tolist()} <= {*members, UNKNOWN}

    def label(number: int) -> str | None:
        if number < 0:
            return None
        if is_global:
            return str(number)
        return str(members[number]) if number < len(members) else f"#{number}"

    return Text.coded(codes, [*map(label, numbers.tolist())]).compact()


def listed_numbers(ranks: Iterable[int]) -> str:
    """Formats ascending ranks for a sentence, such as `0, 2, 4..7`."""
    return _listed(map(str, ranks)).replace(" ", ", ")


def _number(label: str) -> int:
    return int(label.removeprefix("#"))


def _listed(labels: Iterable[str]) -> str:
    """Formats ascending ranks for a cell, such as `0 2 4..7`."""
    parts = []
    for _offset, run in groupby(enumerate(labels), lambda item: _number(item[1]) - item[0]):
        names = [name for _place, name in run]
        parts += names if len(names) < 3 else [f"{names[0]}..{names[-1]}"]
    return " ".join(parts)
