"""The links between the ranks of a job."""

import numpy as np

from ascend_viewer.analysis.communication import link_totals
from ascend_viewer.columns.frame import UNKNOWN
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.rank_summaries import summaries_of
from ascend_viewer.tables.definitions.ranks.breakdown import notices_of
from ascend_viewer.tables.fields import hiding_unknown
from ascend_viewer.tables.table import Column, Kind, Table, TableSpec, no_rows

_LINK_COLUMNS = (
    Column("source", N_("Source Rank"), Kind.ID),
    Column("target", N_("Target Rank"), Kind.ID),
    Column("link", N_("Link")),
    Column("bytes", N_("Size"), Kind.BYTES, adds_up=True),
    Column(
        "transit",
        N_("Transit"),
        Kind.MICROSECONDS,
        help=N_("Time in which data moved on this link."),
        adds_up=True,
    ),
    Column(
        "bandwidth",
        N_("Bandwidth"),
        Kind.NUMBER,
        unit="GB/s",
        help=N_("The size divided by the transit time."),
    ),
    Column(
        "largeBandwidth",
        N_("Large-Packet Bandwidth"),
        Kind.NUMBER,
        unit="GB/s",
        help=N_("The bandwidth of transfers of 1 MB or more, which are not limited by latency."),
    ),
    Column(
        "ofTypical",
        N_("% of Median Link"),
        Kind.NUMBER,
        decimals=1,
        unit="%",
        help=N_("The large-packet bandwidth, as a share of the median of all links of this kind."),
    ),
    Column(
        "inGroup",
        N_("Numbered in Group"),
        Kind.FLAG,
        help=N_(
            "The source and target ranks are numbered within their group, because a global rank "
            "is not known."
        ),
        hidden=True,
    ),
    Column(
        "group",
        N_("Within Group"),
        help=N_("The group that numbers these two ranks. Empty where the numbers are global."),
    ),
)


def links_table(scope: Scope) -> Table:
    summaries = summaries_of(scope)
    notices, data = notices_of(summaries), no_rows(_LINK_COLUMNS)
    if totals := link_totals(summaries):
        data = totals.select("link", "bytes", "group").assign(
            source=totals["source_rank"],
            target=totals["target_rank"],
            transit=np.where(totals["transit_ns"] > 0, totals["transit_ns"], UNKNOWN),
            bandwidth=totals["gb_per_s"],
            largeBandwidth=totals["large_gb_per_s"],
            ofTypical=100 * totals["large_gb_per_s"] / totals["typical_gb_per_s"],
            inGroup=totals["in_group"],
        )
        if totals["in_group"].any():
            notices.append(Notice.of("links-in-group"))
    why_empty = _(
        "No transfer between ranks is in scope. They come from communication_matrix.json, "
        "analysis.db, or a capture at level 1 or above."
    )
    return Table(hiding_unknown(_LINK_COLUMNS, data), data, notices=notices, why_empty=why_empty)


TABLES = (TableSpec("links", N_("Links"), links_table, across_ranks=True),)
