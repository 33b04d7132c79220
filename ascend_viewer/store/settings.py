"""What the window remembers between runs."""

import contextlib
import os
from pathlib import Path

import msgspec
import platformdirs

from ascend_viewer.files.atomic import atomic_file
from ascend_viewer.model.errors import ProfileError

_MOST_RECENT = 10


class ColumnLayout(msgspec.Struct):
    widths: dict[str, int] = {}
    hidden: dict[str, bool] = {}
    """Only the columns that the user has shown or hidden."""


class Settings(msgspec.Struct):
    """Released files must keep loading: add fields with defaults, and never change one."""

    version: int = 1
    theme: str = "system"
    language: str = "system"
    cluster: str = ""
    reload_on_change: bool = False
    recent: list[str] = []
    geometry: bytes = b""
    show_profiles: bool = True
    show_inspector: bool = True
    splitters: dict[str, list[int]] = {}
    tables: dict[str, ColumnLayout] = {}

    def add_recent(self, path: Path) -> None:
        name = str(path)
        if name.isprintable():  # JSON cannot hold a name that is not valid Unicode
            self.recent = [name, *(other for other in self.recent if other != name)][:_MOST_RECENT]


def config_folder() -> Path:
    override = os.environ.get("ASCEND_VIEWER_CONFIG")
    return Path(override or platformdirs.user_config_dir("ascend-viewer"))


def load_settings() -> Settings:
    """The saved settings, or the defaults. A damaged file is set aside rather than overwritten."""
    file = config_folder() / "settings.json"
    try:
        return msgspec.json.decode(file.read_bytes(), type=Settings)
    except (msgspec.DecodeError, UnicodeDecodeError):
        with contextlib.suppress(OSError):
            file.replace(file.with_suffix(".damaged.json"))
    except OSError:
        pass
    return Settings()


def save_settings(settings: Settings) -> None:
    """A read-only or full disk must not keep the window from closing."""
    with (
        contextlib.suppress(ProfileError),
        atomic_file(config_folder() / "settings.json") as stream,
    ):
        stream.write(msgspec.json.format(msgspec.json.encode(settings)))
