"""From a rank to its `Timeline`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ascend_viewer.analysis.operators.statistics import total_of
from ascend_viewer.analysis.timeline.lanes import Level, Origin, Timeline, TrackKind
from ascend_viewer.analysis.timeline.pyramid import pyramid, run_starts
from ascend_viewer.analysis.timeline.stacking import MAX_DEPTH, stack
from ascend_viewer.analysis.timeline.tracks import TrackSlices, all_tracks, operator_tracks
from ascend_viewer.columns.frame import UNKNOWN, Frame, known
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.profile import Rank
from ascend_viewer.model.progress import Progress, no_progress
from ascend_viewer.model.schema import empty_table
from ascend_viewer.model.strays import find_strays

_LATEST_NS = 2**62 - 1  # so that no sum or difference of two times overflows


def build_timeline(rank: Rank, progress: Progress = no_progress) -> Timeline:
    return _build(all_tracks(rank), rank.table("samples"), _unattributed(rank), progress)


def build_operator_timeline(rank: Rank) -> Timeline:
    """Only streams, collectives and overlap: what can be shown before a big trace is read."""
    return _build(operator_tracks(rank), empty_table("samples"), [], no_progress)


def _build(
    batches: Iterable[TrackSlices], samples: Frame, notices: Sequence[Notice], progress: Progress
) -> Timeline:
    builder = _Builder()
    for batch in batches:
        builder.add(batch)
        progress(0.8 * batch.kind / len(TrackKind))
    points = builder.add_curves(samples)
    frames = builder.frames(points)
    counted = [Notice.of(code, count=n, limit=MAX_DEPTH) for code, n in builder.faults.items() if n]
    return Timeline(frames, [*counted, *notices])


class _Builder:
    def __init__(self) -> None:
        self.faults: Counter[str] = Counter()
        self._tracks: list[dict[str, Any]] = []
        self._lane_sizes: list[int] = []
        self._slices: list[Frame] = []
        self._styles: list[Frame] = []

    def add(self, batch: TrackSlices) -> None:
        is_timed = known(batch.slices["start_ns"])
        self.faults["timeline-no-start"] += int((~is_timed).sum())
        slices, keys = batch.slices.take(is_timed), batch.keys.take(is_timed)
        duration_ns = slices["duration_ns"]
        self.faults["timeline-no-duration"] += int((duration_ns < 0).sum())
        start_ns = np.clip(slices["start_ns"], -_LATEST_NS, _LATEST_NS)
        end_ns = np.minimum(start_ns + np.clip(duration_ns, 0, _LATEST_NS), _LATEST_NS)

        lanes: list[np.ndarray] = []
        for rows in _rows_by_key(keys):
            rows = rows[_by_start_longest_first(start_ns[rows], end_ns[rows])]
            stacked = [rows[positions] for positions in stack(start_ns[rows], end_ns[rows])]
            self._add_track(batch.kind, keys.row(rows[0]), len(self._lane_sizes), len(stacked))
            self._lane_sizes += map(len, stacked)
            lanes += stacked
        order = np.concatenate([np.zeros(0, np.int64), *lanes])
        self.faults["timeline-too-deep"] += len(slices) - len(order)
        placed = Frame(
            start_ns=start_ns, end_ns=end_ns, style=self._add_styles(slices), row=slices["row"]
        )
        self._slices.append(placed.take(order))

    def add_curves(self, samples: Frame) -> Frame:
        samples = samples.take(known(samples["time_ns"]) & np.isfinite(samples["value"]))
        is_main = samples["kind"].isin("frequency", "memory")
        kinds = np.where(is_main, TrackKind.CURVE, TrackKind.OTHER_CURVE)
        keys = Frame(kind=kinds, name=samples["series"], group=samples["unit"])
        curves, first = _rows_by_key(keys), 0
        for rows in curves:
            self._add_track(kinds[rows[0]], keys.row(rows[0]), first, len(rows))
            first += len(rows)
        order = np.concatenate([np.zeros(0, np.int64), *curves])
        return samples.select("time_ns", "value").take(order)

    def frames(self, points: Frame) -> dict[str, Frame]:
        slices, styles = Frame.concat(self._slices), Frame.concat(self._styles)
        self._slices.clear()
        lasts = np.cumsum(self._lane_sizes, dtype=np.int64)
        lanes = Frame(first=lasts - np.array(self._lane_sizes, np.int64), last=lasts)
        levels, summaries = _pyramids(slices, lanes)
        return {
            "slices": slices,
            "styles": styles,
            "lanes": lanes,
            "tracks": _frame_of(self._tracks, ("kind", "number", "first", "last"), "group", "name"),
            "levels": levels,
            "summaries": summaries,
            "points": points,
            "extent": self._extent(slices, styles, points),
        }

    def _add_track(self, kind: TrackKind, key: dict[str, Any], first: int, count: int) -> None:
        self._tracks.append({**key, "kind": kind, "first": first, "last": first + count})

    def _add_styles(self, slices: Frame) -> np.ndarray:
        styles = slices.select("origin", "name", "colour_key")
        groups = group_rows(*styles.columns.values())
        numbers = groups.ids.astype(np.int32) + sum(map(len, self._styles))
        styles = styles.take(groups.first_rows)
        self._styles.append(
            styles.assign(name=styles["name"].compact(), colour_key=styles["colour_key"].compact())
        )
        return numbers

    def _extent(self, slices: Frame, styles: Frame, points: Frame) -> Frame:
        # Steps and overlap only repeat the operators' times, strays included.
        is_recorded = (styles["origin"] < Origin.STEP)[slices["style"]]
        spans = slices.select("start_ns", "end_ns").take(is_recorded)
        spans = spans or Frame(start_ns=points["time_ns"], end_ns=points["time_ns"])
        if not spans:
            return spans
        # Each table is free of strays by its own times, but the tables may disagree.
        start_ns, end_ns = spans["start_ns"], spans["end_ns"]
        is_stray = find_strays(start_ns, end_ns - start_ns) | find_strays(end_ns)
        if is_stray.any() and not is_stray.all():
            self.faults["timeline-strays"] += int(is_stray.sum())
            start_ns, end_ns = start_ns[~is_stray], end_ns[~is_stray]
        return Frame(start_ns=start_ns.min(keepdims=True), end_ns=end_ns.max(keepdims=True))


def _rows_by_key(keys: Frame) -> list[np.ndarray]:
    """The rows of each distinct key, in order."""
    if not keys:
        return []
    ids = group_rows(*keys.columns.values()).ids
    order = stable_order(ids)
    return np.split(order, run_starts(ids[order])[1:])


def _by_start_longest_first(start_ns: np.ndarray, end_ns: np.ndarray) -> np.ndarray:
    order = stable_order(start_ns)
    same_start = np.diff(start_ns[order]) == 0
    tied = np.flatnonzero(np.append(same_start, False) | np.append(False, same_start))
    rows = order[tied]
    order[tied] = rows[stable_order(start_ns[rows], -end_ns[rows])]
    return order


def _pyramids(slices: Frame, lanes: Frame) -> tuple[Frame, Frame]:
    records: list[dict[str, Any]] = []
    summaries: list[Frame] = []
    size = 0
    for lane, (first, last) in enumerate(zip(lanes["first"], lanes["last"], strict=True)):
        for level in pyramid(first, slices["start_ns"][first:last], slices["end_ns"][first:last]):
            summaries.append(Frame({name: getattr(level, name) for name in Level._fields[1:]}))
            rows = {"first": size, "last": (size := size + len(level.start_ns))}
            records.append({"lane": lane, "bucket_ns": level.bucket_ns, **rows})
    return _frame_of(records, ("lane", "bucket_ns", "first", "last")), Frame.concat(summaries)


def _frame_of(records: list[dict[str, Any]], integers: Sequence[str], *texts: str) -> Frame:
    def integer(value: int | None) -> int:
        return UNKNOWN if value is None else value

    return Frame(
        {name: np.array([integer(r.get(name)) for r in records], np.int64) for name in integers},
        **{name: Text.of(record.get(name) for record in records) for name in texts},
    )


def _unattributed(rank: Rank) -> list[Notice]:
    tasks = rank.table("tasks")
    if not (count := int(tasks["unattributed"].sum())):
        return []
    part_ns = total_of(tasks["duration_ns"][tasks["unattributed"]])
    percent = 100 * part_ns / max(total_of(tasks["duration_ns"]), 1)
    return [Notice.of("timeline-unattributed", count=count, percent=percent)]
