"""Why a file that no reader took is of no use."""

import re
from pathlib import Path

from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.notice import Notice
from ascend_viewer.readers.csv.near_misses import near_miss
from ascend_viewer.readers.csv.sheets.encoding import text_of
from ascend_viewer.readers.csv.sheets.sheet import is_binary
from ascend_viewer.readers.csv.sheets.workbook import is_workbook, worksheets
from ascend_viewer.readers.csv.unread import unread_table
from ascend_viewer.readers.database.connection import SQLITE_MAGIC
from ascend_viewer.readers.kernel.files import is_capture_table
from ascend_viewer.readers.reader import HEAD_BYTES, LFS_POINTER
from ascend_viewer.readers.sidecars import metadata

_DATA_FILE = re.compile(
    r".*(kernel_details|op_summary|op_statistic|api_statistic|operator_details|operator_memory"
    r"|memory_record|step_trace_time|task_time).*\.(csv|xlsx)"
    r"|(trace_view|msprof_[\d_]+|msprof_slice_[\d_]+)\.json"
    r"|(msprof_\d+|ascend_\w+_profiler[_\d]*|analysis)\.db",
    re.IGNORECASE,
)
_SMALL_FILE = re.compile(r"(communication(_matrix)?|profiler_(info[_\d]*|metadata))\.json")
_PICTURE = re.compile(rb"\xff\xd8\xff|\x89PNG|GIF8|RIFF....WEBP|....ftyp(heic|avif)", re.DOTALL)
_OTHER_ARCHIVE = re.compile(rb"Rar!|7z\xbc\xaf|\x28\xb5\x2f\xfd")
_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
_QUOTED_LENGTH = 80


def is_missed(file: Path, head: bytes) -> bool:
    """Whether its name promises data, so that users should hear why it gave none."""
    is_hollow = not head or head.startswith(LFS_POINTER)
    if _SMALL_FILE.fullmatch(file.name):
        return is_hollow or metadata.is_description(head)
    if is_capture_table(file) or file.name == "visualize_data.bin":
        return True
    return bool(_DATA_FILE.fullmatch(file.name)) or (is_hollow and ".slice_" in file.name)


def why_unusable(file: Path, shown_as: Path) -> Notice:
    try:
        with file.open("rb") as stream:
            head = stream.read(HEAD_BYTES)
        if is_workbook(file, head):
            head = next((worksheet.as_csv for worksheet in worksheets(file, 50)), b"")
    except OSError as error:
        return Notice.of("source-unreadable", file=shown_as, cause=error.strerror or str(error))
    except ProfileError as error:
        cause = str(error).removeprefix(f"{file}: ")
        return Notice.of("source-unreadable", file=shown_as, cause=cause)
    if code := _kind_of(head):
        return Notice.of(code, file=shown_as)
    if table := unread_table(file, head):
        return Notice.of("table-unread", file=shown_as, table=table)
    text = text_of(head)
    if notice := near_miss(text, shown_as):
        return notice
    first_line = "".join(filter(str.isprintable, [*text.strip().splitlines(), ""][0]))
    return Notice.of("file-unrelated", file=shown_as, start=first_line[:_QUOTED_LENGTH])


def nothing_found(paths: list[Path], causes: list[Notice], is_cut_short: bool) -> ProfileError:
    """Returns the error for opened paths that hold no profile."""
    path = ", ".join(map(str, paths[:3])) + ("…" if len(paths) > 3 else "")
    if is_cut_short:
        message = _(
            "{path} holds too many unrelated files to search them all, and no Ascend profile is "
            "among the likely ones. Open the profile's own folder."
        )
        return ProfileError(message.format(path=path))
    if causes and causes[0].file in {str(opened) for opened in paths}:
        return ProfileError(causes[0].message)
    if causes:
        message = _("{path} holds no Ascend profile. {cause}")
        return ProfileError(message.format(path=path, cause=causes[0].message))
    message = _(
        "{path} is empty: it holds no Ascend profile. Open a PROF_… or …_ascend_pt folder, or a "
        "file exported from one."
    )
    return ProfileError(message.format(path=path))


def _kind_of(head: bytes) -> str | None:
    if not head.strip(b" \t\r\n\0\xef\xbb\xbf"):
        return "file-empty"
    if head.startswith(LFS_POINTER):
        return "file-lfs-pointer"
    if _PICTURE.match(head):
        return "file-picture"
    if _OTHER_ARCHIVE.match(head):
        return "archive-unsupported"
    if head.startswith(_OLD_WORKBOOK):
        return "workbook-unsupported"
    if head.startswith(SQLITE_MAGIC):
        return "database-unrelated"
    if metadata.is_description(head):
        return "description-damaged"
    return "file-binary" if is_binary(head) else None
