"""The tasks inside collectives: their links, whether they move data, and for how long."""

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, Frame, known
from ascend_viewer.columns.grouping import changes, group_rows
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.model.schema import POINT_TO_POINT, SIGNAL, conform
from ascend_viewer.readers.conventions import ids, texts, whole_numbers
from ascend_viewer.readers.normalise.groups import with_group_keys

_LINKS = {"ON_CHIP": "LOCAL", "HCCS_SW": "HCCS", "ROCE": "RDMA", "STANDARD_ROCE": "RDMA"}
_HANDSHAKE_TASKS = (2, 4)
"""How many tasks follow an RDMA payload: in a send or receive, and in any other collective."""


def settled_transfers(stated: Frame) -> Frame:
    """Settles each transfer's group, link, ranks, payload and transit time.

    Besides the columns of `transfers`, a reader may state two that time RDMA payloads. `rdma_type`
    is the collector's word for a task. `gb_per_s` is the bandwidth that the vendor's exporter
    worked out from the same handshakes, and serves where there is no such word.
    """
    transfers = with_group_keys(conform("transfers", stated), "collective")
    link = texts(transfers["link"]).map(lambda name: _LINKS.get(name, name))
    source, target = (ids(transfers[end]) for end in ("source_rank", "target_rank"))
    transfers = transfers.assign(
        link=link,
        transport=texts(transfers["transport"]),
        source_rank=source,
        target_rank=np.where(link.isin("LOCAL") & ~known(target), source, target),
    )
    is_rdma = transfers["transport"].isin("RDMA")
    moves_data = (transfers["bytes"] > 0) & ~transfers["name"].matches(SIGNAL)
    if "rdma_type" in transfers:
        moves_data &= ~(is_rdma & transfers["rdma_type"].isin("RDMA_SEND_NOTIFY"))
    transfers = transfers.assign(moves_data=moves_data)
    if "transit_ns" not in stated:
        transfers = transfers.assign(
            transit_ns=_transit_ns(transfers, is_rdma),
            wait_ns=transfers["duration_ns"] * transfers["name"].contains("wait"),
        )
    return transfers.without("rdma_type", "gb_per_s")


def _transit_ns(transfers: Frame, is_rdma: np.ndarray) -> np.ndarray:
    """Returns each transit time.

    A copy lasts as long as its task, but an RDMA send lasts longer.
    """
    size, moves_data = transfers["bytes"], transfers["moves_data"]
    transit_ns = transfers["duration_ns"].copy()
    if "rdma_type" in transfers:
        _time_rdma_payloads(transit_ns, transfers, transfers["rdma_type"].isin("RDMA_SEND_PAYLOAD"))
        is_rdma = is_rdma & ~transfers["rdma_type"].known
    if is_rdma.any():
        speed = transfers["gb_per_s"] if "gb_per_s" in transfers else np.zeros(len(transfers))
        transit_ns[is_rdma] = whole_numbers(size / np.where(speed > 0, speed, np.nan), 1)[is_rdma]
    return np.where(moves_data, transit_ns, np.where(known(size), 0, UNKNOWN))


def _time_rdma_payloads(transit_ns: np.ndarray, transfers: Frame, is_payload: np.ndarray) -> None:
    """Sets each RDMA payload's `transit_ns` to last until the handshake after it has ended.

    Consecutive payloads of one plane share that time in proportion to their bytes. Where the
    handshake is not all there, each keeps its own duration.
    """
    if not is_payload.any():
        return
    lanes = group_rows(transfers["collective"], transfers["plane"]).ids
    order = stable_order(lanes, transfers["start_ns"])
    positions = np.flatnonzero(is_payload[order])
    rows = order[positions]
    starts_burst = changes(lanes[rows], positions - np.arange(len(positions)))
    burst, firsts = np.cumsum(starts_burst) - 1, positions[starts_burst]
    names = transfers["collective"][order[firsts]]
    handshake = np.where(names.matches(POINT_TO_POINT), *_HANDSHAKE_TASKS)
    lane_ends = np.cumsum(np.bincount(lanes))[lanes[order[firsts]]] - 1
    closings = firsts + np.bincount(burst) + handshake - 1
    lasts, is_closed = order[np.minimum(closings, lane_ends)], (closings <= lane_ends)[burst]
    start_ns = transfers["start_ns"]
    burst_ns = start_ns[lasts] + transfers["duration_ns"][lasts] - start_ns[order[firsts]]
    sizes = np.maximum(transfers["bytes"][rows], 1)
    shares_ns = np.rint(burst_ns[burst] * (sizes / np.bincount(burst, sizes)[burst]))
    transit_ns[rows[is_closed]] = shares_ns[is_closed]
