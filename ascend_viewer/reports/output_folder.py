"""The folder that a report or an export fills, and the removal of what earlier ones left in it.

A file is removed only if a record shows that this program wrote it and it is unchanged since.
A report keeps its record in a comment that ends its page. The vendor's files have no place for
one, so an export's record is kept beside the settings.
"""

import hashlib
import os
import re
import zlib
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from ascend_viewer.files.atomic import atomic_file
from ascend_viewer.files.config import config_folder
from ascend_viewer.files.drafts import draft_in, publish
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.profile import Profile
from ascend_viewer.store.inputs import Inputs

PAGE = "report.html"
_COMMENT = b"\n<!-- ascend-viewer wrote: %s -->\n"
_COMMENT_SEARCH_BYTES = 2**16
_CHUNK_BYTES = 2**20
_TIME_IN_NAME = re.compile(r"_(\d{14})\.csv$")
_RECORDS_KEPT = 500


class _Record(msgspec.Struct):
    processes: set[str] = set()
    """The `ProcessId.content` of what the files describe."""
    files: dict[str, str] = {}
    """Each file's fingerprint, by its name below the folder."""


@dataclass
class Output:
    """Where to write, and what was written, inside `reporting_to` or `exporting_to`."""

    draft: Path
    """The folder to write in."""
    files: list[Path] = field(default_factory=list)
    """The caller adds what it wrote. After the block, these are the final paths."""
    notices: list[Notice] = field(default_factory=list)
    """After the block: notices about what else the folder holds."""


@contextmanager
def reporting_to(
    folder: Path, profile: Profile, inputs: Inputs, table_files: Iterable[str]
) -> Iterator[Output]:
    """Gives a draft folder whose files replace an earlier report if the block succeeds.

    The files must include `PAGE`. `table_files` are the names that any report may use.
    """
    processes = _processes_of([profile])
    with draft_in(folder) as draft:
        yield (output := Output(draft))
        checksums = {file.name: _checksum(file) for file in output.files if file.name != PAGE}
        # One process tells the profile from others, and keeps the comment short.
        record = _Record(set(sorted(processes)[:1]), checksums)
        with (draft / PAGE).open("ab") as page:
            page.write(_COMMENT % msgspec.json.encode(record))
        earlier = _report_record(folder)
        output.files = publish(draft, output.files, inputs.protect)
    for file in _unchanged(folder, earlier, _checksum, output.files):
        if file not in inputs:
            with suppress(OSError):
                file.unlink()
    others = {folder / name for name in (*table_files, *earlier.files)}
    if (export := _export_record(folder)).processes.isdisjoint(processes):
        others |= {folder / name for name in export.files}
    others -= set(output.files)
    output.notices += _about_others(folder, (file for file in others if file not in inputs))


@contextmanager
def exporting_to(folder: Path, profiles: Iterable[Profile], inputs: Inputs) -> Iterator[Output]:
    """Gives a draft folder whose files are published if the block succeeds.

    An earlier export's files for other ranks of the same profile stay.
    """
    processes = _processes_of(profiles)
    with draft_in(folder) as draft:
        yield (output := Output(draft))
        if not output.files:
            return
        earlier = _export_record(folder)
        own = _unchanged(folder, earlier, _size_and_time)

        def check(target: Path) -> None:
            # An earlier export's tables may be open, but they are made anew from the same slices.
            if not (target in own and _capture_of(target)):
                inputs.protect(target)

        output.files = publish(draft, output.files, check)
    rewritten = set(filter(None, map(_capture_of, output.files)))
    is_same_profile = not processes.isdisjoint(earlier.processes)
    kept = set(output.files)
    for file in own - kept:
        if _capture_of(file) not in rewritten and (is_same_profile or file in inputs):
            kept.add(file)
        else:
            with suppress(OSError):
                file.unlink()
                if file.parent != folder:
                    file.parent.rmdir()
    _save_export_record(folder, processes, kept)
    tables = (file for parent in {f.parent for f in output.files} for file in parent.glob("*.csv"))
    others = set(filter(_capture_of, tables))
    if (report := _report_record(folder)).processes.isdisjoint(processes):
        others |= {folder / name for name in report.files}
    output.notices += _about_others(folder, others - kept)


def _processes_of(profiles: Iterable[Profile]) -> set[str]:
    return {process.content for profile in profiles for process in profile.identity}


def _capture_of(file: Path) -> tuple[Path, str] | None:
    """Returns a key that one capture's exported tables share, or None for other files."""
    time = _TIME_IN_NAME.search(file.name)
    return (file.parent, time[1]) if time else None


def _unchanged(
    folder: Path, record: _Record, fingerprint: Callable[[Path], str], but: Container[Path] = ()
) -> set[Path]:
    """The record's files that are as they were written. A link is the user's own."""
    unchanged = set()
    for name, written in record.files.items():
        with suppress(OSError):
            is_plain = (file := folder / name).is_file() and not file.is_symlink()
            if is_plain and file not in but and fingerprint(file) == written:
                unchanged.add(file)
    return unchanged


def _about_others(folder: Path, files: Iterable[Path]) -> list[Notice]:
    if not (names := sorted(file.name for file in filter(os.path.isfile, files))):
        return []
    return [Notice.of("output-beside-others", file=folder, count=len(names), example=names[0])]


def _checksum(file: Path) -> str:
    """Returns a fingerprint of the content, which stays valid in a copy of a report's folder."""
    checksum = 0
    with file.open("rb") as stream:
        while chunk := stream.read(_CHUNK_BYTES):
            checksum = zlib.crc32(chunk, checksum)
        return f"{stream.tell()}:{checksum:08x}"


def _size_and_time(file: Path) -> str:
    status = file.stat()
    return f"{status.st_size}:{status.st_mtime_ns}"


def _report_record(folder: Path) -> _Record:
    """Reads a report's record. The page may come from anyone, so only plain CSV names count."""
    with suppress(OSError, ValueError, msgspec.DecodeError, RecursionError):
        if (page := folder / PAGE).is_file():
            with page.open("rb") as stream:
                stream.seek(max(page.stat().st_size - _COMMENT_SEARCH_BYTES, 0))
                comment = re.search(_COMMENT.strip() % b"(.*)", stream.read())
            record = msgspec.json.decode(comment[1] if comment else b"{}", type=_Record)
            if all(re.fullmatch(r"[\w.-]+\.csv", name) for name in record.files):
                return record
    return _Record()


def _export_record_file(folder: Path) -> Path:
    name = hashlib.sha256(os.fsencode(os.path.realpath(folder))).hexdigest()[:32]
    return config_folder() / "exports" / f"{name}.json"


def _export_record(folder: Path) -> _Record:
    with suppress(OSError, ValueError, msgspec.DecodeError):
        return msgspec.json.decode(_export_record_file(folder).read_bytes(), type=_Record)
    return _Record()


def _save_export_record(folder: Path, processes: set[str], files: set[Path]) -> None:
    """Saves the record if it can. The export has succeeded even if it cannot."""
    record_file = _export_record_file(folder)
    with suppress(OSError, ProfileError, UnicodeError):
        stamps = {file.relative_to(folder).as_posix(): _size_and_time(file) for file in files}
        with atomic_file(record_file) as stream:
            stream.write(msgspec.json.encode(_Record(processes, stamps)))
        for old in sorted(record_file.parent.glob("*.json"), key=os.path.getmtime)[:-_RECORDS_KEPT]:
            old.unlink()
