"""Which curves are shown, and in which colours."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QCheckBox, QLabel, QMenu, QPushButton, QWidget

from ascend_viewer.analysis.memory import Curve
from ascend_viewer.i18n import _
from ascend_viewer.tables.cells import bytes_text
from ascend_viewer.tables.definitions.memory import curve_title
from ascend_viewer.ui import icons, theme
from ascend_viewer.ui.widgets.basics import ElidedLabel, clear, literal, row

_SWATCH_PX = 10


class Legend(QWidget):
    """Shown curves and the main component's have check boxes; a menu offers the rest."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._curves: Sequence[Curve] = ()
        self.choices: dict[str, bool] = {}
        """The curves that the user showed or hid, by component and level."""
        self.boxes: dict[tuple[str, str], QCheckBox] = {}
        self._line = row(spacing=16)
        self.menu = QMenu(self)
        self._more = QPushButton(_("More curves"))
        self._more.setMenu(self.menu)
        self.setLayout(row(self._line, self._more, spacing=16))

    @property
    def colours(self) -> dict[Curve, str]:
        """The colours of the curves that are shown."""
        return {curve: self._colour(curve) for curve in self._curves if self._is_shown(curve)}

    def set_curves(self, curves: Sequence[Curve]) -> None:
        self._curves = curves
        focused = next((key for key, box in self.boxes.items() if box.hasFocus()), None)
        self.boxes = {}
        clear(self._line)
        self.menu.clear()
        for curve in curves:
            title, swatch = (
                literal(curve_title(curve)),
                icons.swatch(self._colour(curve), _SWATCH_PX),
            )
            key = curve.component, curve.level
            choose = partial(self._choose, key)
            if curve.component == curves[0].component or self._is_shown(curve):
                self.boxes[key] = box = QCheckBox(title)
                box.setIcon(swatch)
                box.setChecked(self._is_shown(curve))
                box.toggled.connect(choose)
                self._line.addWidget(box)
            else:
                entry = f"{title}\t{bytes_text(curve.highest)}"
                self.menu.addAction(swatch, entry, partial(choose, True))
        self._more.setVisible(not self.menu.isEmpty())
        if focused in self.boxes:
            self.boxes[focused].setFocus()
        self.changed.emit()

    def _choose(self, key: tuple[str, str], is_shown: bool) -> None:
        self.choices[" ".join(key)] = is_shown
        # The box or menu entry that called is about to be replaced.
        QTimer.singleShot(0, self, lambda: self.set_curves(self._curves))

    def _is_shown(self, curve: Curve) -> bool:
        by_default = curve.component == self._curves[0].component and curve.level != "active"
        return self.choices.get(f"{curve.component} {curve.level}", by_default)

    def _colour(self, curve: Curve) -> str:
        colours = theme.current()
        if curve.component != self._curves[0].component:
            return theme.type_colour(f"{curve.component} {curve.level}")
        own = {"allocated": colours.accent, "reserved": colours.muted, "active": colours.better}
        return own[curve.level]


class BandLegend(QWidget):
    """The names of a stacked chart's bands. It gives way rather than widen the page."""

    def __init__(self) -> None:
        super().__init__()
        self._line = row(spacing=4)
        self.setLayout(self._line)

    def set_bands(self, bands: Sequence[tuple[str, str]]) -> None:
        clear(self._line)
        for name, colour in bands:
            mark = QLabel(pixmap=icons.swatch(colour, _SWATCH_PX).pixmap(_SWATCH_PX))
            self._line.addWidget(mark)
            self._line.addWidget(ElidedLabel(name, "muted"))
            self._line.addSpacing(10)
        self._line.addStretch(1)
