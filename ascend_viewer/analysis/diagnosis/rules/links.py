"""A link that is slower than others of its kind."""

from collections.abc import Sequence

import numpy as np

from ascend_viewer.analysis.communication.links import SLOW_PERCENT, link_totals
from ascend_viewer.analysis.diagnosis.case import Case
from ascend_viewer.analysis.diagnosis.evidence import (
    MissingData,
    Problem,
    Sentence,
    evidence_of,
    weights_of,
)
from ascend_viewer.analysis.diagnosis.rule import Rule
from ascend_viewer.analysis.diagnosis.rules.communication import NEEDS_TRANSFERS
from ascend_viewer.columns.frame import UNKNOWN, Frame
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_


def _slow_link(case: Case) -> Problem | None:
    if not case.collectives:
        return None
    has_transfers = any(rank.provides("transfers") for rank in case.scope.profile.ranks)
    if not has_transfers or not (links := link_totals(case.whole_job().summaries)):
        raise MissingData(NEEDS_TRANSFERS)
    links = links.take(links["large_gb_per_s"] < SLOW_PERCENT / 100 * links["typical_gb_per_s"])
    if not links:
        return None
    lost_ns = links["large_ns"] - links["large_bytes"] / links["typical_gb_per_s"]
    exposed_ns = case.overlap.not_overlapped.total_ns
    lost_ns *= exposed_ns / max(case.overlap.communication.total_ns, 1)
    lost_ns *= min(1, exposed_ns / max(lost_ns.sum(), 1))
    rows = [links.row(index) for index in range(len(links))]
    evidence = evidence_of(
        Frame(start_ns=np.full(len(links), UNKNOWN), duration_ns=links["large_ns"]),
        lost_ns,
        _texts("{source_rank} → {target_rank}", rows),
        detail=_texts("{link} {large_gb_per_s:.1f} GB/s", rows),
    )
    observed = N_(
        "The {link} link from rank {source_rank} to rank {target_rank} carries large packets at "
        "{large_gb_per_s:.1f} GB/s, while links of its kind typically reach "
        "{typical_gb_per_s:.1f} GB/s."
    )
    advice = N_("Check the port, the cable and the switch of this link.")
    worst = rows[weights_of(evidence).argmax()]
    sentences = [Sentence(observed, **worst)]
    if worst["group"]:
        numbering = N_("These ranks are numbered within group {group}.")
        sentences.append(Sentence(numbering, group=worst["group"]))
    return Problem(sentences, Sentence(advice), evidence)


def _texts(template: str, rows: Sequence[dict]) -> Text:
    return Text.of(template.format(**row) for row in rows)


RULES = (
    Rule(
        "C5",
        N_("One link is slow"),
        N_("Large packets move at under 80% of the median for that kind of link."),
        _slow_link,
    ),
)
