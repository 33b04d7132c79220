"""Where the time goes: in all, and step by step or rank by rank. A click picks a step or rank."""

from functools import partial

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLayout, QWidget

from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.i18n import _
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.cells import duration_text
from ascend_viewer.tables.definitions.headline import Figure, Headline
from ascend_viewer.tables.definitions.overview import PARTS, TimeSplit, slowest
from ascend_viewer.tables.names import STEP_CHOICE_NAMES
from ascend_viewer.ui.charts.stacks import Series, StackChart
from ascend_viewer.ui.pages.overview.clickable import PartFigure, ShareBar
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import Card, button, clear, label, row

PART_COLOURS = dict(zip(PARTS, ("computing", "communication", "idle"), strict=True))

_MOST_STEPS = 120


class StepsCard(Card):
    view_chosen = Signal(bool)
    """Whether the user asked for the ranks."""

    def __init__(self, state: AppState) -> None:
        super().__init__(_("Where the time goes"), padding=12)
        self.parts = {
            "computing": PartFigure(
                _("The time in which a compute kernel ran. Click for the operators.")
            ),
            "notOverlapped": PartFigure(
                _("The communication time that no computing overlaps. Click for details.")
            ),
            "free": PartFigure(
                _("The time with neither computing nor communication. Click for the gaps.")
            ),
            "preparing": PartFigure(
                _(
                    "The time from the framework's step mark to the step's first kernel, such as "
                    "loading data. If the device waits in it between steps, that is idle time "
                    "too. Click for the timeline."
                )
            ),
            "outside": PartFigure(
                _(
                    "The time before the first step, such as a set-up. No figure per step holds "
                    "it. Click for the timeline."
                )
            ),
        }
        self.bar, self.why_empty = ShareBar(), label(role="muted", wrap=True)
        self.chart = StackChart(_("Steps"), has_legend=False)
        self.switch = button("", lambda: self.view_chosen.emit(not self.shows_ranks), "link")
        self._kinds = row(spacing=4)
        self.body.removeWidget(self.heading)
        self.body.addLayout(row(self.heading, None, self.switch))
        self.body.addLayout(row(*self.parts.values(), None, spacing=4))
        for widget in (self.bar, self.chart, self.why_empty):
            self.body.addWidget(widget)
        self._kinds_row = QWidget()  # hidden when empty, since an empty layout would stretch
        self._kinds_row.setLayout(self._kinds)
        self.body.addWidget(self._kinds_row)
        self.body.setSizeConstraint(QLayout.SizeConstraint.SetMaximumSize)
        for at_first in (
            *self.parts.values(),
            self.bar,
            self.why_empty,
            self.switch,
            self._kinds_row,
        ):
            at_first.hide()
        self._state = state
        self.shows_ranks = False
        self.numbers: list[int] = []
        """The numbers of the drawn steps or, while ranks are drawn, their places in the profile."""
        self.chart.clicked.connect(self._pick)

    def set_split(self, scope: Scope, split: TimeSplit, ranks: Frame, by_rank: bool) -> None:
        """`ranks` has the rows of the `ranks` table, once all ranks have been read."""
        self._show_parts(split)
        has_steps, has_ranks = len(split.steps) > 1, len(ranks) > 1
        self.shows_ranks = has_ranks and (by_rank or not has_steps)
        self.switch.setText(_("Show the steps") if self.shows_ranks else _("Show the ranks"))
        self.switch.setVisible(has_steps and has_ranks)
        self.chart.setVisible(has_steps or has_ranks)
        self.bar.setVisible(bool(split.parts_ns) and not has_steps and not has_ranks)
        self.why_empty.setText(split.why_empty)
        self.why_empty.setVisible(not split.parts_ns)
        self.heading.setText(_("Where the time goes"))
        if self.shows_ranks:
            self._draw_ranks(scope, ranks)
        elif has_steps:
            self._draw_steps(scope, split.steps)

    def set_headline(self, headline: Headline, step_count: int) -> None:
        preparing = self.parts["preparing"]
        note = _("a step") if step_count > 1 else ""
        preparing.set(_("Preparing"), duration_text(headline.preparing_ns), note)
        preparing.setVisible(bool(headline.preparing_ns))
        self._list_kinds(headline.kinds)

    def _show_parts(self, split: TimeSplit) -> None:
        shares = {part: time_ns / split.total_ns for part, time_ns in split.parts_ns.items()}
        for part, title in PARTS.items():
            time, share = duration_text(split.parts_ns.get(part)), shares.get(part, 0)
            self.parts[part].set(_(title), time, f"{share:.1%}", PART_COLOURS[part])
            self.parts[part].setVisible(bool(share))
        self.bar.set_shares({PART_COLOURS[part]: share for part, share in shares.items()})
        self.parts["outside"].set(_("Outside steps"), duration_text(split.outside_ns), "")
        self.parts["outside"].setVisible(bool(split.outside_ns))

    def _list_kinds(self, kinds: dict[str, Figure]) -> None:
        clear(self._kinds)
        for kind, figure in kinds.items():
            part = PartFigure(figure.basis + "\n" + _("Click to look at them alone."))
            part.set(figure.title, figure.value, figure.note)
            part.clicked.connect(partial(self._toggle, kind))
            self._kinds.addWidget(part)
        self._kinds.addStretch(1)
        self._kinds_row.setVisible(bool(kinds))

    def _draw_steps(self, scope: Scope, all_steps: Frame) -> None:
        steps = slowest(all_steps, _MOST_STEPS)
        self.numbers = steps["step"].tolist()
        has_kinds = len(steps["kind"].compact().labels) > 1
        names = [
            _("Step {step}").format(step=number)
            + (f" · {_(STEP_CHOICE_NAMES[kind])}" if kind and has_kinds else "")
            for number, kind in zip(self.numbers, steps["kind"].tolist(), strict=True)
        ]
        self._draw(steps, names, steps["step"])
        if scope.step is not None:
            self.chart.highlight(steps["is_chosen"])
        if len(steps) < len(all_steps):
            self.heading.setText(_("Where the time goes (each bar is the slowest of several)"))

    def _draw_ranks(self, scope: Scope, ranks: Frame) -> None:
        ranks = ranks.assign(place=np.arange(len(ranks)))
        self.numbers = ranks["place"].tolist()
        numbers = np.where(known(ranks["rank"]), ranks["rank"], ranks["place"])
        self._draw(ranks, [_("Rank {0}").format(number) for number in numbers], numbers)
        own = scope.profile.ranks.index(scope.rank)
        self.chart.mark(self.numbers.index(own) if own in self.numbers else None)

    def _draw(self, times: Frame, names: list[str], numbers: np.ndarray) -> None:
        parts = [Series(_(PARTS[key]), colour, times[key]) for key, colour in PART_COLOURS.items()]
        self.chart.set_stacks(names, list(map(str, numbers.tolist())), parts)
        self.chart.setMaximumHeight(self.chart.tallest_px)
        self.chart.mark(None)

    def _pick(self, place: int) -> None:
        if not self.shows_ranks:
            self._toggle(self.numbers[place])
        elif scope := self._state.scope:
            self._state.show_rank(scope.profile.ranks[self.numbers[place]])

    def _toggle(self, choice: int | str) -> None:
        if scope := self._state.scope:
            self._state.change_scope(step=None if choice == scope.step else choice)
