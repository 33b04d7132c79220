"""Reloading when the files of an open profile change, if the user asked for that."""

import contextlib
import itertools
import os
import stat
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, QTimer

from ascend_viewer.files.versions import version_in
from ascend_viewer.ui.state import AppState

_EVERY_MS = 2000
_MOST_FILES = 50_000


class _Seen(NamedTuple):
    fingerprint: int
    unfinished: Path | None
    """The folder of the capture that began last, if msprof has not ended it."""


class Watcher(QObject):
    """Reloads once changed files have stopped changing. It polls, as shares send no events.

    A new capture must also have ended, since a program may compute for long without writing.
    """

    def __init__(self, state: AppState, reload: Callable[[], object]) -> None:
        super().__init__(state)
        self._state, self._reload = state, reload
        self._polling = state.channel(self, outlives_scope=True)
        self._loaded: dict[Path, _Seen] = {}
        """The fingerprint of each opened path when it was last read."""
        self._last_seen: dict[Path, _Seen] = {}
        timer = QTimer(self, interval=_EVERY_MS)
        timer.timeout.connect(self.poll)
        timer.start()
        state.profiles_changed.connect(self._follow_profiles)

    def start_over(self) -> None:
        self._loaded = {}
        self._follow_profiles()

    def poll(self) -> None:
        paths = self._paths()
        if paths and self._state.settings.reload_on_change and not self._polling.is_busy:
            self._polling.run(lambda: {path: _look_at(path) for path in paths}, self._compare)

    def _paths(self) -> set[Path]:
        return {path for profile in self._state.profiles for path in profile.opened_from}

    def _follow_profiles(self) -> None:
        """Forgets closed paths. Open ones keep their fingerprint, to see changes in a reload."""
        self._polling.drop()
        self._loaded = {path: self._loaded[path] for path in self._paths() & self._loaded.keys()}
        self._last_seen = {}
        self.poll()

    def _compare(self, seen: dict[Path, _Seen]) -> None:
        has_settled, self._last_seen = seen == self._last_seen, seen
        self._loaded = seen | self._loaded
        is_capturing = any(
            now.unfinished not in (None, self._loaded[path].unfinished)
            for path, now in seen.items()
        )
        if seen != self._loaded and has_settled and not is_capturing:
            self._loaded = seen
            self._reload()


def _look_at(path: Path) -> _Seen:
    versions, begun_ns, ended = set(), {}, set()
    for name in itertools.islice(_names_below(path), _MOST_FILES):
        with contextlib.suppress(OSError):
            status = name.stat()
            versions.add((name, None if stat.S_ISDIR(status.st_mode) else version_in(status)))
            if name.name.startswith("start_info"):
                begun_ns[name.parent.parent] = status.st_mtime_ns
            elif name.name.startswith("end_info"):
                ended.add(name.parent.parent)
    last = max(begun_ns, key=begun_ns.__getitem__, default=None)
    return _Seen(hash(frozenset(versions)), None if last in ended else last)


def _names_below(path: Path) -> Iterator[Path]:
    """The path and all below it. Folders are listed too, so that a new run is always seen."""
    yield path
    for folder, subfolders, files in os.walk(path):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        yield from (Path(folder, name) for name in (*subfolders, *files))
