"""The Passes tab: what each pass changed, or what differs between any two dumps."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtWidgets import QCheckBox, QFileDialog

from ascend_viewer.analysis.passes.diff import ADDED, CHANGED, REMOVED
from ascend_viewer.analysis.passes.history import History, Step
from ascend_viewer.analysis.passes.union import Union, union_of
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.profile import Profile
from ascend_viewer.store.graphs import dump_loader
from ascend_viewer.store.passes import has_passes, history_of
from ascend_viewer.tables.definitions.graphs.passes import brief_passes, changes_table
from ascend_viewer.ui.pages.graph.listing import Opened, profile_with
from ascend_viewer.ui.pages.graph.overlay import Overlay
from ascend_viewer.ui.pages.graph.panel import Panel, PanelOwner
from ascend_viewer.ui.pages.graph.stages import by_stage, same_function
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import column, row, splitter, text_block
from ascend_viewer.ui.widgets.chooser import Chooser
from ascend_viewer.ui.widgets.data_table import DataTable

_COLOURS = {ADDED: "better", REMOVED: "worse", CHANGED: "communication"}
_ANOTHER_FILE = object()


class _Other(NamedTuple):
    """The dump that the open one is compared with."""

    file: Path
    graph: str | None
    is_earlier: bool


class PassesPanel(Panel):
    """The Passes tab. While in front, it colours the drawing and adds the other dump's nodes."""

    title = N_("Passes")

    def __init__(self, state: AppState, owner: PanelOwner) -> None:
        super().__init__(state, owner)
        self._opened: Opened | None = None
        self._history: History | None = None
        self._union: Union | None = None
        self._other: _Other | None = None
        self._picked: _Other | None = None
        """The dump that the user chose. It stays while the user goes from dump to dump."""
        self._position: int | None = None
        self._reading = state.channel(self, outlives_scope=True)
        self._comparing = state.channel(self, outlives_scope=True)
        self.passes = DataTable(state, "graph-passes", filters=False)
        self.changes = DataTable(state, "graph-changes", filters=False)
        self.only_changing = QCheckBox(_("Only those with changes"))
        self.only_changing.setChecked(True)
        self.other, self.summary = Chooser(_("Compare with"), 24), text_block()
        self.passes.bar.insertWidget(0, self.only_changing)
        panes = splitter(state.settings, "graph-passes", (self.passes, 1), (self.changes, 1))
        self.setLayout(layout := column(heading := row(self.summary, self.other), panes, spacing=4))
        heading.setStretch(0, 1)
        layout.setStretch(1, 1)
        self.only_changing.toggled.connect(self._list_passes)
        self.passes.row_selected.connect(self._open_pass)
        self.other.box.activated.connect(self._pick_other)
        self.changes.row_selected.connect(self._select_node)
        self.changes.row_activated.connect(self._open_in_its_dump)

    def applies(self, opened: Opened) -> bool:
        return len(self._files) > 1

    def suits(self, opened: Opened) -> bool:
        """Whether the dumps are of passes, with no order to infer and no times to show."""
        is_plain = not opened.graph.awaits_inference and self.state.scope is None
        return is_plain and has_passes(self.state.graph_files)

    def show_graph(self, opened: Opened | None) -> None:
        self._comparing.drop()
        self._reading.drop()
        self._opened, self._union, self._other, self._position = opened, None, None, None
        self.changes.show_message("")
        self.summary.setText("")
        if self.is_in_front:
            self._fill()

    def show_node(self, position: int | None) -> None:
        self._position = position
        if union := self._union:
            is_changed = position in union.positions
            self.changes.select_row(union.positions.index(position or 0) if is_changed else None)

    def front_changed(self) -> None:
        if self._union:
            self._draw(self._union if self.is_in_front else None)
        elif self.is_in_front:
            self._fill()

    @property
    def _files(self) -> list[Path]:
        return [file for profile in self.state.profiles for file in profile.graph_files]

    def _fill(self) -> None:
        if opened := self._opened:
            if self.passes.table is None:
                self.passes.show_message(_("Comparing the passes…"))
            profile = profile_with(self.state, opened.dump.path)
            self._reading.run(partial(history_of, profile), self._show_history)

    def _show_history(self, history: History) -> None:
        assert self._opened is not None
        is_new, self._history = history is not self._history, history
        if is_new:
            self._picked = None
        if is_new or self.passes.table is None:
            self._list_passes()
        self.passes.setVisible(bool(history.passes))
        step, file = self._step, self._opened.dump.path
        self._mark_pass()
        if self._picked and self._picked.file != file:
            self._compare(self._in_order(self._picked.file))
        elif step and step.before and step.after:
            is_after = step.after.file == file
            self._compare(_Other(*(step.before if is_after else step.after)[:2], is_after))
        elif not history.passes and len(others := set(self._files) - {file}) == 1:
            self._compare(self._in_order(others.pop()))
        else:
            self._compare(None, step.summary if step else _("Choose a pass, or another dump."))

    @property
    def _step(self) -> Step | None:
        """The pass that made the open dump or, failing that, the one that starts from it."""
        if not (self._history and self._opened):
            return None
        return self._history.pass_of(self._opened.dump.path, self._opened.graph.name)

    def _list_passes(self) -> None:
        if self._history:
            self.passes.set_table(brief_passes(self._history, self.only_changing.isChecked()))
            self._mark_pass()

    def _mark_pass(self) -> None:
        if self._history and (table := self.passes.table):
            listed = [self._history.passes[index] for index in table.data["index"].tolist()]
            step = self._step
            self.passes.select_row(listed.index(step) if step in listed else None)

    def _open_pass(self, data_row: int) -> None:
        if self._history and self.passes.table:
            step = self._history.passes[self.passes.table.data["index"][data_row]]
            self._picked = None
            if moment := step.after or step.before:
                self.owner.open_dump(moment.file, moment.graph)

    def _in_order(self, file: Path) -> _Other:
        """Tells whether a dump precedes the open one. A file from elsewhere counts as later."""
        assert self._opened is not None
        files = [file for stage in by_stage(self._files).values() for file in stage]
        own = self._opened.dump.path
        is_earlier = file in files and own in files and files.index(file) < files.index(own)
        return _Other(file, self._opened.graph.name, is_earlier)

    def _pick_other(self) -> None:
        file = self.other.value
        if file is _ANOTHER_FILE:
            name = QFileDialog.getOpenFileName(self, _("Compare with"))[0]
            file = Path(name) if name else self._other and self._other.file
        if self._opened:
            self._picked = file and self._in_order(file)
            self._compare(self._picked, _("Choose a pass, or another dump."))

    def _compare(self, other: _Other | None, otherwise: str = "") -> None:
        opened = self._opened
        assert opened is not None
        self._comparing.drop()
        self._other, self._union = other, None
        self._offer_others()
        self.summary.setText(_("Comparing…") if other else otherwise)
        self.changes.show_message("" if other else _("Changed nodes are listed here."))
        if other is None:
            self._draw(None)
            return
        profile = profile_with(self.state, other.file)
        self._comparing.run(partial(_union, profile, opened, other), self._show_changes)

    def _offer_others(self) -> None:
        assert self._opened is not None
        own, current = self._opened.dump.path, self._other and self._other.file
        choices: list[tuple[str, object]] = [] if current else [(_("no dump"), None)]
        for title, files in by_stage(self._files).items():
            file = (
                current if current in files else same_function(files, own, self._opened.graph.name)
            )
            choices += [(title, file)] * (file != own)
        if current and current not in self._files:
            choices.append((current.name, current))
        self.other.set_choices([*choices, (_("Another file…"), _ANOTHER_FILE)], current)

    def _show_changes(self, found: Union | ProfileError) -> None:
        if isinstance(found, ProfileError):
            self.summary.setText(str(found))
            self._draw(None)
            return
        self._union, step, other = found, self._step, self._other
        text = found.diff.summary
        if step and other and any(m and m.file == other.file for m in (step.before, step.after)):
            text = _("{name}: {summary}").format(name=step.name, summary=step.summary)
        self.summary.setText(text)
        self.changes.set_table(changes_table(found.diff))
        self.show_node(self._position)
        if self.is_in_front:
            self._draw(found)

    def _draw(self, union: Union | None) -> None:
        self.owner.draw_instead(union and union.graph)
        self.owner.set_overlay(self, union and _overlay(union))

    def _select_node(self, data_row: int) -> None:
        if self._union:
            self.owner.select_node(self._union.positions[data_row])

    def _open_in_its_dump(self, data_row: int) -> None:
        """Opens the other dump at a node that only it has, so that the inspector can show it."""
        if not (self._union and self._opened and (other := self._other)):
            return
        if self._union.positions[data_row] >= len(self._opened.graph.nodes):
            change = self._union.diff.changes[data_row]
            self._picked = self._in_order(self._opened.dump.path)
            position = change.before if other.is_earlier else change.after
            self.owner.open_dump(other.file, other.graph, position)


def _union(profile: Profile, opened: Opened, other: _Other) -> Union | ProfileError:
    try:
        dump = dump_loader(profile)(other.file)
    except ProfileError as error:
        return error
    graph = (other.graph and dump.graph_named(other.graph)) or dump.main_graph
    return union_of(opened.graph, graph, other.is_earlier)


def _overlay(union: Union) -> Overlay:
    kinds = dict(zip(union.positions, (change.kind for change in union.diff.changes), strict=True))
    words = {kind: _(kind) for kind in _COLOURS}
    return Overlay(
        {position: _COLOURS[kind] for position, kind in kinds.items()},
        {position: words[kind] for position, kind in kinds.items()},
        [*((colour, words[kind]) for kind, colour in _COLOURS.items()), ("idle", _("unchanged"))],
    )


PANEL = PassesPanel
