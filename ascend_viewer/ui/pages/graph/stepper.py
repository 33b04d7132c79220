"""Going through the order one operation at a time."""

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QSlider, QWidget

from ascend_viewer.i18n import _
from ascend_viewer.ui.widgets.basics import button, label, row

_PLAY_EVERY_MS = 450


class Stepper(QWidget):
    stepped = Signal(int)
    """How many operations have been visited."""

    def __init__(self) -> None:
        super().__init__()
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName(_("Order"))
        self.back = button(_("Previous"), lambda: self._go(self.step - 1))
        self.forward = button(_("Next"), lambda: self._go(self._next()))
        self.play = button(_("Play"), self._toggle_playing)
        self.position = label(role="muted")
        self._timer = QTimer(self, interval=_PLAY_EVERY_MS)
        for widget in (self.back, self.forward):
            widget.setAutoRepeat(True)
        self.setLayout(
            row(self.back, self.forward, self.play, self.slider, self.position, spacing=4)
        )
        self._timer.timeout.connect(lambda: self.slider.setValue(self.step + 1))
        self.slider.valueChanged.connect(self._on_moved)
        self.reset(0)

    @property
    def step(self) -> int:
        return self.slider.value()

    @property
    def part_way(self) -> int | None:
        """The step, or None at the end."""
        return self.step if self.step < self.slider.maximum() else None

    def reset(self, count: int) -> None:
        """Go to the last of `count` operations, where every shape is shown."""
        self.slider.blockSignals(True)
        self.slider.setRange(0, count)
        self.slider.setValue(count)
        self.slider.blockSignals(False)
        self.setEnabled(count > 0)
        self._set_playing(False)

    def hideEvent(self, event: QHideEvent) -> None:
        self._set_playing(False)

    def _next(self) -> int:
        """Go one operation on; after the last, start again."""
        return self.step + 1 if self.step < self.slider.maximum() else 1

    def _go(self, step: int) -> None:
        self._set_playing(False)
        self.slider.setValue(step)

    def _toggle_playing(self) -> None:
        plays = not self._timer.isActive()
        if plays:
            self.slider.setValue(self._next())
        self._set_playing(plays)

    def _set_playing(self, plays: bool) -> None:
        count = self.slider.maximum()
        if plays and self.step < count:
            self._timer.start()
        else:
            self._timer.stop()
        self.play.setText(_("Pause") if self._timer.isActive() else _("Play"))
        self.position.setText(_("{step:,} of {count:,}").format(step=self.step, count=count))

    def _on_moved(self, step: int) -> None:
        self._set_playing(self._timer.isActive())
        self.stepped.emit(step)
