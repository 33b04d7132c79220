"""Unpacking zip, tar and gzip files into the cache, once, and only within its limits."""

import bz2
import contextlib
import gzip
import hashlib
import lzma
import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

from ascend_viewer.files import entries
from ascend_viewer.files.versions import version_of
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.file_names import readable
from ascend_viewer.model.progress import Progress
from ascend_viewer.readers.csv.sheets.workbook import is_workbook
from ascend_viewer.readers.discovery.allowance import Allowance, check_ratio

MAX_NESTING = 3

_COPY_BYTES = 2**20
_MAX_PATH_PARTS = 100
_NAME_END_BYTES = 120
_COUNTED_FROM_ENTRIES = 10_000
_CONTENT = "content"
_DAMAGE = "damage.txt"
_DECOMPRESSORS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\0": lzma.open,
}
_SUFFIX = re.compile(r"(\.tar)?\.(gz|bz2|xz|zip|tgz|tar)$", re.IGNORECASE)
_ZIP64_ENTRY_COUNT = re.compile(rb"PK\x06\x06.{28}(.{8}).{16}PK\x06\x07", re.DOTALL)
_PROFILE_SIGNS = re.compile(
    rb"(?i:ascend|msprof|kernel_details|op_summary|trace_view)|PROF_\d|Duration\(us\)|Time\(us\)"
    rb"|Timestamp\(us\)|Transit Time"
)
_DAMAGED = (
    EOFError,
    gzip.BadGzipFile,
    lzma.LZMAError,
    NotImplementedError,  # a compression method that zipfile lacks
    RuntimeError,  # a password
    tarfile.TarError,
    UnicodeError,
    zipfile.BadZipFile,
    zlib.error,
)


class Unpacked(NamedTuple):
    folder: Path
    is_single_file: bool
    damage: str
    """Why it could not be unpacked to its end, if so."""


def is_archive(file: Path, head: bytes) -> bool:
    is_zip = head.startswith((b"PK\3\4", b"PK\5\6")) and not is_workbook(file, head)
    return is_zip or _is_tar(head) or head.startswith(tuple(_DECOMPRESSORS))


def unpacked_name(archive: Path) -> str:
    return _SUFFIX.sub("", archive.name) or archive.name


def may_hold_profile(archive: Path) -> bool:
    """Guesses from its name and first entries, so that unrelated archives need not be unpacked."""
    with contextlib.suppress(OSError, ProfileError, *_DAMAGED), archive.open("rb") as file:
        if _PROFILE_SIGNS.search(os.fsencode(archive.name)):
            return True
        if file.read(2) != b"PK":
            return bool(_PROFILE_SIGNS.search(_decompressed(file).read(_COPY_BYTES // 4)))
        with _opened_zip(file, Allowance()) as package:
            return bool(_PROFILE_SIGNS.search("\n".join(package.namelist()).encode()))
    return False


def unpack(archive: Path, scratch: Path, allowance: Allowance, progress: Progress) -> Unpacked:
    """Unpacks an archive below `scratch`, unless that has been done already.

    Raises `ProfileError` if it is too large, or cannot be read or written.
    """
    try:
        status = archive.stat()
        allowance.packed_bytes = allowance.packed_bytes or status.st_size
        identity = f" {version_of(archive)}".encode()
        entry = scratch / hashlib.sha256(os.fsencode(archive) + identity).hexdigest()[:16]
        if not entries.is_intact(entry):
            _fill(entry, archive, allowance, progress)
        entries.mark_used(entry)
        damage = (entry / _DAMAGE).read_text("utf-8")
        return Unpacked(entry / _CONTENT, _is_single_file(archive), damage)
    except OSError as error:
        message = _(
            "it could not be unpacked into {folder} ({cause}). Free some space, or point "
            "ASCEND_VIEWER_CACHE at another folder."
        )
        raise ProfileError(message.format(folder=scratch, cause=error.strerror or error)) from error


def _fill(entry: Path, archive: Path, allowance: Allowance, progress: Progress) -> None:
    with entries.filling(entry) as draft:
        (draft / _CONTENT).mkdir()
        damage = ""
        with archive.open("rb") as file:
            try:
                _Unpacking(file, draft / _CONTENT, allowance, progress).everything(archive)
            except _DAMAGED as error:
                damage = str(error) or type(error).__name__
        (draft / _DAMAGE).write_text(damage, "utf-8", "replace")


class _Unpacking:
    """Unpacks one archive. It writes only plain files, and none outside its folder."""

    def __init__(
        self, file: IO[bytes], folder: Path, allowance: Allowance, progress: Progress
    ) -> None:
        self._file = file
        self._folder = folder
        self._progress = progress
        self._packed_bytes = max(os.fstat(file.fileno()).st_size, 1)
        self._allowance = allowance

    def everything(self, archive: Path) -> None:
        if self._file.read(2) == b"PK":
            self._zip()
        elif _is_single_file(archive):
            self._write(unpacked_name(archive), _decompressed(self._file))
        else:
            self._tar(archive)

    def _zip(self) -> None:
        with _opened_zip(self._file, self._allowance) as package:
            members = [member for member in package.infolist() if not member.is_dir()]
            self._allowance.check(sum(member.file_size for member in members))
            self._allowance.use(entries=len(members))
            first_damage = None
            for member in members:
                try:
                    with package.open(member) as content:
                        self._write(_zip_name(member), content)
                except _DAMAGED as error:
                    is_locked = member.flag_bits & 1
                    locked = RuntimeError(_("it needs a password"))
                    first_damage = first_damage or (locked if is_locked else error)
            if first_damage:
                raise first_damage

    def _tar(self, archive: Path) -> None:
        with tarfile.open(fileobj=_decompressed(self._file), mode="r|") as package:
            for index, member in enumerate(package):
                if index == _COUNTED_FROM_ENTRIES:
                    self._count_ahead(archive, index)
                self._allowance.check(member.size)
                self._allowance.use(entries=1)
                if member.isfile() and (content := package.extractfile(member)):
                    self._write(readable(member.name), content)
                elif member.islnk():  # how tar stores a second name of one file
                    with contextlib.suppress(OSError):
                        original = self._target(readable(member.linkname))
                        self._target(readable(member.name)).hardlink_to(original)

    def _count_ahead(self, archive: Path, done: int) -> None:
        """Counts a crowded tar's entries against the limit, far sooner than writing them would."""
        with (
            contextlib.suppress(*_DAMAGED),
            archive.open("rb") as file,
            tarfile.open(fileobj=_decompressed(file), mode="r|") as package,
        ):
            for count, member in enumerate(islice(package, done, None), 1):
                self._allowance.check(member.size, count)

    def _write(self, name: str, content: Any) -> None:
        try:
            sink = self._target(name).open("wb")
        except (FileExistsError, IsADirectoryError, NotADirectoryError) as error:
            raise tarfile.TarError(
                _("{name} is both a file and a folder").format(name=name)
            ) from error
        with sink:
            # `read1` hands over what a cut stream still holds before it raises.
            while data := content.read1(_COPY_BYTES):
                self._allowance.use(len(data))
                # A gzip stream states no size, so what has been read of it must speak for the rest.
                check_ratio(sink.tell(), self._file.tell())
                sink.write(data)
                self._progress(min(self._file.tell() / self._packed_bytes, 1))

    def _target(self, name: str) -> Path:
        parts = [_harmless(part) for part in re.split(r"[/\\]", name) if part.strip(". ")]
        target = self._folder.joinpath(*parts[-_MAX_PATH_PARTS:] or ["_"])
        target.parent.mkdir(parents=True, exist_ok=True)
        return target


def _harmless(name: str) -> str:
    """A name that any file system takes. A Chinese one from Windows can be too long for Linux."""
    encoded = re.sub(r'[:*?"<>|\0]', "_", name).encode("utf-8", "replace")
    if len(encoded) > 2 * _NAME_END_BYTES + 8:
        middle = f"{zlib.crc32(encoded):08x}".encode()
        encoded = encoded[:_NAME_END_BYTES] + middle + encoded[-_NAME_END_BYTES:]
    return encoded.decode("utf-8", "ignore")


def _is_tar(head: bytes) -> bool:
    return head[257:262] == b"ustar"


def _is_single_file(archive: Path) -> bool:
    with contextlib.suppress(*_DAMAGED), archive.open("rb") as file:
        return file.read(2) != b"PK" and not _is_tar(_decompressed(file).read(512))
    return True


def _decompressed(file: IO[bytes]) -> IO[bytes]:
    file.seek(0)
    head = file.read(8)
    file.seek(0)
    return next(
        (wrap(file) for mark, wrap in _DECOMPRESSORS.items() if head.startswith(mark)), file
    )


def _opened_zip(file: IO[bytes], allowance: Allowance) -> zipfile.ZipFile:
    """Opens a zip, first checking the entry count at its end, since `ZipFile` loads every entry."""
    file.seek(max(file.seek(0, os.SEEK_END) - _COPY_BYTES // 8, 0))
    if stated := _ZIP64_ENTRY_COUNT.search(file.read()):
        allowance.check(0, int.from_bytes(stated[1], "little"))
    return zipfile.ZipFile(file)


def _zip_name(member: zipfile.ZipInfo) -> str:
    """Decodes an entry's name. Without the flag for UTF-8, it is in the packer's code page."""
    if member.flag_bits & 0x800:
        return member.filename
    return readable(member.filename.encode("cp437", "replace").decode("utf-8", "surrogateescape"))
