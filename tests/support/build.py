"""Small in-memory profiles, written as readable text."""

from decimal import Decimal
from pathlib import Path

import numpy as np

from ascend_viewer.columns.frame import Frame, unknown_value
from ascend_viewer.columns.text import Text
from ascend_viewer.model.profile import Profile, Rank
from ascend_viewer.model.schema import SCHEMAS, conform, in_time_order
from ascend_viewer.model.scope import Scope
from ascend_viewer.model.sources import Facts, Process, Reading, Source
from ascend_viewer.readers.normalise.groups import with_group_keys
from ascend_viewer.readers.normalise.operators import with_collectives_described, with_roles
from ascend_viewer.readers.normalise.steps import with_step_marks
from ascend_viewer.readers.normalise.transfers import settled_transfers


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
    return Frame(columns)


def rank_of(facts=None, **tables):
    """A rank from tables given as text for `frame_of`, or as frames."""
    facts = facts or Facts()
    frames = {
        name: in_time_order(name, frame_of(name, table) if isinstance(table, str) else table)
        for name, table in tables.items()
    }
    for name, settle in (
        (
            "operators",
            lambda rows: with_collectives_described(with_roles(conform("operators", rows))),
        ),
        ("transfers", settled_transfers),
        ("collective_times", with_group_keys),
    ):
        if name in frames:  # a group with a readable name keeps it as its key
            named = conform(name, frames[name])["group"].map(lambda g: None if g.isdigit() else g)
            settled = settle(frames[name])
            frames[name] = settled.assign(group=named.fill(settled["group"]))
    if "framework_calls" in frames:
        marked = with_step_marks(frames)
        frames["framework_calls"] = marked["framework_calls"]
        if "steps" not in frames and marked.get("steps") and marked["steps"]["kind"].known.any():
            frames["steps"] = marked["steps"]
    source = Source("test", Path("test"), (), dict.fromkeys(frames, 1))
    process = Process(Path("test"), (source,), facts)
    return Rank(process, facts.device, lambda _source, _table: [Reading(frames, facts)])


def scope_of(*ranks, **narrowing):
    return Scope(Profile("test", Path("test"), list(ranks)), ranks[0], **narrowing)


def cells_by_column(frame):
    """Plain lists that compare equal where the frames do, NaN included."""
    return {
        name: values.tolist()
        if isinstance(values, Text)
        else np.nan_to_num(values, nan=-1).tolist()
        for name, values in frame.columns.items()
    }
