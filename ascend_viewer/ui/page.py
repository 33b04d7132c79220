"""What every page has in common."""

from collections.abc import Callable
from typing import TypeVar

import msgspec
from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedLayout, QVBoxLayout, QWidget

from ascend_viewer.i18n import _
from ascend_viewer.jobs.workers import WorkerDied
from ascend_viewer.model.errors import Cancelled, ProfileError
from ascend_viewer.ui.background import Channel
from ascend_viewer.ui.pages import Input, PageEntry
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.message import Message

T = TypeVar("T")
Choices = TypeVar("Choices", bound=msgspec.Struct)

_SAYS_LOADING_AFTER_MS = 400


class Page(QWidget):
    """The base of every page. Build widgets into `body`, and override `refresh`.

    A hidden page does no work. Anything that reads a rank's tables or facts may wait for an import,
    so it belongs in `query`.
    """

    name = ""
    entry = PageEntry("")
    """Its entry of `PAGES`. If that cannot be filled, a message shows in place of `refresh`."""

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.state = state
        self._content, self.message = QWidget(), Message()
        self.body = QVBoxLayout(self._content)
        self.body.setContentsMargins(10, 10, 10, 10)
        self.body.setSpacing(8)
        self._stack = QStackedLayout(self)
        self._stack.addWidget(self._content)
        self._stack.addWidget(self.message)
        self._queries: dict[str, Channel] = {}
        self._is_stale = True
        self._pending_reveal: Selection | None = None
        self._loading_timer = QTimer(self, singleShot=True, interval=_SAYS_LOADING_AFTER_MS)
        self._loading_timer.timeout.connect(lambda: self.show_message(_("Loading…")))
        state.scope_changed.connect(self.invalidate)
        state.queries_restored.connect(self.restore)

    def refresh(self) -> None:
        """Show `state.scope`. Called when it has changed and the page is visible."""
        raise NotImplementedError

    def release(self) -> None:
        """Let go of the rank's data, as its profile may be closed. Tables are emptied anyway."""

    def reveal(self, selection: Selection) -> None:
        """Bring the selection into view. Called after the main query's result has been shown."""

    def restore(self) -> None:
        """Set the controls from `recall`. Called on a new page, and when a workspace is opened."""

    def remember(self, choices: msgspec.Struct) -> None:
        """Keep the user's choices for workspaces. Their fields are then part of that format."""
        self.state.page_states[self.name] = msgspec.to_builtins(choices)

    def recall(self, kind: type[Choices]) -> Choices:
        """What was remembered; the defaults if that is nothing, or cannot be used."""
        try:
            return msgspec.convert(self.state.page_states.get(self.name, {}), kind)
        except msgspec.ValidationError:
            return kind()

    def query(
        self, work: Callable[[], T], on_result: Callable[[T], object], channel: str = ""
    ) -> None:
        """Run `work` off the UI thread; a newer query on the same channel supersedes it.

        A change of scope drops the queries of every channel.
        The unnamed channel is the page's main query: the page says that it is loading while that is
        slow, and shows its content again just before `on_result`.
        """
        if not channel:
            self._loading_timer.start()

        def deliver(result: T) -> None:
            if not channel:
                self.show_content()
            on_result(result)
            self._reveal_when_ready()

        self._queries.setdefault(channel, self.state.channel(self)).run(work, deliver, self._fail)

    def show_content(self) -> None:
        self._loading_timer.stop()
        self._stack.setCurrentWidget(self._content)

    def show_message(
        self, text: str, action: tuple[str, Callable[[], object]] | None = None
    ) -> None:
        """Say, in place of the content, why there is none and what would fill the page."""
        self._loading_timer.stop()
        self.message.set(text, action)
        self._stack.setCurrentWidget(self.message)

    @property
    def shows_content(self) -> bool:
        return self._stack.currentWidget() is self._content

    @property
    def is_loading(self) -> bool:
        return self._is_stale or ("" in self._queries and self._queries[""].is_busy)

    def invalidate(self) -> None:
        """Refresh now or, if hidden, when next shown."""
        self._is_stale = True
        if self.isVisible():
            self._catch_up()

    def forget_data(self) -> None:
        """A profile was closed; hold on to nothing that might keep it in memory."""
        from ascend_viewer.ui.widgets.data_table import DataTable

        self._drop_queries()
        for table in self.findChildren(DataTable):
            table.show_message("")
        self.release()
        self.invalidate()

    def request_reveal(self, selection: Selection) -> None:
        self._pending_reveal = selection
        self._reveal_when_ready()

    def showEvent(self, event: QShowEvent) -> None:
        if self._is_stale:
            self._catch_up()

    def _catch_up(self) -> None:
        self._is_stale = False
        if self.entry.can_be_filled(self.state):
            self.show_content()
            for channel in self._queries.values():
                channel.drop()
            self.refresh()
            self._reveal_when_ready()
        else:
            self._drop_queries()
            self.release()
            self._explain_emptiness()

    def _explain_emptiness(self) -> None:
        if self.state.scope or self.entry.input is Input.GRAPH_FILES:
            self.show_message(_(self.entry.why_empty))
        elif self.state.profile is None:
            self.show_message(_("This page needs a profile. Drop one on the window."))
        else:
            text = _("{name} holds only graph dumps, and this page needs a profiled run.")
            to_graph = _("Show the graphs"), lambda: self.state.show_page("graph")
            self.show_message(text.format(name=self.state.profile.name), to_graph)

    def _drop_queries(self) -> None:
        self._loading_timer.stop()
        self._pending_reveal = None
        for channel in self._queries.values():
            channel.drop()

    def _reveal_when_ready(self) -> None:
        if self._pending_reveal and not self.is_loading:
            selection, self._pending_reveal = self._pending_reveal, None
            self.reveal(selection)

    def _fail(self, error: Exception) -> None:
        if isinstance(error, Cancelled):
            text = _("Loading was cancelled.")
        elif isinstance(error, ProfileError | WorkerDied):
            text = str(error)
        else:
            text = _("This page could not be shown.")
            self.state.background.failed.emit(error)
        self.show_message(text, (_("Try again"), self.invalidate))
