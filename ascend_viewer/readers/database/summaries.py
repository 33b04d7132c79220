"""`analysis.db`: the step times and communication figures that the vendor worked out."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, Frame
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.text import Text
from ascend_viewer.readers.conventions import last_numbers, texts, whole_numbers
from ascend_viewer.readers.database.connection import Database, find_known, integer, real, text
from ascend_viewer.readers.database.sniffing import stored_parallel_facts
from ascend_viewer.readers.database.spans import Spans
from ascend_viewer.readers.sidecars.metadata import groups_file_near, parallel_facts

_US, _MS, _MB = 1e3, 1e6, 1e6
_COLLECTIVE = {"name": text("hccl_op_name"), "group": text("group_name"), "step": text("step")}
_TOTAL_SUFFIX = "-total"


def reported_steps_in(spans: Spans) -> Frame:
    times = {
        "computing_ns": real("computing"),
        "communication_ns": real("communication"),
        "not_overlapped_ns": real("communication_not_overlapped"),
        "free_ns": real("free"),
        "preparing_ns": real("preparing"),
    }
    rows = spans.database.read(
        "StepTraceTime", device=integer("deviceId"), step=text("step"), **times
    )
    scaled = {name: whole_numbers(rows[name], _US) for name in times}
    return rows.assign(step=last_numbers(rows["step"]), **scaled)


def collective_times_in(spans: Spans) -> Frame:
    rows = spans.database.read(
        "CommAnalyzerTime",
        start=real("start_timestamp"),
        elapsed=real("elapse_time"),
        transit=real("transit_time"),
        wait=real("wait_time"),
        **_COLLECTIVE,
    )
    rows = rows.take(~rows["name"].contains("Total Op Info"))
    whole_us = np.floor(rows["start"])
    start_ns = whole_numbers(whole_us, 1) * 1000 + whole_numbers(rows["start"] - whole_us, _US)
    return Frame(
        start_ns=np.where(whole_us > 0, start_ns, UNKNOWN),
        duration_ns=whole_numbers(rows["elapsed"], _MS),
        name=rows["name"],
        group=texts(rows["group"]),
        step=last_numbers(rows["step"]),
        transit_ns=whole_numbers(rows["transit"], _MS),
        wait_ns=whole_numbers(rows["wait"], _MS),
    ).assign(**_traffic(spans, rows))


def link_totals_in(spans: Spans) -> Frame:
    """Reads the matrix's totals. Its other rows are single collectives, which these include."""
    rows = spans.database.read(
        "CommAnalyzerMatrix",
        source=text("src_rank"),
        target=text("dst_rank"),
        link=text("transport_type"),
        size=real("transit_size"),
        transit=real("transit_time"),
        **_COLLECTIVE,
    )
    rows = rows.take(rows["name"].where(lambda name: name.endswith(_TOTAL_SUFFIX)))
    members = _group_members(spans.database.file)
    return Frame(
        name=rows["name"].map(lambda name: name.removesuffix(_TOTAL_SUFFIX)),
        group=texts(rows["group"]),
        step=last_numbers(rows["step"]),
        source_rank=_global_ranks(last_numbers(rows["source"]), rows["group"], members),
        target_rank=_global_ranks(last_numbers(rows["target"]), rows["group"], members),
        link=texts(rows["link"]),
        transport=texts(rows["link"]).map(
            lambda link: link if link in ("RDMA", "LOCAL") else "SDMA"
        ),
        bytes=whole_numbers(rows["size"], _MB),
        transit_ns=whole_numbers(rows["transit"], _MS),
        is_total=np.ones(len(rows), bool),
    )


def _group_members(file: Path) -> dict[str, list[int]]:
    """Reads each group's ranks from `profiler_metadata.json`, or the database beside `file`."""
    if described_in := groups_file_near(file):
        return parallel_facts(described_in).groups or {}
    for sibling in sorted(file.parent.glob("ascend_*_profiler*.db"))[:1]:
        with suppress(sqlite3.Error), closing(Database(sibling)) as database:
            return stored_parallel_facts(database).groups or {}
    return {}


def _global_ranks(places: np.ndarray, groups: Text, members: dict[str, list[int]]) -> np.ndarray:
    """Turns places in a group into ranks of the job, where the group's members are known."""
    ranks = places.copy()
    for group in members.keys() & groups.labels:
        rows = groups.isin(group) & (places >= 0) & (places < len(members[group]))
        ranks[rows] = np.array(members[group], np.int64)[places[rows]]
    return ranks


def _traffic(spans: Spans, collectives: Frame) -> dict[str, np.ndarray]:
    """Returns each collective's SDMA and RDMA bytes and times, which are 0 for an unused route.

    The table has a row per packet size, and each of them repeats the totals.
    """
    if "CommAnalyzerBandwidth" not in spans.database.tables:
        return {}
    rows = spans.database.read(
        "CommAnalyzerBandwidth",
        transport=text("transport_type"),
        size=real("transit_size"),
        transit=real("transit_time"),
        **_COLLECTIVE,
    )
    keys = group_rows(*(Text.concat([collectives[name], rows[name]]) for name in _COLLECTIVE)).ids
    wanted, stated = keys[: len(collectives)], keys[len(collectives) :]
    columns = {}
    for route in ("sdma", "rdma"):
        chosen = rows["transport"].isin(route.upper())
        found = find_known(stated[chosen], wanted)
        columns[f"{route}_bytes"] = whole_numbers(np.append(rows["size"][chosen], 0)[found], _MB)
        columns[f"{route}_ns"] = whole_numbers(np.append(rows["transit"][chosen], 0)[found], _MS)
    return columns
