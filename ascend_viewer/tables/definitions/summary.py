"""What a rank is, in a few figures."""

from dataclasses import dataclass
from datetime import datetime

from ascend_viewer.analysis.operators.columns import lacks_types, type_notices
from ascend_viewer.analysis.operators.reported import disagreements
from ascend_viewer.analysis.steps.boundaries import step_numbers, steps_of
from ascend_viewer.i18n import _, ngettext
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.profile import Rank
from ascend_viewer.model.scope import Scope
from ascend_viewer.model.sources import Facts


@dataclass(frozen=True)
class RankSummary:
    """A rank in a few figures. A figure that is not known is None."""

    rank: int | None
    device: int | None
    chip: str | None
    chip_assumed: bool
    level: int | None
    operators: int
    steps: int | None
    steps_inferred: bool
    tasks: str = ""
    """For a PyPTO run, which has no operators: a line on its tasks."""

    @property
    def chip_text(self) -> str | None:
        return _("{chip} (assumed)").format(chip=self.chip) if self.chip_assumed else self.chip

    @property
    def line(self) -> str:
        operators = ngettext("{count:,} operator", "{count:,} operators", self.operators)
        parts = [self.tasks or operators.format(count=self.operators)]
        if self.steps and self.steps_inferred:
            steps = ngettext("{count:,} inferred step", "{count:,} inferred steps", self.steps)
            parts.append(steps.format(count=self.steps))
        elif self.steps:
            steps = ngettext("{count:,} step", "{count:,} steps", self.steps)
            parts.append(steps.format(count=self.steps))
        if self.chip_text:
            parts.append(self.chip_text)
        if self.level is not None:
            parts.append(_("level {level}").format(level=self.level))
        return " · ".join(parts)


def summarise(scope: Scope) -> RankSummary:
    from ascend_viewer.analysis.kernels.chips import chip_of

    rank = scope.rank
    facts, steps = rank.facts, steps_of(rank)
    chip, is_assumed = facts.chip, False
    if scope.chip or (chip is None and rank.operators and not rank.process.raw_source):
        chip, is_assumed = chip_of(scope).name, not scope.chip
    elif chip and facts.cube_cores and not (found := chip_of(scope)).name.startswith(chip):
        chip = found.name  # an A3 states that it is a 910B, but some have a clock of their own
    is_level_0 = lacks_types(rank) and not facts.omits_types
    if rank.provides("kernel_launches"):  # which has neither levels nor steps
        count = len(rank.operators)
        return RankSummary(None, facts.device, chip, is_assumed, None, count, None, False)
    if rank.table("pypto_tasks"):
        from ascend_viewer.tables.definitions.pypto.verdict import run_line

        return RankSummary(None, None, chip, is_assumed, None, 0, None, False, run_line(rank))
    return RankSummary(
        facts.rank,
        facts.device,
        chip,
        is_assumed,
        0 if facts.level is None and is_level_0 else facts.level,
        len(rank.operators),
        len(step_numbers(rank)) or None,
        steps.is_inferred,
    )


def started_text(facts: Facts) -> str | None:
    """When the capture began, in local time. None on the monotonic clock, which has no date."""
    moment = datetime.fromtimestamp(max((facts.capture_start_ns or 0) // 10**9, 0))
    return f"{moment:%Y-%m-%d %H:%M:%S}" if moment.year > 2000 else None


def rank_notices(rank: Rank) -> list[Notice]:
    """Returns the notices of the sources read so far, and those on the operators themselves."""
    steps = steps_of(rank)
    is_only_reported = not rank.operators and rank.table("reported_operators")
    return in_order_of_severity(
        [
            *rank.notices,
            *([Notice.of("synthetic")] if rank.facts.synthetic else []),
            *type_notices(rank),
            *disagreements(rank),
            *([Notice.of("reported-figures", table=_("Operators"))] if is_only_reported else []),
            *([Notice.of("steps-inferred", count=len(steps))] if steps.is_inferred else []),
        ]
    )


def in_order_of_severity(notices: list[Notice]) -> list[Notice]:
    """Worst first, and each only once."""
    order = ("error", "warning", "info")
    return sorted(dict.fromkeys(notices), key=lambda notice: order.index(notice.severity))


def scope_notices(scope: Scope) -> list[Notice]:
    return in_order_of_severity([*scope.profile.notices, *rank_notices(scope.rank)])
