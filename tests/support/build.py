"""Small in-memory profiles, written as readable text."""

from decimal import Decimal
from pathlib import Path

import numpy as np

from ascend_viewer.columns.frame import Frame, unknown_value
from ascend_viewer.columns.text import Text
from ascend_viewer.model.profile import Profile, Rank
from ascend_viewer.model.schema import SCHEMAS, in_time_order
from ascend_viewer.model.scope import Scope
from ascend_viewer.model.sources import Facts, Process, Reading, Source


def frame_of(table, text):
    """A header line, then rows; cells are split at spaces and `-` is unknown.

    A header such as `start_us` fills the column `start_ns`. One that the schema lacks is a counter.
    """
    header, *rows = (line.split() for line in text.strip().splitlines())
    columns = {}
    for title, cells in zip(header, zip(*rows, strict=True), strict=True):
        name, scale = (title[:-3] + "_ns", 1000) if title.endswith("_us") else (title, 1)
        kind = SCHEMAS[table].get(name, np.float64)
        if kind is Text:
            columns[name] = Text.of(None if cell == "-" else cell for cell in cells)
        else:
            unknown = unknown_value(np.dtype(kind))
            numbers = [unknown if cell == "-" else Decimal(cell) * scale for cell in cells]
            columns[name] = np.array(numbers, kind)
    if table == "operators" and "core" in columns:
        columns.setdefault("is_communication", columns["core"].isin("HCCL", "COMMUNICATION"))
    return Frame(columns)


def rank_of(facts=None, **tables):
    """A rank from tables given as text for `frame_of`, or as frames."""
    facts = facts or Facts()
    frames = {
        name: in_time_order(name, frame_of(name, table) if isinstance(table, str) else table)
        for name, table in tables.items()
    }
    source = Source("test", Path("test"), (), dict.fromkeys(frames, 1))
    process = Process(Path("test"), (source,), facts)
    return Rank(process, facts.device, lambda _: [Reading(frames, facts)])


def scope_of(*ranks, **narrowing):
    return Scope(Profile("test", Path("test"), list(ranks)), ranks[0], **narrowing)
