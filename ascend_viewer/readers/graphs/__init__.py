"""Compiler graph dumps: PyPTO JSON, and GE models as text, ONNX-flavoured text, JSON or `.om`."""

import json
import re
from pathlib import Path

from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.graph import Dump
from ascend_viewer.model.progress import Progress, no_progress
from ascend_viewer.readers.graphs import ge, ge_onnx, om, pypto, text_proto
from ascend_viewer.readers.graphs.damage import Damage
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
    return [file for file in folder.files if _is_dump(folder.head(file))]


def read_dump(path: Path, progress: Progress = no_progress) -> Dump:
    """Raises `ProfileError`, naming the file, if no graph can be read from it."""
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


def _is_dump(head: bytes) -> bool:
    if head.startswith(om.MAGIC):
        return True
    text = json_text(head).lstrip()
    if text.startswith("{"):
        is_pypto = _FUNCTIONS.search(text) and _PYPTO.search(text)
        return bool(is_pypto or _ATC.search(text)) and not _TRACE.search(text)
    return bool(_FIRST_FIELD.match(text) and (_GE_TEXT.search(text) or _ONNX.search(text)))


def _read(path: Path, damage: Damage, progress: Progress) -> Dump:
    with path.open("rb") as stream:
        if stream.read(len(om.MAGIC)) == om.MAGIC:
            return ge.dump_of(path, om.read_model(stream), damage)
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise ProfileError(
            _("it is larger than the limit of {size} GiB").format(size=MAX_TEXT_BYTES >> 30)
        )
    text = json_text(path.read_bytes())
    head = text[:HEAD_BYTES].lstrip()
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


def _parse_json(text: str) -> dict:
    try:
        return json.loads(text, strict=False)
    except RecursionError:
        raise ProfileError(_("its JSON is nested too deeply")) from None
    except ValueError as error:
        raise ProfileError(
            _("its JSON is cut or malformed ({cause})").format(cause=error)
        ) from None
