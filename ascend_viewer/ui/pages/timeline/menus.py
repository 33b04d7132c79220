"""What the timeline's menus offer. Each is filled when it opens."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QAbstractButton, QMenu, QPushButton, QWidget

from ascend_viewer.analysis.timeline.lanes import Origin, TrackKind
from ascend_viewer.analysis.timeline.structure import part_named
from ascend_viewer.i18n import _
from ascend_viewer.ui.pages.timeline.commands import Commands
from ascend_viewer.ui.pages.timeline.peers import is_collective
from ascend_viewer.ui.pages.timeline.rank_choice import MOST_RANKS
from ascend_viewer.ui.pages.timeline.rows import Row, RowKind, track_key
from ascend_viewer.ui.pages.timeline.shown import Spot
from ascend_viewer.ui.pages.timeline.wording import slice_title
from ascend_viewer.ui.widgets.basics import icon_button, literal

_MOST_JUMPS = 8


def toolbar_buttons(commands: Commands) -> dict[str, QAbstractButton]:
    def with_menu(title: str, hint: str, fill: Callable[[Commands, QMenu], None]) -> QPushButton:
        widget = QPushButton(title)
        widget.setToolTip(hint)
        widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        widget.setMenu(menu := QMenu(widget))
        menu.aboutToShow.connect(menu.clear)
        menu.aboutToShow.connect(partial(fill, commands, menu))
        return widget

    return {
        "ranks": with_menu(_("Ranks"), _("Show several ranks together"), fill_ranks_menu),
        "lanes": with_menu(_("Lanes"), _("Merge, expand or collapse lanes"), fill_lanes_menu),
        "markers": with_menu(_("Markers"), _("Add a marker, or go to one"), fill_markers_menu),
        "path": commands.path.button,
        "whole": icon_button(
            "zoom-to-fit", _("Show the whole run"), commands.view.time_range.reset
        ),
        "picture": icon_button("save-picture", _("Save as PNG…"), commands.save_picture),
        "help": icon_button("help", _("Keys and gestures"), commands.help.toggle),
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
    streams = [
        s[0] for shown in lanes.ranks for s in shown.sections if s[0].kind is TrackKind.STREAM
    ]
    if streams:
        is_merged = any(track.is_merged for track in streams)
        _switch(menu, _("Merge streams"), is_merged, commands.choice.set_merging)
    _add(menu, _("Expand all"), partial(lanes.fold_all, False))
    _add(menu, _("Collapse all"), partial(lanes.fold_all, True))
    _add(menu, _("Reset lanes"), commands.reset_lanes)


def fill_ranks_menu(commands: Commands, menu: QMenu) -> None:
    if (scope := commands.state.scope) is None:
        return
    choice, ranks = commands.choice, scope.profile.ranks
    _switch(menu, _("Align clocks by collectives"), choice.aligns, choice.set_aligning)
    if len(ranks) <= MOST_RANKS:
        _add(menu, _("Show all ranks"), partial(choice.choose, ranks))
    _add(menu, _("Show only {rank}").format(rank=scope.rank.label), partial(choice.choose, []))
    _add(menu, _("Show the ranks of the selected collective"), commands.show_on_all_ranks, "C")
    menu.actions()[-1].setEnabled(is_collective(commands.view.canvas.marks.selected))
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
    _add(menu, _("Select its time as the range"), selector.toggle_range_of_slice, "M")
    if spot.slice.origin is Origin.OPERATOR:
        _add(menu, _("Show in table"), commands.show_in_table, "T")
    if is_collective(spot) and (profile := commands.state.profile) and len(profile.ranks) > 1:
        _add(menu, _("Show on all participating ranks"), commands.show_on_all_ranks, "C")
    if spot.slice.origin is Origin.STRUCTURE:
        _add(
            menu,
            _("Limit every page to it"),
            partial(commands.state.change_scope, **part_named(name)),
        )
    if name and not spot.slice.track.kind.is_outline:
        _add(menu, _("Find others of this name"), partial(commands.finder.find_name, name))
        _add(menu, _("Copy name"), partial(QGuiApplication.clipboard().setText, name))
    if len(commands.view.lanes.ranks) > 1:
        _add(
            menu,
            _("Align other ranks to this (then L or R)"),
            partial(setattr, selector, "base_slice", spot),
        )
    jumps = menu.addMenu(_("Follow an arrow"))

    def list_jumps() -> None:  # by then, the arrows of a newly selected slice have been found
        jumps.clear()
        for forward, sign in ((False, "←"), (True, "→")):
            for end in selector.far_ends(forward)[:_MOST_JUMPS]:
                where = "" if end.shown is spot.shown else f"{end.shown.rank.label}: "
                title = f"{sign} {where}{slice_title(end.slice)[:80]}"
                _add(jumps, title, partial(selector.jump_to, end))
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
