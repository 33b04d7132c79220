"""A saved workspace: which profiles are open, and how they are being looked at.

Released files must keep opening: add fields with defaults, and migrate in `load_workspace` when
`FORMAT_VERSION` has to rise.
"""

import os
from pathlib import Path, PurePosixPath
from typing import Annotated, Any

import msgspec

from ascend_viewer.files.atomic import atomic_file, unwritable
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.identity import ProcessId, RunId
from ascend_viewer.model.typed_work import TypedWork

SUFFIX = ".ascend-workspace"
FORMAT_VERSION = 1
_LARGEST_BYTES = 16 * 2**20

_Integer = Annotated[int, msgspec.Meta(ge=-(2**62), le=2**62)]
_Figure = Annotated[float, msgspec.Meta(ge=0, le=1e15)]
_Count = Annotated[int, msgspec.Meta(ge=0, le=2**62)]


class SavedMarker(msgspec.Struct):
    name: str
    time_ns: _Integer


class SavedProfile(msgspec.Struct):
    paths: list[str]
    """What was opened: in a file, relative to it and with forward slashes."""
    run: int = 0
    """Its position among the runs in those paths. Used only if `identity` is missing."""
    markers: list[SavedMarker] = []
    identity: RunId = ()
    name: str = ""
    """The run's name, for the message that says it is gone."""


class SavedRank(msgspec.Struct):
    process: ProcessId
    device: int | None = None
    rank_id: int | None = None


class SavedScope(msgspec.Struct):
    profile: int
    """A position in `Workspace.profiles`."""
    rank: int = 0
    """A position among the profile's ranks. Used only if `rank_identity` is missing."""
    step: _Integer | None = None
    model: _Integer | str | None = None
    range_ns: tuple[_Integer, _Integer] | None = None
    chip: str | None = None
    chip_overrides: dict[str, _Count | _Figure | None] = {}
    rank_identity: SavedRank | None = None
    step_span: tuple[_Integer, _Integer] | None = None
    step_kind: str | None = None
    """A kind of step, or `steady`."""
    phase: str | None = None
    layer: Annotated[int, msgspec.Meta(ge=0, lt=2**31)] | None = None
    block: str | None = None


class SavedFilter(msgspec.Struct):
    key: str
    text: str
    is_exact: bool = False
    is_regex: bool = False
    is_negated: bool = False


class SavedGrouping(msgspec.Struct):
    key: str
    figure: str | None = None
    sort: str | None = None
    descending: bool = False


class SavedQuery(msgspec.Struct):
    sort: str | None = None
    descending: bool = False
    filters: list[SavedFilter] = []
    search: str = ""
    top: _Count | None = None
    grouped_by: SavedGrouping | None = None


class Workspace(msgspec.Struct):
    version: int
    profiles: list[SavedProfile] = []
    scope: SavedScope | None = None
    baseline: SavedScope | None = None
    page: str = "overview"
    queries: dict[str, SavedQuery] = {}
    closed: list[SavedProfile] = []
    """Runs in the same paths that the user has closed. Any other run there is new."""
    pages: dict[str, dict[str, Any]] = {}
    """What each page remembers, by its name. The page checks it; see `Page.recall`."""
    typed_work: dict[str, TypedWork] = {}
    """By `work_key`."""


class _Versioned(msgspec.Struct):
    version: int


def save_workspace(workspace: Workspace, file: Path) -> None:
    folder = file.absolute().parent

    def with_relative_paths(profiles: list[SavedProfile]) -> list[SavedProfile]:
        return [
            msgspec.structs.replace(one, paths=[_relative(path, folder) for path in one.paths])
            for one in profiles
        ]

    profiles, closed = map(with_relative_paths, (workspace.profiles, workspace.closed))
    workspace = msgspec.structs.replace(workspace, profiles=profiles, closed=closed)
    try:
        encoded = msgspec.json.encode(workspace)
    except UnicodeEncodeError as error:  # a folder's name is not valid Unicode
        raise unwritable(file, error) from error
    with atomic_file(file) as stream:
        stream.write(msgspec.json.format(encoded) + b"\n")


def load_workspace(file: Path) -> Workspace:
    """Reads a workspace, and makes its paths absolute. Raises `ProfileError`."""
    try:
        with file.open("rb") as stream:
            text = stream.read(_LARGEST_BYTES).decode("utf-8-sig")
        if msgspec.json.decode(text, type=_Versioned).version > FORMAT_VERSION:
            message = _("{file} was saved by a newer Ascend Viewer; update to open it.")
            raise ProfileError(message.format(file=file))
        workspace = msgspec.json.decode(text, type=Workspace)
    except (OSError, ValueError, msgspec.DecodeError, RecursionError) as error:
        cause = getattr(error, "strerror", error)
        message = _("{file} could not be read as a workspace: {cause}")
        raise ProfileError(message.format(file=file, cause=cause)) from error
    for profile in (*workspace.profiles, *workspace.closed):
        profile.paths = [os.path.normpath(file.absolute().parent / path) for path in profile.paths]
    return workspace


def _relative(path: str, folder: Path) -> str:
    try:
        return str(PurePosixPath(*Path(os.path.relpath(path, folder)).parts))
    except ValueError:  # on another drive
        return Path(path).as_posix()
