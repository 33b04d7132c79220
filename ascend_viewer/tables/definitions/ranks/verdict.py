"""What the comparison of ranks comes to, in a few sentences."""

from typing import NamedTuple

from ascend_viewer.analysis.communication import Job
from ascend_viewer.analysis.diagnosis.rules.extra_work import extra_work_in_words
from ascend_viewer.analysis.diagnosis.rules.ranks import limit_in_words
from ascend_viewer.analysis.diagnosis.rules.waits import slow_collectives, slow_in_words
from ascend_viewer.i18n import _, ngettext
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.rank_summaries import job_of
from ascend_viewer.tables.definitions.findings import words
from ascend_viewer.tables.names import rank_numbers_of


class Verdict(NamedTuple):
    headline: str
    reason: str
    layout: str
    """The job's parallelism, such as `PP 2 · DP 2 · TP 1 · 4 ranks`."""
    place: int | None = None
    """The worst limiting rank, among `scope.ranks`."""


def verdict_on_ranks(scope: Scope) -> Verdict:
    job = job_of(scope)
    layout = layout_in_words(job)
    if job.limits:
        sentences = []
        for limit in job.limits:
            who, why, *where = limit_in_words(job, limit, rank_numbers_of(scope))
            extra = extra_work_in_words(scope, job, limit) if limit.cause == "computing" else []
            sentences += [who, why, *extra, *where]
        return Verdict(
            words(sentences[0]), words(*sentences[1:]), layout, int(job.limits[0].ranks[0])
        )
    if len(job.summaries) == 1:
        reason = _("Open the folder that holds all ranks to compare them.")
        return Verdict(_("Only one rank is open."), reason, layout)
    if not job.has_peers:
        return Verdict(
            _("These ranks share no collective in scope, so none can be called late."), "", layout
        )
    slow = slow_collectives(job, scope.ranks.index(scope.rank) if scope.rank in scope.ranks else 0)
    reason = "" if slow is None else words(*slow_in_words(slow))
    return Verdict(_("No open rank holds the others up."), reason, layout)


def layout_in_words(job: Job) -> str:
    layout, count = job.layout, len(job.summaries)
    parts = [
        f"{role.upper()} {size}"
        for role, size in layout.sizes.items()
        if size > 1 or role in ("pp", "dp", "tp")
    ]
    if layout.is_inferred:
        parts[0] = _("{layout} (inferred)").format(layout=parts[0])
    ranks = ngettext("{count:,} rank", "{count:,} ranks", count).format(count=count)
    if (size := max(layout.world_size or 0, job.largest_group)) > count:
        template = _("{count:,} of {size:,} ranks")
        if not layout.world_size:
            template = _("{count:,} of at least {size:,} ranks")
        ranks = template.format(count=count, size=size)
    return " · ".join([*parts, ranks])
