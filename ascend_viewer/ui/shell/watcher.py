"""Reloading when the files of an open profile change, if the user asked for that."""

import contextlib
import itertools
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from PySide6.QtCore import QObject, QTimer

from ascend_viewer.ui.state import AppState

_EVERY_MS = 2000
_MOST_FILES = 50_000


class Watcher(QObject):
    """Polls, because network shares send no events, and waits until the writing has paused."""

    def __init__(self, state: AppState, reload: Callable[[], object]) -> None:
        super().__init__(state)
        self._state, self._reload = state, reload
        self._looking = state.channel(self, outlives_scope=True)
        self._loaded: int | None = None
        self._last_seen: int | None = None
        timer = QTimer(self, interval=_EVERY_MS)
        timer.timeout.connect(self.look)
        timer.start()
        state.profiles_changed.connect(self.start_over)

    def start_over(self) -> None:
        self._looking.drop()
        self._loaded = self._last_seen = None
        self.look()

    def look(self) -> None:
        paths = sorted({path for profile in self._state.profiles for path in profile.opened_from})
        if paths and self._state.settings.reload_on_change and not self._looking.is_busy:
            self._looking.run(lambda: _fingerprint(paths), self._compare)

    def _compare(self, seen: int) -> None:
        has_settled, self._last_seen = seen == self._last_seen, seen
        if self._loaded is None:
            self._loaded = seen
        elif seen != self._loaded and has_settled:
            self._loaded = seen
            self._reload()


def _fingerprint(paths: Sequence[Path]) -> int:
    states = set()
    for file in itertools.islice(_files_below(paths), _MOST_FILES):
        with contextlib.suppress(OSError):
            status = file.stat()
            states.add((file, status.st_size, status.st_mtime_ns))
    return hash(frozenset(states))


def _files_below(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        if path.is_file():
            yield path
        for folder, _subfolders, names in os.walk(path):
            yield from (Path(folder, name) for name in names)
