"""What each communication task moved, and over which link."""

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, UNKNOWN_32, Frame, take_or_unknown
from ascend_viewer.readers.raw.format import enums
from ascend_viewer.readers.raw.format.dictionaries import named


def stated_transfers(tasks: Frame, infos: Frame) -> Frame:
    """What the host says about each task. `tasks` has `info`, a row of `infos`."""
    stated = decoded_transfers(infos)
    return Frame({name: take_or_unknown(stated[name], tasks["info"]) for name in stated})


def transfers_of(tasks: Frame, stated: Frame, collectives: Frame) -> Frame:
    """Returns the `transfers` table. `tasks` has `collective`, a row of `collectives`."""
    transfers = tasks.select("start_ns", "duration_ns", "name", "stream", "recovered").assign(
        collective=take_or_unknown(collectives["name"], tasks["collective"]),
        group=take_or_unknown(collectives["group"], tasks["collective"]),
        **stated.columns,
    )
    return transfers.take(tasks["is_captured"])


def decoded_transfers(infos: Frame) -> Frame:
    """The columns that the host's and the AI CPU's records of a task both state."""
    return Frame(
        plane=_number(infos["plane"]),
        source_rank=_number(infos["local_rank"]),
        target_rank=_number(infos["remote_rank"]),
        link=named(infos["link"], enums.LINKS),
        transport=named(infos["transport"], enums.TRANSPORTS),
        bytes=np.where(infos["bytes"] < 2**48, infos["bytes"].astype(np.int64), UNKNOWN),
        rdma_type=named(infos["rdma"], enums.RDMA_TYPES),
    )


def _number(values: np.ndarray) -> np.ndarray:
    return np.where(values < 2**31, values.astype(np.int32), UNKNOWN_32)
