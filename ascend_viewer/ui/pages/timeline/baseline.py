"""The baseline's step above the candidate's, from a common start."""

from collections.abc import Callable
from dataclasses import replace

from ascend_viewer.analysis.compare.timing import Timing
from ascend_viewer.analysis.scoping import window_ns
from ascend_viewer.analysis.steps.overlap import overlap_in
from ascend_viewer.analysis.timeline.lanes import Timeline
from ascend_viewer.i18n import _
from ascend_viewer.model.profile import Rank
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.definitions.compare.change import Change
from ascend_viewer.tables.names import steps_text
from ascend_viewer.ui.pages.timeline.shown import ShownRank


def with_baseline(
    ranks: list[ShownRank], scope: Scope, timeline_of: Callable[[Rank], Timeline]
) -> list[ShownRank]:
    """Adds the baseline, aligned at each side's chosen or median step. This waits for imports."""
    if scope.baseline is None:
        return ranks
    change = Change(scope.baseline.keeping("step", "model"), scope.keeping("step", "model"))
    verdict = (
        change.verdict if change.step and all(s.rank.operators for s in change.scopes) else None
    )
    if verdict is None or not (timeline := timeline_of(scope.baseline.rank)).extent_ns:
        return ranks
    (old_span, old_title), (new_span, new_title) = map(_step_of, (verdict.before, verdict.after))
    base = next(shown for shown in ranks if shown.rank is scope.rank)
    start_ns = base.on_axis(*new_span)[0]
    above = ShownRank(scope.baseline.rank, "baseline", timeline, old_span[0] - start_ns)
    above.step_span = start_ns, start_ns + max(end - start for start, end in (old_span, new_span))
    above.caption = " · ".join(filter(None, (_("Baseline"), old_title)))
    base.caption = " · ".join(filter(None, (_("Candidate"), new_title)))
    return [above, base, *(shown for shown in ranks if shown is not base)]


def _step_of(timing: Timing) -> tuple[tuple[int, int], str]:
    scope, step = timing.scope, timing.typical_step
    span = None if step is None else window_ns(replace(scope, step=step))
    return span or overlap_in(scope).window.extent_ns, "" if step is None else steps_text(step)
