"""What the timeline's menus offer. Each is filled when it opens."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from ascend_viewer.analysis.timeline.lanes import Origin
from ascend_viewer.i18n import _
from ascend_viewer.ui.pages.timeline.commands import Commands
from ascend_viewer.ui.pages.timeline.finder import small_button
from ascend_viewer.ui.pages.timeline.rank_choice import RankChoice
from ascend_viewer.ui.pages.timeline.rows import Row, RowKind, track_key
from ascend_viewer.ui.pages.timeline.shown import Spot
from ascend_viewer.ui.pages.timeline.wording import slice_title
from ascend_viewer.ui.widgets.basics import literal

_MOST_JUMPS = 8
_MOST_RANKS_AT_ONCE = 16


def toolbar_buttons(commands: Commands, choice: RankChoice) -> dict[str, QPushButton]:
    def with_menu(title: str, hint: str, fill: Callable[[Commands, QMenu], None]) -> QPushButton:
        def open_menu() -> None:
            _pop_up(widget, widget.rect().bottomLeft(), partial(fill, commands))

        widget = small_button(f"{title} ▾", hint, open_menu)
        return widget

    fill_ranks = partial(fill_ranks_menu, choice)
    return {
        "ranks": with_menu(_("Ranks"), _("Show several ranks together"), fill_ranks),
        "lanes": with_menu(_("Lanes"), _("Expand, collapse or reset the lanes"), fill_lanes_menu),
        "markers": with_menu(_("Markers"), _("Add a marker, or go to one"), fill_markers_menu),
        "whole": small_button(_("Fit"), _("Show the whole run"), commands.view.time_range.reset),
        "picture": small_button("PNG", _("Save as PNG…"), commands.save_picture),
        "help": small_button("?", _("Keys"), commands.help.toggle),
    }


def attach_context_menus(commands: Commands) -> None:
    def open_menu(widget: QWidget, fill: Callable[..., None], at: QPoint) -> None:
        _pop_up(widget, at, lambda menu: fill(commands, menu, QPointF(at)))

    view = commands.view
    for widget, fill in ((view.canvas, fill_canvas_menu), (view.headers, fill_header_menu)):
        widget.customContextMenuRequested.connect(partial(open_menu, widget, fill))


def fill_canvas_menu(commands: Commands, menu: QMenu, point: QPointF) -> None:
    canvas, time_range = commands.view.canvas, commands.view.time_range
    if marker := commands.markers.at(point):
        _add(menu, _("Rename marker"), partial(commands.markers.rename, marker))
        _add(menu, _("Remove marker"), partial(commands.markers.remove, marker))
        return
    if spot := canvas.spot_at(point):
        if spot != canvas.marks.selected:
            commands.selector.select(spot)
        _add_slice_actions(commands, menu, spot)
        menu.addSeparator()
    _add(
        menu, _("Add a marker here"), partial(commands.markers.add, canvas.time_at(point.x())), "K"
    )
    _add(menu, _("Undo zoom"), time_range.undo, "Backspace")
    _add(menu, _("Show the whole run"), time_range.reset, "Home")
    _add(menu, _("Save as PNG…"), commands.save_picture)


def fill_header_menu(commands: Commands, menu: QMenu, point: QPointF) -> None:
    lanes = commands.view.lanes
    if placed := lanes.row_at(point.y()):
        row = placed.row
        if row.kind is RowKind.TRACK:
            title = _("Unpin") if row in lanes.pinned else _("Pin to the top")
            _add(menu, title, partial(lanes.toggle_pin, row))
            if len(lanes.ranks) > 1:
                _add(menu, _("Pin on every rank"), partial(_pin_everywhere, commands, row))
        if row.kind is not RowKind.RANK:
            _add(menu, _("Hide"), partial(lanes.hide, row))
        menu.addSeparator()
    fill_lanes_menu(commands, menu)


def fill_lanes_menu(commands: Commands, menu: QMenu) -> None:
    lanes = commands.view.lanes
    _add(menu, _("Expand all"), partial(lanes.fold_all, False))
    _add(menu, _("Collapse all"), partial(lanes.fold_all, True))
    _add(menu, _("Reset lanes"), lanes.reset)


def fill_ranks_menu(choice: RankChoice, commands: Commands, menu: QMenu) -> None:
    if (scope := commands.state.scope) is None:
        return
    ranks = scope.profile.ranks
    _switch(menu, _("Align on collectives"), choice.aligns, choice.set_aligning)
    if len(ranks) <= _MOST_RANKS_AT_ONCE:
        _add(menu, _("Show all ranks"), partial(choice.choose, ranks))
    _add(menu, _("Show only {rank}").format(rank=scope.rank.label), partial(choice.choose, []))
    menu.addSeparator()
    for rank in ranks:
        is_shown = rank in choice.ranks
        others = [other for other in choice.ranks if other is not rank]
        toggled = others if is_shown else [*others, rank]
        _switch(menu, rank.label, is_shown, lambda _on, toggled=toggled: choice.choose(toggled))  # type: ignore[misc]
        menu.actions()[-1].setEnabled(rank is not scope.rank)


def fill_markers_menu(commands: Commands, menu: QMenu) -> None:
    _add(menu, _("Add a marker"), commands.add_marker, "K")
    if markers := commands.state.markers:
        _add(menu, _("Remove all markers"), partial(commands.state.set_markers, ()))
        menu.addSeparator()
    for marker in sorted(markers, key=lambda marker: marker.time_ns):
        _add(menu, marker.name, partial(commands.markers.go_to, marker))


def _add_slice_actions(commands: Commands, menu: QMenu, spot: Spot) -> None:
    selector, name = commands.selector, spot.slice.name
    _add(menu, _("Zoom to the slice"), commands.fit, "F")
    _add(menu, _("Select its range"), selector.toggle_range_of_slice, "M")
    if spot.slice.origin is Origin.OPERATOR:
        _add(menu, _("Show in table"), commands.show_in_table, "T")
    if name and spot.slice.origin is not Origin.STEP:
        _add(menu, _("Find others of this name"), partial(commands.finder.find_name, name))
        _add(menu, _("Copy name"), partial(QGuiApplication.clipboard().setText, name))
    if len(commands.view.lanes.ranks) > 1:
        _add(
            menu, _("Use as base slice for L and R"), partial(setattr, selector, "base_slice", spot)
        )
    jumps = menu.addMenu(_("Follow an arrow"))

    def list_jumps() -> None:  # by then, the arrows of a newly selected slice have been found
        jumps.clear()
        for forward, sign in ((False, "←"), (True, "→")):
            for end in selector.far_ends(forward)[:_MOST_JUMPS]:
                jump = partial(selector.jump_to, Spot(spot.shown, end))
                _add(jumps, f"{sign} {slice_title(end)[:80]}", jump)
        if jumps.isEmpty():
            jumps.addAction(_("This slice has no arrows.")).setEnabled(False)

    jumps.aboutToShow.connect(list_jumps)


def _pin_everywhere(commands: Commands, row: Row) -> None:
    lanes, like = commands.view.lanes, row.tracks[0]
    keys = [track_key(shown, like) for shown in lanes.ranks]
    lanes.arrangement.pinned = [
        *(key for key in lanes.arrangement.pinned if key not in keys),
        *keys,
    ]
    lanes.rearrange()


def _pop_up(parent: QWidget, at: QPoint, fill: Callable[[QMenu], None]) -> None:
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    fill(menu)
    menu.popup(parent.mapToGlobal(at))


def _add(menu: QMenu, title: str, act: Callable[[], object], key: str = "") -> None:
    menu.addAction(literal(title) + (f"\t{key}" if key else "")).triggered.connect(lambda: act())


def _switch(menu: QMenu, title: str, is_on: bool, act: Callable[[bool], object]) -> None:
    action = menu.addAction(literal(title))
    action.setCheckable(True)
    action.setChecked(is_on)
    action.toggled.connect(act)
