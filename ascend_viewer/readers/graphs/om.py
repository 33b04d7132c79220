"""ATC's `.om` container: a header, a table of partitions, and among them a binary model."""

import os
import struct
from functools import cache
from typing import Any, BinaryIO

from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.readers.graphs.fields import Message

MAGIC = b"IMOD"

_HEADER_BYTES = 256
_ENCRYPTED_AT = 0x50
_MODEL_PARTITION = 0
_MAX_PARTITIONS = 1024
_TABLES = (
    (struct.Struct("<I4x"), struct.Struct("<I4xQQ")),
    (struct.Struct("<I"), struct.Struct("<III")),
)
"""The count, and an entry's type, offset and size: as written today, and by older releases."""

_SCHEMA = {
    "Model": {1: "name bytes", 7: "graph Graph", 11: "attr Attribute"},
    "Graph": {1: "name bytes", 6: "op Operation"},
    "Operation": {
        1: "name bytes",
        2: "type bytes",
        5: "input bytes",
        10: "attr Attribute",
        33: "input_desc Descriptor",
        34: "output_desc Descriptor",
        35: "subgraph_name bytes",
    },
    "Descriptor": {2: "dtype int64", 3: "shape Shape", 4: "layout bytes", 5: "attr Attribute"},
    "Shape": {1: "dim int64"},
    "Attribute": {1: "key bytes", 2: "value Value"},
    "Value": {
        1: "list List",
        2: "s bytes",
        3: "i int64",
        4: "f float",
        5: "b bool",
        7: "bt bytes",
        10: "func Group",
        11: "td Descriptor",
        12: "t Tensor",
        14: "list_list_int Rows",
        15: "dt int64",
    },
    "List": {
        2: "s bytes",
        3: "i int64",
        4: "f float",
        5: "b bool",
        7: "bt bytes",
        8: "td Descriptor",
        9: "t Tensor",
        11: "na Group",
        12: "dt int64",
    },
    "Group": {2: "attr Attribute"},
    "Tensor": {1: "desc Descriptor", 2: "data bytes"},
    "Rows": {1: "list_list_i Row"},
    "Row": {1: "list_i int64"},
}
"""The fields that are read, by number. All are declared repeated, as `fields` expects."""


def read_model(stream: BinaryIO) -> Message:
    """The first model, which holds the whole graph. Weights and kernels are not read."""
    from google.protobuf.message import DecodeError

    file_bytes = stream.seek(0, os.SEEK_END)
    stream.seek(0)
    header = stream.read(_HEADER_BYTES)
    if len(header) < _HEADER_BYTES:
        raise ProfileError(_("the model is cut inside its header"))
    if header[_ENCRYPTED_AT]:
        raise ProfileError(_("the model is encrypted"))
    places = (_model_place(stream, count, entry) for count, entry in _TABLES)
    place = next((place for place in places if place and sum(place) <= file_bytes), None)
    if place is None:
        raise ProfileError(_("its partition table is damaged or points outside the file"))
    stream.seek(place[0])
    try:
        return _as_dict(_model_class().FromString(stream.read(place[1])))
    except DecodeError:
        raise ProfileError(_("the graph inside the model is damaged")) from None


def _model_place(
    stream: BinaryIO, count: struct.Struct, entry: struct.Struct
) -> tuple[int, int] | None:
    """The model partition's start and size, if the table has this layout."""
    stream.seek(_HEADER_BYTES)
    try:
        (partitions,) = count.unpack(stream.read(count.size))
        if partitions > _MAX_PARTITIONS:
            return None
        entries = [entry.unpack(stream.read(entry.size)) for _index in range(partitions)]
    except struct.error:
        return None
    # Partitions follow the table without a gap, which tells the two layouts apart.
    if not entries or entries[0][1] != 0:
        return None
    models = ((offset, size) for kind, offset, size in entries if kind == _MODEL_PARTITION)
    return next(((stream.tell() + offset, size) for offset, size in models if size), None)


@cache
def _model_class() -> Any:
    from google.protobuf import descriptor_pb2, message_factory

    field_class = descriptor_pb2.FieldDescriptorProto
    scalars = {
        "bytes": field_class.TYPE_BYTES,
        "int64": field_class.TYPE_INT64,
        "float": field_class.TYPE_FLOAT,
        "bool": field_class.TYPE_BOOL,
    }
    file = descriptor_pb2.FileDescriptorProto(name="om.proto", syntax="proto3")
    for message_name, fields in _SCHEMA.items():
        message = file.message_type.add(name=message_name)
        for number, declaration in fields.items():
            name, kind = declaration.split()
            field = message.field.add(name=name, number=number, label=field_class.LABEL_REPEATED)
            field.type = scalars.get(kind, field_class.TYPE_MESSAGE)
            if kind not in scalars:
                field.type_name = f".{kind}"
    return message_factory.GetMessages([file])["Model"]


def _as_dict(message: Any) -> Message:
    return {
        field.name: list(map(_as_dict, values) if field.message_type else values)
        for field, values in message.ListFields()
    }
