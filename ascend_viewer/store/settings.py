"""What the window remembers between starts."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any

import msgspec

from ascend_viewer.files.atomic import atomic_file
from ascend_viewer.files.config import config_folder
from ascend_viewer.model.errors import ProfileError

_MOST_RECENT = 10
_MOST_RECENT_QUERIES = 25
_LONGEST_KEPT_QUERY = 20_000
_LOCK_TIMEOUT_S = 2.0

_Pixels = Annotated[int, msgspec.Meta(ge=0, le=100_000)]
_PathText = Annotated[str, msgspec.Meta(pattern=r"\A[^\x00]+\Z", max_length=32_767)]


class ColumnLayout(msgspec.Struct):
    widths: dict[str, _Pixels] = {}
    hidden: dict[str, bool] = {}
    """Only the columns that the user has shown or hidden."""


class Settings(msgspec.Struct, dict=True):
    """The saved settings. Released files must keep loading: add fields, and never change one."""

    version: int = 1
    theme: str = "system"
    language: str = "system"
    cluster: str = ""
    reload_on_change: bool = False
    recent: list[_PathText] = []
    geometry: bytes = b""
    show_profiles: bool = True
    """Read only by release 0.1."""
    show_page_titles: bool = True
    last_folder: str = ""
    """Where the Open dialogs start."""
    show_inspector: bool = True
    splitters: dict[str, Annotated[list[_Pixels], msgspec.Meta(min_length=2)]] = {}
    tables: dict[str, ColumnLayout] = {}
    query_history: list[Annotated[str, msgspec.Meta(max_length=_LONGEST_KEPT_QUERY)]] = []
    """The queries that were run on the Query page, the latest first."""

    def add_query(self, query: str) -> None:
        if len(query) <= _LONGEST_KEPT_QUERY:
            latest_first = list(dict.fromkeys([query, *self.query_history]))
            self.query_history = latest_first[:_MOST_RECENT_QUERIES]

    def add_recent(self, path: Path) -> None:
        name = str(path)
        if name.isprintable():  # JSON cannot hold a name that is not valid Unicode
            self.recent = [name, *(other for other in self.recent if other != name)][:_MOST_RECENT]


def load_settings() -> Settings:
    """The saved settings, with the default in place of each value that cannot be used."""
    settings = msgspec.convert(_usable(_read_file()), Settings)
    _mark_saved(settings)
    return settings


def save_settings(settings: Settings) -> None:
    """Write what has changed since loading, and keep what other windows have saved meanwhile.

    A read-only or full disk must not keep the window from closing.
    """
    before = vars(settings).get("saved") or _as_json(Settings())
    with suppress(ProfileError, UnicodeError), _locked():
        now, stored = _as_json(settings), _read_file()
        theirs = stored | _as_json(msgspec.convert(_usable(stored), Settings))
        merged = _merged(before, now, theirs)
        for key, most in (("recent", _MOST_RECENT), ("query_history", _MOST_RECENT_QUERIES)):
            latest_first = [*_newly_opened(before[key], now[key]), *theirs[key]]
            merged[key] = list(dict.fromkeys(latest_first))[:most]
        with atomic_file(_settings_file()) as stream:
            stream.write(msgspec.json.format(msgspec.json.encode(merged)))
        _mark_saved(settings)


def _settings_file() -> Path:
    return config_folder() / "settings.json"


def _read_file() -> dict[str, Any]:
    """Returns the settings file's content. One that is not a JSON object is renamed and kept."""
    file = _settings_file()
    try:
        return msgspec.convert(json.loads(file.read_bytes()), dict[str, Any])
    except (ValueError, msgspec.ValidationError, RecursionError):
        with suppress(OSError):
            file.replace(file.with_suffix(".damaged.json"))
    except OSError:
        pass
    return {}


def _usable(values: dict[str, Any], path: tuple[str, ...] = ()) -> dict[str, Any]:
    """Returns the values that `Settings` accepts. `path` holds the keys that lead to `values`."""
    usable = {}
    for key, value in values.items():
        if _is_accepted((*path, key), value):
            usable[key] = value
        elif isinstance(value, dict) and _is_accepted((*path, key), {}):
            usable[key] = _usable(value, (*path, key))
    return usable


def _is_accepted(path: tuple[str, ...], value: object) -> bool:
    for key in reversed(path):
        value = {key: value}
    with suppress(msgspec.ValidationError):
        return bool(msgspec.convert(value, Settings))
    return False


def _as_json(settings: Settings) -> dict[str, Any]:
    return msgspec.to_builtins(settings)


def _mark_saved(settings: Settings) -> None:
    vars(settings)["saved"] = _as_json(settings)


def _merged(before: dict[str, Any], now: dict[str, Any], theirs: dict[str, Any]) -> dict[str, Any]:
    """`theirs`, with the changes from `before` to `now`."""
    merged = {key: value for key, value in theirs.items() if key in now or key not in before}
    for key, value in now.items():
        if isinstance(value, dict):
            merged[key] = _merged(before.get(key, {}), value, theirs.get(key, {}))
        elif value != before.get(key):
            merged[key] = value
    return merged


def _newly_opened(before: list[str], now: list[str]) -> list[str]:
    """The shortest start of `now` whose opening turns the list `before` into it."""
    for count in range(len(now)):
        if list(dict.fromkeys([*now[:count], *before]))[: len(now)] == now:
            return now[:count]
    return now


@contextmanager
def _locked() -> Iterator[None]:
    """Locks the settings against windows that close together. A stale lock is taken over."""
    lock, deadline = config_folder() / "settings.lock", time.monotonic() + _LOCK_TIMEOUT_S
    with suppress(OSError):
        lock.parent.mkdir(parents=True, exist_ok=True)
        while time.monotonic() < deadline:
            with suppress(FileExistsError):
                lock.mkdir()
                break
            time.sleep(0.01)
    try:
        yield
    finally:
        with suppress(OSError):
            lock.rmdir()
