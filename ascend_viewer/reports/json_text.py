"""JSON text put together a column at a time."""

from collections.abc import Mapping

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ascend_viewer.columns import arrow
from ascend_viewer.columns.frame import Values, known
from ascend_viewer.columns.text import Text
from ascend_viewer.tables.cells import plain_strings
from ascend_viewer.tables.table import Column, Kind

_MICROSECONDS = Column("", "", Kind.MICROSECONDS)


def quoted(text: str) -> str:
    return msgspec.json.encode(text).decode()


def literals(values: Values) -> pa.Array:
    """Strings or numbers as JSON; null where unknown."""
    if isinstance(values, Text):
        return values.compact().map(quoted).to_arrow().dictionary_decode()
    return pc.cast(arrow.to_arrow(values, known(values)), pa.large_string())


def microseconds(time_ns: np.ndarray) -> pa.Array:
    return plain_strings(_MICROSECONDS, time_ns)


def joined(*pieces: str | pa.Array) -> pa.Array:
    """Each row's pieces end to end; null if any of them is."""
    parts = (arrow.string_scalar(p) if isinstance(p, str) else p for p in (*pieces, ""))
    return pc.binary_join_element_wise(*parts)


def objects(fields: Mapping[str, Values], stated: Text | None = None) -> pa.Array:
    """Returns a JSON object for each row: the members of `stated`, and the known `fields`."""
    members = []
    if stated is not None:
        inner = pc.utf8_trim_whitespace(stated.to_arrow().dictionary_decode())
        inner = pc.utf8_trim_whitespace(pc.utf8_slice_codeunits(inner, 1, -1))
        members.append(_only(joined(",", inner), arrow.to_numpy(pc.binary_length(inner), 0) > 0))
    for key, values in fields.items():
        member = joined(f",{quoted(key)}:", literals(values))
        if stated is not None:
            is_stated = arrow.to_numpy(pc.match_substring(inner, quoted(key)), False)
            member = _only(member, ~is_stated)
        members.append(member)
    nothing = arrow.string_scalar("")
    body = pc.binary_join_element_wise(*members, nothing, null_handling="replace")
    return joined("{", pc.utf8_ltrim(body, ","), "}")


def _only(texts: pa.Array, wanted: np.ndarray) -> pa.Array:
    return pc.if_else(arrow.to_arrow(wanted), texts, arrow.string_scalar(""))
