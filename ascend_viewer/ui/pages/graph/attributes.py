"""A node's attributes in the inspector: the operator's own, and the compiler's bookkeeping."""

import re
from collections.abc import Iterator
from typing import Any

from PySide6.QtCore import Qt

from ascend_viewer.i18n import N_
from ascend_viewer.model.graph import Node
from ascend_viewer.model.scope import Scope
from ascend_viewer.ui.inspector.section import Section
from ascend_viewer.ui.pages.graph.listing import SelectedNode
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.basics import ElidedLabel, WrappedName, clear, column, row

_BOOKKEEPING = re.compile(
    r"^(_|tvm_|tbe_|ub_|continuous_|is_(input_const|first_node|last_node)|INPUT_IS|OUTPUT_IS|Owner)"
    r"|^(fusion_scope|imply_type|isCheckSupported|framework_type|op_para_size)$"
    r"|^(LxFusionOptimized|core_type_value)$|_pattern$|_kernelname$"
    r"|^(compile_info|globalworkspace)_|^(input_para_type_list|is_preprocessed|optionalInputMode)$"
    r"|^(negative_index_support|support_dynamicshape|wspMode)$"
)
_SHORT = 32
_MOST_LINES = 300


class _AttributeList(Section):
    is_bookkeeping = False

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.values: dict[str, str] = {}
        self._lines = column(spacing=3)
        self.body.addLayout(self._lines)

    def describe(self, scope: Scope | None, selection: Selection) -> dict[str, str] | None:
        chosen = selection.subject
        if not isinstance(chosen, SelectedNode):
            return None
        return attribute_texts(chosen.node, self.is_bookkeeping) or None

    def present(self, description: dict[str, str]) -> None:
        """Lists the attributes. A long name or value gets a line of its own."""
        self.values = description
        clear(self._lines)
        for name, value in description.items():
            if len(name) + len(value) <= _SHORT:
                self._lines.addLayout(row(ElidedLabel(name, "muted"), None, ElidedLabel(value)))
            else:
                self._lines.addWidget(_text(name, "muted"))
                self._lines.addWidget(shown := _text(value, ""))
                shown.setAlignment(Qt.AlignmentFlag.AlignRight)


class NodeAttributes(_AttributeList):
    title = N_("Attributes")


class CompilerAttributes(_AttributeList):
    title = N_("Compiler's attributes")
    is_bookkeeping = True


def attribute_texts(node: Node, is_bookkeeping: bool) -> dict[str, str]:
    """The operator's or the compiler's attributes as text. Groups become `group.member`."""
    chosen = {
        name: value
        for name, value in sorted(node.attributes.items())
        if bool(_BOOKKEEPING.search(name)) == is_bookkeeping
    }
    lines = list(_lines(chosen, ""))
    rest = [(f"… {len(lines) - _MOST_LINES:,}", _value_text(dict(lines[_MOST_LINES:])))]
    return dict(lines[:_MOST_LINES] + rest if len(lines) > _MOST_LINES else lines)


def _lines(group: dict[str, Any], prefix: str) -> Iterator[tuple[str, str]]:
    for name, value in group.items():
        if isinstance(value, dict) and value and not prefix:
            yield from _lines(value, f"{name}.")
        else:
            yield prefix + name, _value_text(value)


def _value_text(value: Any, depth: int = 0) -> str:
    if isinstance(value, list | dict) and depth > 8:
        return "…"
    if isinstance(value, list):
        return f"[{', '.join(_value_text(item, depth + 1) for item in value)}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{k}: {_value_text(v, depth + 1)}' for k, v in value.items())}}}"
    if isinstance(value, bool):
        return str(value).lower()
    return "–" if value is None else str(value) or '""'


def _text(text: str, role: str) -> WrappedName:
    widget = WrappedName(role)
    widget.setText(text)
    return widget
