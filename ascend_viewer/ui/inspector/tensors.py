"""The inspector's lists of an operator's tensors."""

from ascend_viewer.i18n import N_, _
from ascend_viewer.model.scope import Scope
from ascend_viewer.model.tensors import Tensor, parse_tensors
from ascend_viewer.ui.inspector.section import Section
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.basics import button, row
from ascend_viewer.ui.widgets.facts import FactList

_SHOWN_AT_FIRST = 6
_SHOWN_A_CLICK = 100


class Inputs(Section):
    title = N_("Inputs")
    side = "input"

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self._tensors: tuple[Tensor, ...] = ()
        self.facts = FactList()
        self.more = button("", lambda: self._show(len(self.facts.facts) + _SHOWN_A_CLICK), "link")
        self.body.addWidget(self.facts)
        self.body.addLayout(row(None, self.more))

    def describe(self, scope: Scope | None, selection: Selection) -> tuple[Tensor, ...] | None:
        if selection.rank is None or selection.operator is None:
            return None
        operators, parts = selection.rank.operators, ("shapes", "types", "formats")
        cells = (operators[f"{self.side}_{part}"][selection.operator] for part in parts)
        return parse_tensors(*cells) or None

    def present(self, description: tuple[Tensor, ...]) -> None:
        self._tensors = description
        self._show(_SHOWN_AT_FIRST)

    def _show(self, count: int) -> None:
        shown = enumerate(self._tensors[:count])
        self.facts.set_facts((str(index), _tensor_text(tensor)) for index, tensor in shown)
        self.more.setText(_("{count:,} more").format(count=len(self._tensors) - count))
        self.more.setVisible(len(self._tensors) > count)


class Outputs(Inputs):
    title = N_("Outputs")
    side = "output"


def _tensor_text(tensor: Tensor) -> str:
    if not tensor.shape and "UNDEFINED" in (tensor.data_type or ""):
        return _("absent")
    shape = "?" if tensor.shape is None else "×".join(map(str, tensor.shape)) or _("scalar")
    layout = tensor.format and tensor.format.removeprefix("FORMAT_")
    return "  ".join(filter(None, (shape, tensor.data_type, layout)))


SECTIONS = (Inputs, Outputs)
