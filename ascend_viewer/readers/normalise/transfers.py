"""The tasks inside collectives, in the terms in which a raw capture gives them."""

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, Frame, known
from ascend_viewer.readers.conventions import ids, texts, whole_numbers

_LINKS = {"ON_CHIP": "LOCAL", "HCCS_SW": "HCCS", "ROCE": "RDMA", "STANDARD_ROCE": "RDMA"}


def transfers_from(stated: Frame, bytes_per_ns: np.ndarray) -> Frame:
    """`stated` has the columns of `transfers` as the export words them, but for the two times."""
    names, size = stated["name"], stated["bytes"]
    link = texts(stated["link"]).map(lambda name: _LINKS.get(name, name))
    source, target = ids(stated["source_rank"]), ids(stated["target_rank"])
    moves_data = (size > 0) & ~names.contains("notify")
    # An RDMA send only posts the data, so its time in transit follows from the stated bandwidth.
    rdma_ns = whole_numbers(size / np.where(bytes_per_ns > 0, bytes_per_ns, np.nan), 1)
    transit_ns = np.where(stated["transport"].isin("RDMA"), rdma_ns, stated["duration_ns"])
    return stated.assign(
        link=link,
        transport=texts(stated["transport"]),
        source_rank=source,
        target_rank=np.where(link.isin("LOCAL") & ~known(target), source, target),
        transit_ns=np.where(moves_data, transit_ns, np.where(known(size), 0, UNKNOWN)),
        wait_ns=stated["duration_ns"] * names.contains("wait"),
    )
