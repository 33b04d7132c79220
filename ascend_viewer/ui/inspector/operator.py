"""What the inspector says of an operator, and of a group of them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ascend_viewer.analysis.communication.details import details_of
from ascend_viewer.analysis.kernels.pipes import pipe_ratios
from ascend_viewer.analysis.operators.columns import types_or_names
from ascend_viewer.analysis.operators.exposure import exposed_alone_ns
from ascend_viewer.columns.frame import cell
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.demangling import demangled
from ascend_viewer.model.profile import Rank
from ascend_viewer.model.schema import Role
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.cells import DASH, bytes_text, display, duration_text
from ascend_viewer.tables.definitions.operator_columns import COLLECTIVE
from ascend_viewer.tables.definitions.selection import duration_figures
from ascend_viewer.ui.charts.bars import Bar, BarChart
from ascend_viewer.ui.charts.histogram import Histogram, histogram_of
from ascend_viewer.ui.inspector.section import Section
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.basics import WrappedName, button, label, row
from ascend_viewer.ui.widgets.facts import FactList

Facts = Sequence[tuple[str, object]]


class Headline(Section):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.name, self.detail, self.facts = (
            WrappedName("title"),
            WrappedName("muted"),
            FactList(),
        )
        self.links = {
            page: button(title, lambda page=page: state.reveal(page, state.selection), "link")  # type: ignore[misc]
            for page, title in (
                ("timeline", _("Show on timeline")),
                ("operators", _("Show in table")),
            )
        }
        for widget in (self.name, self.detail, self.facts):
            self.body.addWidget(widget)
        self.body.addLayout(row(*self.links.values(), None, spacing=4))

    def describe(self, scope: Scope | None, selection: Selection) -> tuple[str, str, Facts] | None:
        rank = selection.rank
        if rank is not None and selection.operator is not None:
            name = rank.operators["name"][selection.operator] or ""
            kind = types_or_names(rank)[selection.operator] or DASH
            return demangled(kind), name, _operator_facts(rank, selection.operator)
        if rank is not None and selection.group is not None and len(selection.group):
            return (
                demangled(selection.title),
                selection.subtitle,
                _group_facts(rank, selection.group),
            )
        if rank is not None and selection.span_ns and selection.subject is None:
            return selection.title, "", _span_facts(rank, *selection.span_ns)
        return (selection.title, "", ()) if selection.title else None

    def present(self, description: tuple[str, str, Facts]) -> None:
        name, detail, facts = description
        self.name.setText(name)
        self.detail.setText(detail)
        self.detail.setVisible(detail not in ("", name))
        self.facts.set_facts(facts)
        self.facts.setVisible(bool(facts))
        selection = self.state.selection
        has_operators = selection is not None and selection.operator_rows is not None
        for link in self.links.values():
            link.setVisible(bool(facts) and has_operators)


class Collective(Section):
    title = N_("Collective")

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.facts = FactList()
        self.on_all_ranks = button(
            _("Show on all participating ranks"), self._show_on_all_ranks, "link"
        )
        self.body.addWidget(self.facts)
        self.body.addLayout(row(self.on_all_ranks, None))

    def describe(self, scope: Scope | None, selection: Selection) -> Facts | None:
        rank, index = selection.rank, selection.operator
        if rank is None or index is None or rank.operators["role"][index] != Role.COLLECTIVE:
            return None
        details = details_of(rank, np.array([index])).row(0)
        return [(c.heading, display(c, details[name])) for name, c in COLLECTIVE.items()]

    def present(self, description: Facts) -> None:
        self.facts.set_facts(description)
        profile = self.state.profile
        self.on_all_ranks.setVisible(profile is not None and len(profile.ranks) > 1)

    def _show_on_all_ranks(self) -> None:
        """Goes to the timeline, which adds the other ranks of the collective by itself."""
        if selection := self.state.selection:
            self.state.reveal("timeline", Selection(selection.rank, selection.operator))


class Durations(Section):
    title = N_("Durations")

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.histogram = Histogram()
        self.body.addWidget(self.histogram)

    def describe(self, scope: Scope | None, selection: Selection) -> Any:
        if selection.rank is None or selection.group is None or len(selection.group) < 2:
            return None
        return histogram_of(selection.rank.operators["duration_ns"][selection.group])

    def present(self, description: Any) -> None:
        self.histogram.set_bins(*description)


class Pipes(Section):
    title = N_("Pipe ratios")

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.chart = BarChart()
        self.body.addWidget(self.chart)
        self.setToolTip(
            _(
                "Each ratio is a share of the cores' busy cycles. Pipes work in parallel, so the "
                "ratios need not add up to 100%."
            )
        )

    def describe(self, scope: Scope | None, selection: Selection) -> list[Bar] | None:
        rows = selection.operator_rows
        if selection.rank is None or rows is None:
            return None
        ratios = pipe_ratios(selection.rank.operators, rows)
        return [Bar(name, ratio, f"{ratio:.1%}") for name, ratio in ratios.items()] or None

    def present(self, description: list[Bar]) -> None:
        self.chart.set_bars(description, full=1)


class Fusion(Section):
    title = N_("Fused from")

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.originals = label(wrap=True)
        self.facts = FactList()
        self.body.addWidget(self.originals)
        self.body.addWidget(self.facts)

    def describe(self, scope: Scope | None, selection: Selection) -> dict[str, Any] | None:
        if selection.rank is None or selection.operator is None:
            return None
        fusions = selection.rank.table("fusions")
        found = fusions["name"].isin(selection.rank.operators["name"][selection.operator] or "")
        return fusions.row(int(found.argmax())) if found.any() else None

    def present(self, description: dict[str, Any]) -> None:
        self.originals.setText((description["originals"] or DASH).replace(";", "\n"))
        self.facts.set_facts([(_("Memory"), bytes_text(description["total_bytes"]))])


def start_text(rank: Rank, start_ns: int | None) -> str:
    return DASH if start_ns is None else f"{(start_ns - rank.origin_ns) / 1e6:,.6f} ms"


def _span_facts(rank: Rank, start_ns: int, end_ns: int) -> Facts:
    """The start and duration of a span. A span of 1 ns is a moment, and has no duration."""
    duration = duration_text(end_ns - start_ns) if end_ns - start_ns > 1 else None
    return [(_("Duration"), duration), (_("Start Time"), start_text(rank, start_ns))]


def _operator_facts(rank: Rank, index: int) -> Facts:
    operator = rank.operators.row(index)
    return [
        (_("Duration"), duration_text(operator["duration_ns"])),
        (_("Exposed Time"), duration_text(cell(exposed_alone_ns(rank), index))),
        (_("Start Time"), start_text(rank, operator["start_ns"])),
        (_("Gap Before"), duration_text(operator["wait_ns"])),
        (_("Accelerator Core"), operator["core"]),
        (_("Block Num"), operator["blocks"] or None),
        (_("Stream"), operator["stream"]),
        (_("Model"), operator["model_name"] or operator["model"]),
        (_("Group"), operator["group"]),
    ]


def _group_facts(rank: Rank, rows: np.ndarray) -> Facts:
    figures = duration_figures(rank, rows)
    times = {
        _("Total Time"): "total_ns",
        _("Exposed Time"): "exposed_ns",
        _("Avg Time"): "mean_ns",
        _("Min Time"): "min_ns",
        _("p50"): "p50_ns",
        _("p95"): "p95_ns",
        _("Max Time"): "max_ns",
    }
    count = (_("Count"), f"{figures['count']:,}")
    return [count, *((title, duration_text(figures[name])) for title, name in times.items())]


SECTIONS = (Headline, Collective, Durations, Pipes, Fusion)
