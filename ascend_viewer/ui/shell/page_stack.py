"""The pages, each built when it is first shown."""

from functools import partial

from PySide6.QtWidgets import QLineEdit, QStackedWidget, QWidget

from ascend_viewer.ui import modules
from ascend_viewer.ui.page import Page
from ascend_viewer.ui.pages import PAGES
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.message import Message


class PageStack(QStackedWidget):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self.pages: dict[str, Page] = {}
        self._reveal_on_arrival = False
        self._placeholder: QWidget = Message()
        self.addWidget(self._placeholder)
        state.page_changed.connect(self.show_current)
        state.filters_ended.connect(self._clear_boxes)
        state.revealed.connect(self._reveal)

    @property
    def current(self) -> Page | None:
        return self.pages.get(self._state.page)

    def show_current(self) -> None:
        self._reveal_on_arrival = False
        self.setCurrentWidget(self.current or self._placeholder)
        if self.current is None:
            self.prepare(self._state.page)

    def prepare(self, name: str) -> None:
        """Build a page, shown or not. Its module is imported in a thread, as that can be slow."""
        modules.make_qt_types()
        module = partial(modules.load, f"pages.{name}.page")
        self._state.channel(self, outlives_scope=True).run(
            module, lambda module: self._add(name, module.PAGE)
        )

    def focus_search(self) -> bool:
        """Go to the page's search box or else its first filter, and say whether it has either."""

        def place(box: QLineEdit) -> tuple[bool, int, int]:
            corner = box.mapTo(self, box.rect().topLeft())
            return box.property("role") != "search", corner.y(), corner.x()

        usable = [
            box for box in self._boxes() if box.isEnabled() and not box.visibleRegion().isEmpty()
        ]
        if first := min(usable, key=place, default=None):
            first.setFocus()
            first.selectAll()
        return first is not None

    def forget_data(self) -> None:
        for page in self.pages.values():
            page.forget_data()

    def _boxes(self) -> list[QLineEdit]:
        boxes = self.findChildren(QLineEdit)
        return [box for box in boxes if box.property("role") in ("search", "filter")]

    def _clear_boxes(self) -> None:
        for box in self._boxes():
            box.setText("")

    def _add(self, name: str, page_class: type[Page]) -> None:
        if name not in self.pages:
            self.pages[name] = page_class(self._state)
            self.pages[name].name, self.pages[name].entry = name, PAGES[name]
            self.pages[name].restore()
            self.addWidget(self.pages[name])
            self.pages[name].ensurePolished()
        if name == self._state.page:
            self.setCurrentWidget(self.pages[name])
            if self._reveal_on_arrival:
                self._reveal()

    def _reveal(self) -> None:
        self._reveal_on_arrival = self.current is None
        if self.current and self._state.selection:
            self.current.request_reveal(self._state.selection)
