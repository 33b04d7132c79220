"""The key of a communication group.

The profiler knows a group by a hash of its name. Some files give the name, some the hash, and
operator lists only the hash's last three digits, inside each collective's name. Those digits are
all that every source has, so they are the key.
"""

import pyarrow.compute as pc

from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.text import Text

KEY_DIGITS = 3
_KEY_IN_NAME = r"_(?P<key>\d{1,3})_\d+(?:_\d+)?$"


def group_hash(name: str) -> str:
    """The number under which the profiler records a group: two 32-bit polynomial hashes."""
    high = low = 0
    for character in name:
        high = (high * 29 + ord(character)) % 2**32
        low = (low * 131 + ord(character)) % 2**32
    return str(high << 32 | low)


def group_key(digits: str) -> str:
    return digits[-KEY_DIGITS:].zfill(KEY_DIGITS)


def group_keys(collectives: Text, stated: Text) -> dict[str, Text]:
    """`group` and `group_hash`, from the collectives' names and the stated groups."""
    hashes = stated.compact().map(lambda group: group if group.isdigit() else group_hash(group))
    names = collectives.compact()
    in_names = Text.from_arrow(pc.struct_field(pc.extract_regex(names.values, _KEY_IN_NAME), "key"))
    return {
        "group": Text.coded(names.codes, in_names).fill(hashes).map(group_key),
        "group_hash": hashes.map(lambda digits: digits if len(digits) > KEY_DIGITS else None),
    }


def with_group_keys(rows: Frame, name_column: str = "name") -> Frame:
    names, stated = (
        rows[column] if column in rows else Text.repeat(None, len(rows))
        for column in (name_column, "group")
    )
    return rows.assign(**group_keys(names, stated))
