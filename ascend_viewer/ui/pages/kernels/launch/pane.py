"""One launch of a kernel capture: its verdict, what to fix, and tabs of evidence."""

from dataclasses import replace
from typing import Any, NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QGridLayout

from ascend_viewer.analysis.diagnosis.rules.launches import faults_of, launch_answer
from ascend_viewer.analysis.kernels.chips import Chip, likeliest_chip
from ascend_viewer.analysis.kernels.launch import Launch, launches_of
from ascend_viewer.i18n import N_, _, ngettext, paragraph
from ascend_viewer.model.demangling import demangled
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.profiles import has_early_listing
from ascend_viewer.store.rounds import rounds_of
from ascend_viewer.tables.cells import DASH, duration_text
from ascend_viewer.tables.definitions.findings import words
from ascend_viewer.ui.pages.kernels.chip import ChipTab
from ascend_viewer.ui.pages.kernels.launch.code import InstructionsTab, SourceTab
from ascend_viewer.ui.pages.kernels.launch.cores import CoresTab
from ascend_viewer.ui.pages.kernels.launch.memory import MemoryTab
from ascend_viewer.ui.pages.kernels.launch.roofline import RooflineTab
from ascend_viewer.ui.pages.kernels.launch.rounds import CountersTab, RoundsTab
from ascend_viewer.ui.pages.kernels.launch.stalls import StallsTab
from ascend_viewer.ui.pages.kernels.launch.tab import LaunchTab
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import Card, ElidedLabel, button, clear, label, row, text_block
from ascend_viewer.ui.widgets.tabs import Tabs

_MOST_FAULTS = 3
_LAUNCH_LETTERS = 30


class _ChipTab(LaunchTab):
    title = N_("Chip")

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.form = ChipTab(state)
        self.body.addWidget(self.form)

    def describe(self, scope: Scope, launch: Launch) -> Chip | None:
        is_measured = launch.cores and not launch.facts["is_simulated"]
        return likeliest_chip(scope) if is_measured else None

    def present(self, description: Chip) -> None:
        self.form.present(description)


_TABS = (
    *(CoresTab, MemoryTab, StallsTab, RooflineTab, InstructionsTab, SourceTab),
    *(RoundsTab, CountersTab, _ChipTab),
)


class Description(NamedTuple):
    launches: list[str]
    number: int
    name: str
    subtitle: str
    verdict: str
    faults: list[tuple[str, str]]
    """What fixing each can save, and its words."""
    of_tabs: list[Any]


class LaunchPane(Card):
    launch_chosen = Signal(int)
    tab_chosen = Signal(str)
    """Its title, in English."""

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.name, self.subtitle = ElidedLabel(role="title"), ElidedLabel(role="muted")
        self.launches = QComboBox(maxVisibleItems=20, minimumContentsLength=_LAUNCH_LETTERS)
        self.launches.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.launches.setAccessibleName(_("Launches"))
        self.to_findings = button(_("All findings"), lambda: state.reveal("findings"), "link")
        self.to_timeline = button(_("Show on timeline"), lambda: state.reveal("timeline"), "link")
        self.verdict, self._faults = text_block(role="heading"), QGridLayout()
        self._faults.setVerticalSpacing(3)
        self._faults.setHorizontalSpacing(12)
        self._faults.setColumnStretch(1, 1)
        self.tabs, self.details = Tabs(), [tab(state) for tab in _TABS]
        self.shown: Description | None = None
        self._state = state
        title = row(
            self.name, self.subtitle, self.to_timeline, self.to_findings, self.launches, spacing=12
        )
        title.setStretch(1, 1)
        self.body.addLayout(title)
        self.body.addWidget(self.verdict)
        self.body.addLayout(self._faults)
        self.body.addWidget(self.tabs)
        self.body.addWidget(self.tabs.stack, 1)
        self.body.addStretch()
        for tab in self.details:
            self.tabs.stack.addWidget(tab)
        self._is_presenting = False
        self._previewed = ""
        """The title of a preview's tab, which stays in front when the others arrive."""
        self.launches.activated.connect(self.launch_chosen)
        self.tabs.currentChanged.connect(self._on_tab)

    def describe(self, scope: Scope, number: int) -> Description | None:
        """Gathers what to show, in a background thread. An unknown number means the first."""
        if not (launches := launches_of(scope.rank)):
            return None
        launch = launches[number if number in range(len(launches)) else 0]
        scope, chip = replace(scope, launch=launch.number), likeliest_chip(scope)
        answer = words(launch_answer(launch))
        faults = []
        for fault in list(faults_of(launch, chip).values())[:_MOST_FAULTS]:
            observed = words(fault.observed)
            caveat = (
                _("This assumes a {chip}.").format(chip=chip.name)
                if fault.rests_on_chip and chip.is_assumed
                else ""
            )
            text = paragraph(
                *filter(None, (observed if observed != answer else "", caveat, words(fault.advice)))
            )
            share = fault.saving_ns / (launch.duration_ns or launch.cores.slowest_ns or 1)
            faults.append((_("Saves up to {share:.0%}").format(share=share), text))
        return Description(
            [
                f"{one.number}  {one.title or DASH}  {duration_text(one.duration_ns)}"
                for one in launches
            ],
            launch.number,
            demangled(launch.title or "") if launch.facts["name"] else scope.profile.name,
            _subtitle(scope, launch),
            answer,
            faults,
            [tab.describe(scope, launch) for tab in self.details],
        )

    def preview(self, scope: Scope, number: int) -> Description | None:
        """In a background thread: the instructions of a capture whose trace is still being read."""
        if not has_early_listing(scope.rank):
            return None
        scope = replace(scope, launch=number)
        of_tabs = [
            tab.listing(scope) if isinstance(tab, InstructionsTab) else None for tab in self.details
        ]
        waiting = _("Reading the trace. The verdict and the other tabs will follow.")
        return Description([], number, scope.profile.name, "", waiting, [], of_tabs)

    def present(self, description: Description, wanted_tab: str) -> None:
        self.shown = description._replace(of_tabs=[])
        self.name.setText(description.name)
        self.subtitle.setText(description.subtitle)
        self.verdict.setText(description.verdict)
        self.launches.clear()
        self.launches.addItems(description.launches)
        self.launches.setCurrentIndex(description.number)
        self.launches.setVisible(len(description.launches) > 1)
        self.to_findings.setVisible(bool(description.faults))
        scope = self._state.scope
        self.to_timeline.setVisible(bool(scope and scope.rank.provides("instruction_runs")))
        clear(self._faults)
        for line, (saving, text) in enumerate(description.faults):
            self._faults.addWidget(label(saving, "warning"), line, 0, Qt.AlignmentFlag.AlignTop)
            self._faults.addWidget(text_block(text), line, 1)
        shown = []
        for tab, of_tab in zip(self.details, description.of_tabs, strict=True):
            if of_tab is None:
                tab.release()
            else:
                tab.present(of_tab)
                shown.append(tab)
        wanted_tab = wanted_tab or self._previewed
        chosen = next((tab for tab in shown if tab.title == wanted_tab), next(iter(shown), None))
        self._previewed = chosen.title if chosen and not description.launches else ""
        self._is_presenting = True
        self.tabs.set_panes([(_(tab.title), tab) for tab in shown], chosen)
        self._is_presenting = False
        for part in (self.tabs, self.tabs.stack):
            part.setVisible(bool(shown))

    def release(self) -> None:
        for tab in self.details:
            tab.release()

    def _on_tab(self) -> None:
        if not self._is_presenting and isinstance(
            tab := self.tabs.stack.currentWidget(), LaunchTab
        ):
            self.tab_chosen.emit(tab.title)


def _subtitle(scope: Scope, launch: Launch) -> str:
    facts, rounds = launch.facts, rounds_of(scope)
    blocks = ngettext("{count:,} block", "{count:,} blocks", facts["blocks"] or 0)
    parts = [
        launch.duration_ns and duration_text(launch.duration_ns),
        facts["is_simulated"] and _("simulated"),
        facts["type"] and _(facts["type"]),
        facts["blocks"] and blocks.format(count=facts["blocks"]),
        facts["mhz"] and f"{facts['mhz']:,.0f} MHz",
    ]
    if len(rounds) > 1:
        first, last = (duration_text(one.launch.duration_ns) for one in (rounds[0], rounds[-1]))
        text = _("{count} tuning rounds, from {first} to {last}")
        parts.append(text.format(count=len(rounds), first=first, last=last))
    return " · ".join(str(part) for part in parts if part)
