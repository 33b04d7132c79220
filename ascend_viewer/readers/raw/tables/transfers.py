"""What each communication task moved, over which link, and how long that took."""

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, Frame, take_or_unknown
from ascend_viewer.columns.sorting import group_rows, stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.readers.raw.format import enums
from ascend_viewer.readers.raw.format.dictionaries import named
from ascend_viewer.readers.raw.format.layouts import ALL_ONES_32
from ascend_viewer.readers.raw.matching import NO_ROW, UNKNOWN_32, changes

_MODEL_LINKS = {"ON_CHIP": "LOCAL", "HCCS_SW": "HCCS", "ROCE": "RDMA", "STANDARD_ROCE": "RDMA"}
_NO_VALUE = ("INVALID_TYPE", "RESERVED")


def transfers_of(tasks: Frame, infos: Frame, collectives: Frame) -> Frame:
    """`tasks` has `collective`, a row of `collectives`, and `info`, a row of `infos`."""
    said = _worded(infos)
    said = Frame({name: take_or_unknown(said[name], tasks["info"]) for name in said})
    collective = take_or_unknown(collectives["name"], tasks["collective"])
    transfers = tasks.select("start_ns", "duration_ns", "name", "stream", "recovered").assign(
        collective=collective,
        group=take_or_unknown(collectives["group"], tasks["collective"]),
        **said.select("plane", "source_rank", "target_rank", "link", "transport", "bytes").columns,
    )
    is_wait = tasks["name"].contains("wait")
    moves_data = (said["bytes"] > 0) & ~tasks["name"].contains("notify") & ~said["is_rdma_notice"]
    transit_ns = np.where(moves_data, tasks["duration_ns"], 0)
    _time_rdma_payloads(transit_ns, transfers, tasks["collective"], said["is_rdma_payload"])
    transit_ns[tasks["info"] == NO_ROW] = UNKNOWN
    return transfers.assign(transit_ns=transit_ns, wait_ns=tasks["duration_ns"] * is_wait)


def _worded(infos: Frame) -> Frame:
    link = _enumerated(infos["link"], enums.LINKS).map(lambda name: _MODEL_LINKS.get(name, name))
    rdma = _enumerated(infos["rdma"], enums.RDMA_TYPES)
    transport = _enumerated(infos["transport"], enums.TRANSPORTS)
    is_on_chip = link.isin("LOCAL") & (infos["remote_rank"] == ALL_ONES_32)
    return Frame(
        plane=_number(infos["plane"]),
        source_rank=_number(infos["local_rank"]),
        target_rank=_number(np.where(is_on_chip, infos["local_rank"], infos["remote_rank"])),
        link=link,
        transport=transport,
        bytes=np.where(infos["bytes"] < 2**48, infos["bytes"].astype(np.int64), UNKNOWN),
        is_rdma_notice=rdma.isin("RDMA_SEND_NOTIFY") & transport.isin("RDMA"),
        is_rdma_payload=rdma.isin("RDMA_SEND_PAYLOAD"),
    )


def _enumerated(numbers: np.ndarray, names: enums.Names) -> Text:
    return named(numbers, names).map(lambda name: None if name in _NO_VALUE else name)


def _number(values: np.ndarray) -> np.ndarray:
    return np.where(values < 2**31, values.astype(np.int32), UNKNOWN_32)


def _time_rdma_payloads(
    transit_ns: np.ndarray, transfers: Frame, collective: np.ndarray, is_payload: np.ndarray
) -> None:
    """An RDMA send only posts the data: it has arrived once the handshake after it has ended.

    Consecutive payloads of one plane share that time in proportion to their bytes. Where the
    handshake is not all there, each keeps its own duration.
    """
    if not is_payload.any():
        return
    lanes = group_rows(collective, transfers["plane"]).ids
    order = stable_order(lanes)
    positions = np.flatnonzero(is_payload[order])
    rows = order[positions]
    starts_burst = changes(lanes[rows], positions - np.arange(len(positions)))
    burst, firsts = np.cumsum(starts_burst) - 1, positions[starts_burst]
    names = transfers["collective"][order[firsts]]
    handshake = np.where(names.contains("send") | names.contains("receive"), 1, 3)
    lane_ends = np.cumsum(np.bincount(lanes))[lanes[order[firsts]]] - 1
    closings = firsts + np.bincount(burst) + handshake
    lasts, is_closed = order[np.minimum(closings, lane_ends)], (closings <= lane_ends)[burst]
    start_ns = transfers["start_ns"]
    burst_ns = start_ns[lasts] + transfers["duration_ns"][lasts] - start_ns[order[firsts]]
    sizes = np.maximum(transfers["bytes"][rows], 1)
    shares_ns = np.rint(burst_ns[burst] * (sizes / np.bincount(burst, sizes)[burst]))
    transit_ns[rows[is_closed]] = shares_ns[is_closed]
