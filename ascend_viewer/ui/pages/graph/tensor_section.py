"""A node's inputs and outputs in the inspector, with links to their producers and consumers."""

import re
from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QGridLayout, QLineEdit, QMenu, QPushButton, QSizePolicy, QWidget

from ascend_viewer.i18n import _
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.names import shortened
from ascend_viewer.ui.inspector.section import Section
from ascend_viewer.ui.pages.graph.listing import SelectedNode
from ascend_viewer.ui.pages.graph.tensors import (
    MOST_PER_SIDE,
    TensorLines,
    tensor_lines,
)
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.basics import (
    ElidedLabel,
    button,
    clear,
    column,
    label,
    literal,
    row,
    text_block,
    tooltip,
)

_MOST_NEIGHBOURS = 4
_MOST_IN_MENU = 200
_LONGEST_LINK = 28


class NodeTensors(Section):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self._chosen: SelectedNode | None = None
        self._looking_up = state.channel(self, outlives_scope=True)
        self.lines: list[TensorLines] = []
        self.index = QLineEdit(placeholderText=_("Index"), maxLength=12)
        self.index.setMaximumWidth(64)
        self.index.setAccessibleName(_("Show only the input and output with this index"))
        self.index.setToolTip(self.index.accessibleName())
        self.note = label(role="muted", wrap=True)
        self._tensors = column()
        self.body.addLayout(row(label(_("Origin and storage"), "heading"), None, self.index))
        self.body.addLayout(self._tensors)
        self.body.addWidget(self.note)
        self.index.textEdited.connect(self._look_up)

    def describe(self, scope: Scope | None, selection: Selection) -> tuple | None:
        chosen = selection.subject
        return (chosen, tensor_lines(chosen)) if isinstance(chosen, SelectedNode) else None

    def present(self, description: tuple) -> None:
        self._chosen, lines = description
        self._looking_up.drop()
        self.index.clear()
        self._show(lines)

    def _look_up(self, text: str) -> None:
        if self._chosen is not None:
            number = int(text) if re.fullmatch(r"\s*-?[0-9]+\s*", text) else -1
            index = number if text.strip() else None
            self._looking_up.run(partial(tensor_lines, self._chosen, index), self._show)

    def _show(self, lines: list[TensorLines]) -> None:
        assert self._chosen is not None
        self.lines, grid = lines, QGridLayout()
        grid.setVerticalSpacing(2)
        grid.setColumnStretch(0, 1)
        grid.setColumnStretch(1, 1)
        clear(self._tensors)
        self._tensors.addLayout(grid)
        is_pypto = self._chosen.graph.compiler == "PyPTO"
        titles = (
            (_("Unpadded tile"), _("Allocated tile")) if is_pypto else (_("Origin"), _("Storage"))
        )
        for place, title in enumerate(titles if lines else ()):
            grid.addWidget(label(title, "muted"), 0, place)
        for tensor in lines:
            self._add(grid, tensor)
        self.note.setText(self._note())
        self.note.setVisible(bool(self.note.text()))

    def _add(self, grid: QGridLayout, tensor: TensorLines) -> None:
        def add_line(widget: QWidget) -> None:
            grid.addWidget(widget, grid.rowCount(), 0, 1, 2)

        heading = ElidedLabel(tensor.title, "heading")
        heading.setContentsMargins(0, 5, 0, 0)
        add_line(heading)
        if tensor.origin:
            grid.addWidget(text_block(tensor.origin), line := grid.rowCount(), 0)
            grid.addWidget(text_block(tensor.storage), line, 1)
        if tensor.remarks:
            add_line(text_block("\n".join(tensor.remarks), "muted"))
        if tensor.full_shape:
            full = text_block(tensor.full_shape, "muted")
            add_line(_link(_("Full form"), lambda: full.setVisible(full.isHidden())))
            add_line(full)
            full.hide()
        for position in tensor.neighbours[:_MOST_NEIGHBOURS]:
            add_line(self._link_to(position, tensor.is_input))
        if (more := len(tensor.neighbours) - _MOST_NEIGHBOURS) > 0:
            menu = QMenu(self)
            rest = _link(_("{count:,} more").format(count=more), lambda: None)
            rest.setMenu(menu)
            rest.destroyed.connect(menu.deleteLater)
            menu.aboutToShow.connect(partial(self._list_in, menu, tensor.neighbours))
            add_line(rest)

    def _link_to(self, position: int, is_producer: bool) -> QPushButton:
        assert self._chosen is not None
        name = self._chosen.graph.nodes[position].label
        (short,) = shortened([name], _LONGEST_LINK)
        link = _link(f"{'←' if is_producer else '→'} {short}", partial(self._go_to, position))
        link.setToolTip(tooltip(name))
        return link

    def _list_in(self, menu: QMenu, positions: list[int]) -> None:
        assert self._chosen is not None
        menu.clear()
        for position in positions[_MOST_NEIGHBOURS:_MOST_IN_MENU]:
            title = literal(self._chosen.graph.nodes[position].label)
            menu.addAction(title, partial(self._go_to, position))

    def _go_to(self, position: int) -> None:
        assert self._chosen is not None
        address = self._chosen.address._replace(position=position)
        self.state.reveal("graph", Selection(None, subject=address))

    def _note(self) -> str:
        assert self._chosen is not None
        node = self._chosen.node
        if self.index.text().strip():
            return "" if self.lines else _("No input or output has this index.")
        if max(len(node.inputs), len(node.outputs)) > MOST_PER_SIDE:
            message = _("Type an index to see more (inputs: {inputs:,}, outputs: {outputs:,}).")
            return message.format(inputs=len(node.inputs), outputs=len(node.outputs))
        return "" if self.lines else _("The dump records no tensors for it.")


def _link(text: str, on_click: Callable[[], object]) -> QPushButton:
    """A link whose text does not widen the inspector, however long it is."""
    link = button(text, on_click, "link")
    link.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    return link
