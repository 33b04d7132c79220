"""Compiler graph dumps: PyPTO's JSON, and GE's text, ONNX text, JSON, `.om` and `.om2`."""

import json
import re
from collections.abc import Callable
from pathlib import Path

from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.graph import Dump
from ascend_viewer.model.progress import Progress, no_progress
from ascend_viewer.readers.graphs import ge, ge_onnx, om, om2, pypto, text_proto
from ascend_viewer.readers.graphs.damage import Damage
from ascend_viewer.readers.graphs.fields import Message, child
from ascend_viewer.readers.reader import HEAD_BYTES, Folder, json_text

MAX_TEXT_BYTES = 4 << 30

_PYPTO = re.compile(r'"(entryhash|func_magicname|opmagic|ioperands)"\s*:')
_FUNCTIONS = re.compile(r'"functions"\s*:\s*\[')
# A model's attributes come first, and can push its graph far past the head of the file.
_ATC = re.compile(r'\A\{\s*"attr"\s*:\s*\[\s*\{\s*"key"|"op"\s*:\s*\[\s*\{')
_TRACE = re.compile(r'"(traceEvents|ph)"\s*:')
_FIRST_FIELD = re.compile(r"(?:\s++|#.*+)*+\w+\s*+[:{]")
_ONNX = re.compile(r'producer_name:\s*"GE"|op_type:\s*"ge:')
_GE_TEXT = re.compile(r"(?:^|[\s{])op\s*+:?\s*+\{\s*+(?:name|type)\s*+:")


def graph_files_in(folder: Folder) -> list[Path]:
    """The folder's graph dumps, told by their content."""
    return [file for file in folder.files if _is_dump(file, folder.head(file))]


def read_dump(path: Path, progress: Progress = no_progress) -> Dump:
    """Reads a dump of any format. Raises `ProfileError`, naming the file, if it has no graph."""
    damage = Damage()
    try:
        dump = _read(path, damage, progress)
        if not dump.graphs:
            raise ProfileError(_("it holds no graph"))
    except (OSError, ProfileError) as error:
        cause = getattr(error, "strerror", None) or error
        raise ProfileError(f"{path}: {cause}") from error
    dump.notices = damage.notices(path)
    return dump


def _is_dump(file: Path, head: bytes) -> bool:
    if head.startswith(om.MAGIC) or om2.is_package(file, head):
        return True
    text = json_text(head).lstrip()
    if om2.VISUAL_JSON.match(text):
        return True
    if text.startswith("{"):
        is_pypto = _FUNCTIONS.search(text) and _PYPTO.search(text)
        return bool(is_pypto or _ATC.search(text)) and not _TRACE.search(text)
    return bool(_FIRST_FIELD.match(text) and (_GE_TEXT.search(text) or _ONNX.search(text)))


def _read(path: Path, damage: Damage, progress: Progress) -> Dump:
    with path.open("rb") as stream:
        first_bytes = stream.read(HEAD_BYTES)
        if first_bytes.startswith(om.MAGIC):
            return ge.dump_of(path, om.read_model(stream), damage)
    if om2.is_package(path, first_bytes):
        text = json_text(om2.graph_json(path, _check_size))
    else:
        _check_size(path.stat().st_size)
        text = json_text(path.read_bytes())
    head = text[:HEAD_BYTES].lstrip()
    if om2.VISUAL_JSON.match(head):
        model = child(_parse_json(text, om2.with_plain_attributes), "model")
        return ge.dump_of(path, model, damage)
    if head.startswith("{"):
        document = _parse_json(text)
        if "functions" in document:
            return pypto.dump_of(path, document, damage)
        return ge.dump_of(path, document, damage)
    if not _FIRST_FIELD.match(head):
        raise ProfileError(_("it is not a PyPTO, GE, ATC or .om graph dump"))
    if _ONNX.search(head):
        model = text_proto.parse(text, "node", ge_onnx.entry_of, damage, progress)
        return ge_onnx.dump_of(path, model, damage)
    return ge.dump_of(path, text_proto.parse(text, "op", ge.operation_of, damage, progress), damage)


def _check_size(size_bytes: int) -> None:
    if size_bytes > MAX_TEXT_BYTES:
        raise ProfileError(
            _("it is larger than the limit of {size} GiB").format(size=MAX_TEXT_BYTES >> 30)
        )


def _parse_json(text: str, object_hook: Callable[[Message], Message] | None = None) -> Message:
    try:
        return json.loads(text, strict=False, object_hook=object_hook)
    except RecursionError:
        raise ProfileError(_("its JSON is nested too deeply")) from None
    except ValueError as error:
        raise ProfileError(
            _("its JSON is cut or malformed ({cause})").format(cause=error)
        ) from None
