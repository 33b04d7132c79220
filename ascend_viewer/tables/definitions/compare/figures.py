"""What else is compared: figures beside the step's time, and how the two captures were set up."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.compare.timing import Timing
from ascend_viewer.analysis.compare.verdict import Outcome, Verdict
from ascend_viewer.analysis.memory import peak_in
from ascend_viewer.analysis.scoping import within_steps
from ascend_viewer.analysis.steps.overlap import overlap_in
from ascend_viewer.analysis.structure.facts import model_facts
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.intervals import Intervals
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_, _, listed
from ascend_viewer.model.schema import USER_LEVEL
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.rank_summaries import job_of
from ascend_viewer.tables.cells import bytes_text, duration_text
from ascend_viewer.tables.definitions.compare.change import Change
from ascend_viewer.tables.definitions.summary import summarise
from ascend_viewer.tables.names import rank_numbers_of
from ascend_viewer.tables.table import Column, Kind, Table

_STEP_TITLES = {
    "train": N_("Training step"),
    "prefill": N_("Prefill step"),
    "decode": N_("Decode step"),
    "mixed": N_("Mixed step"),
    "forward": N_("Forward step"),
}
_MOST_NAMED_RANKS = 4
_FIGURE_COLUMNS = (
    Column("figure", N_("Figure"), is_coded=True),
    Column("unit", N_("Unit")),
    Column("baseline", N_("Baseline"), Kind.NUMBER),
    Column("candidate", N_("Candidate"), Kind.NUMBER),
    Column("percent", N_("Relative Difference"), Kind.NUMBER, unit="%"),
    Column("change", N_("Change"), is_coded=True),
)
_SETUP_COLUMNS = (
    Column("setting", N_("Setting"), is_coded=True),
    Column("baseline", N_("Baseline")),
    Column("candidate", N_("Candidate")),
)


class Figure(NamedTuple):
    title: str
    """English, marked with `N_`."""
    before: float
    after: float
    unit: str | None = None
    outcome: Outcome | None = None
    """Set only for times whose noise is known."""

    @property
    def percent(self) -> float:
        return 100 * (self.after / self.before - 1) if self.before else np.nan

    @property
    def texts(self) -> tuple[str, str]:
        before, after = self._text(self.before), self._text(self.after)
        if self.unit == "B" and before == after:
            return f"{self.before / 2**20:,.0f} MiB", f"{self.after / 2**20:,.0f} MiB"
        return before, after

    def _text(self, value: float) -> str:
        if self.unit == "µs":
            return duration_text(1000 * value)
        if self.unit == "B":
            return bytes_text(value)
        return f"{value:,.{0 if value >= 100 or value % 1 == 0 else 1}f}{self.unit or ''}"


class Setting(NamedTuple):
    title: str
    """English, marked with `N_`."""
    before: str
    after: str


class Line(NamedTuple):
    """A figure or a setting, translated."""

    title: str
    before: str
    after: str
    change: str = ""
    tone: str = ""
    """`better` or `worse`, if the change stands out from a noise."""


def also_compared(change: Change) -> list[Line]:
    """Returns the figures and settings to show beside the verdict.

    This reads host calls, memory and a job's other ranks.
    """
    tones = {Outcome.FASTER: "better", Outcome.SLOWER: "worse"}
    lines = [
        Line(
            _(one.title),
            *one.texts,
            f"{one.percent:+,.1f} %" if abs(one.percent) >= 0.05 else "",
            tones.get(one.outcome, "") if one.outcome else "",
        )
        for one in figures_of(change)[bool(change.verdict) :]
    ]
    settings = [*filter(None, [limiting_ranks(change)]), *settings_of(change)]
    return lines + [Line(_(one.title), one.before, one.after) for one in settings]


def figures_of(change: Change) -> list[Figure]:
    """Returns the figures that both sides have. This reads their host calls and memory."""
    found = list(_times(change))
    calls = change.types.baseline.calls, change.types.candidate.calls
    found.append(
        Figure(N_("Kernels a call") if change.is_benchmark else N_("Kernels a step"), *calls)
    )
    if (verdict := change.verdict) and not change.is_benchmark:
        before, after = _throughput(verdict, verdict.before), _throughput(verdict, verdict.after)
        for name, title, unit in (
            ("tokensPerSecond", N_("Tokens a second"), None),
            ("mfu", N_("MFU (estimated)"), "%"),
        ):
            if name in before and name in after:
                found.append(Figure(title, before[name], after[name], unit))
    if (old := peak_in(change.baseline)) and (new := peak_in(change.candidate)):
        found.append(Figure(N_("Peak memory"), old.bytes, new.bytes, "B"))
    if all(hosts := list(map(_host_calls, change.scopes, change.counts))):
        titles = N_("Host calls a step"), N_("Time in host calls a step")
        if change.is_benchmark:
            titles = N_("Host calls a call"), N_("Time in host calls a call")
        found += map(Figure, titles, hosts[0], hosts[1], (None, "µs"))
    return found


def settings_of(change: Change) -> list[Setting]:
    """Returns the settings that both sides state, and in which they differ."""
    before, after = map(_settings, change.scopes)
    shared = (title for title in before if title in after and before[title] != after[title])
    return [Setting(title, before[title], after[title]) for title in shared]


def limiting_ranks(change: Change) -> Setting | None:
    """Returns the limiting ranks of two jobs, or None for single ranks. This reads all ranks."""
    baseline, candidate = change.scopes
    if baseline.profile.ranks == candidate.profile.ranks or min(map(_size, change.scopes)) < 2:
        return None
    return Setting(N_("Limiting rank"), _limiting(baseline), _limiting(candidate))


def figures_table(change: Change) -> Table:
    figures = figures_of(change)
    data = Frame(
        figure=Text.of(one.title for one in figures),
        unit=Text.of(one.unit for one in figures),
        baseline=np.array([one.before for one in figures], float),
        candidate=np.array([one.after for one in figures], float),
        percent=np.array([one.percent for one in figures], float),
        change=Text.of(one.outcome and one.outcome.value for one in figures),
    )
    return Table(_FIGURE_COLUMNS, data)


def setup_table(change: Change) -> Table:
    settings = [*settings_of(change), *filter(None, [limiting_ranks(change)])]
    data = Frame(
        {c.key: Text.of(one[at] for one in settings) for at, c in enumerate(_SETUP_COLUMNS)}
    )
    why = _("The two sides state no difference in chip, versions or capture settings.")
    return Table(_SETUP_COLUMNS, data, why_empty=why)


def _times(change: Change) -> Iterator[Figure]:
    def of(title: str, verdict: Verdict) -> Figure:
        return Figure(title, verdict.before_ns / 1e3, verdict.after_ns / 1e3, "µs", verdict.outcome)

    if (verdict := change.verdict) and change.is_benchmark:
        yield of(N_("Device time of a call"), verdict)
        if change.step and min(change.counts) > 1:
            yield of(N_("From call to call"), change.step)._replace(outcome=None)
    elif verdict:
        for one in (verdict, *change.other_kinds):
            yield of(_STEP_TITLES.get(one.kind or "", N_("Step time")), one)
    sides = change.types.baseline, change.types.candidate
    if not any(side.lacks_durations for side in sides):
        yield Figure(
            N_("Sum of kernel times"), sides[0].total_ns / 1e3, sides[1].total_ns / 1e3, "µs"
        )


def _throughput(verdict: Verdict, timing: Timing) -> dict[str, float]:
    scope = timing.scope
    if not scope.rank.operators or scope.without("step").filters:
        return {}
    if verdict.kind and len(timing.numbers):
        is_whole = len(timing.numbers) == np.ptp(timing.numbers) + 1
        span = int(timing.numbers.min()), int(timing.numbers.max())
        scope = replace(scope, step=span if is_whole else verdict.kind)
    return {name: fact.value for name, fact in model_facts(scope).items() if fact.value > 0}


def _host_calls(scope: Scope, steps: int) -> tuple[float, ...]:
    """The CANN calls in a step, and the µs in which any of them ran. Empty without calls."""
    calls = scope.rank.table("calls").select("start_ns", "duration_ns", "level")
    calls = calls.take(~calls["level"].isin(USER_LEVEL) & (calls["duration_ns"] >= 0))
    window = overlap_in(within_steps(scope)).window  # without the program's start and end
    if not (calls := calls.take(window.holds(calls["start_ns"]))):
        return ()
    busy = Intervals.union_of(calls["start_ns"], calls["start_ns"] + calls["duration_ns"])
    return len(calls) / steps, busy.total_ns / steps / 1e3


def _settings(scope: Scope) -> dict[str, str]:
    facts, summary = scope.rank.facts, summarise(scope)
    layout = " · ".join(
        f"{r.upper()} {n}" for r, n in (facts.parallel_sizes or {}).items() if n > 1
    )
    options = facts.host_options and ", ".join(facts.host_options.split())
    values = {
        N_("Chip"): None if summary.chip_assumed else summary.chip,
        N_("Cube cores"): facts.cube_cores,
        N_("Vector cores"): facts.vector_cores,
        N_("Core clock"): facts.core_mhz and f"{facts.core_mhz:,.0f} MHz",
        N_("CANN version"): facts.cann_version,
        N_("Framework"): facts.framework,
        N_("Profiling level"): summary.level,
        N_("Metrics"): facts.metrics,
        N_("Profiler options"): options if options is None else options or _("none"),
        N_("Ranks"): facts.world_size,
        N_("Parallelism"): layout or None,
    }
    return {title: str(value) for title, value in values.items() if value is not None}


def _size(scope: Scope) -> int:
    return len(scope.profile.ranks)


def _limiting(scope: Scope) -> str:
    limits, numbers = job_of(scope).limits, rank_numbers_of(scope)
    if not limits:
        return _("none")
    ranks = [str(numbers[place]) for place in limits[0].ranks]
    return listed(ranks, _MOST_NAMED_RANKS)
