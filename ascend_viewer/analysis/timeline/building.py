"""From a rank to its `Timeline`."""

import hashlib
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from ascend_viewer.analysis.operators.statistics import total_of
from ascend_viewer.analysis.timeline.instructions import flag_links
from ascend_viewer.analysis.timeline.lanes import Level, Origin, Timeline, TrackKind
from ascend_viewer.analysis.timeline.pypto import busy_cores, path_links
from ascend_viewer.analysis.timeline.pyramid import pyramid
from ascend_viewer.analysis.timeline.stacking import MAX_DEPTH, stack_tracks
from ascend_viewer.analysis.timeline.tracks import (
    TrackSlices,
    all_tracks,
    has_many_streams,
    has_only_stated_collectives,
    operator_tracks,
)
from ascend_viewer.columns.frame import UNKNOWN, Frame, known, where_known
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.growing import BLOCK_ROWS, GrowingFrame, in_blocks
from ascend_viewer.columns.lists import offsets_of
from ascend_viewer.columns.paging import paged
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.profile import Rank
from ascend_viewer.model.progress import Progress, no_progress
from ascend_viewer.model.schema import empty_table
from ascend_viewer.model.strays import find_strays

_LATEST_NS = 2**62 - 1  # so that no sum or difference of two times overflows


def build_timeline(rank: Rank, progress: Progress = no_progress, merged: bool = False) -> Timeline:
    """Builds a rank's whole timeline. With `merged`, all streams' kernels share one track."""
    notices = _unattributed(rank)
    if has_only_stated_collectives(rank) and not rank.operators:
        notices.append(Notice.of("timeline-only-collectives"))
    samples, is_pypto = rank.table("samples"), bool(rank.table("pypto_tasks"))
    samples = Frame.concat([busy_cores(rank), samples]) if is_pypto else samples
    timeline = _build(all_tracks(rank, merged), samples, notices, progress)
    if is_pypto:
        timeline.flags = timeline.frames["flags"] = path_links(rank, timeline)
    if runs := rank.table("instruction_runs"):  # then they are all that it shows
        timeline.flags = timeline.frames["flags"] = flag_links(runs, timeline.slices["row"])
    return timeline


def build_operator_timeline(rank: Rank, merged: bool | None = None) -> Timeline:
    """Only streams, collectives and overlap: what can be shown before a big trace is read."""
    merged = has_many_streams(rank, "operators") if merged is None else merged
    return _build(operator_tracks(rank, merged), empty_table("samples"), [], no_progress)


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
        self._tracks: list[Frame] = []
        self._lane_sizes = np.zeros(0, np.int64)
        self._slices = GrowingFrame()
        self._styles: list[Frame] = []

    def add(self, batch: TrackSlices) -> None:
        is_timed = known(batch.slices["start_ns"])
        self.faults["timeline-no-start"] += int((~is_timed).sum())
        slices, keys = batch.slices.take(is_timed), batch.keys.take(is_timed)
        duration_ns = slices["duration_ns"]
        self.faults["timeline-no-duration"] += int((duration_ns < 0).sum())
        spans = in_blocks(_spans, slices)
        start_ns, end_ns = spans["start_ns"], spans["end_ns"]

        order = self._add_lanes(batch, keys, start_ns, end_ns) if slices else np.arange(0)
        self.faults["timeline-too-deep"] += len(slices) - len(order)
        placed = Frame(
            start_ns=start_ns, end_ns=end_ns, style=self._add_styles(slices), row=slices["row"]
        )
        for first in range(0, max(len(order), 1), BLOCK_ROWS):
            self._slices.append(placed.take(order[first : first + BLOCK_ROWS]))

    def add_curves(self, samples: Frame) -> Frame:
        samples = samples.take(known(samples["time_ns"]) & np.isfinite(samples["value"]))
        is_main = samples["kind"].isin("frequency", "memory", "cores")
        kinds = np.where(is_main, TrackKind.CURVE, TrackKind.OTHER_CURVE)
        keys = Frame(kind=kinds, name=samples["series"], group=samples["unit"])
        curves = group_rows(*keys.columns.values())
        keys, points = keys.take(curves.first_rows), samples.select("time_ns", "value")
        rows = curves.rows() if samples else []
        is_flat, originals = _spare_curves(keys, map(points.take, rows))
        kinds = np.where(is_flat | originals.known, TrackKind.SPARE_CURVE, keys["kind"])
        order = stable_order(kinds)
        keys = keys.assign(kind=kinds, role=originals).take(order)
        self._add_tracks(keys, offsets_of(curves.counts[order]))
        return points.take(stable_order(np.argsort(order)[curves.ids]))

    def frames(self, points: Frame) -> dict[str, Frame]:
        slices, styles = self._slices.finished(), Frame.concat(self._styles)
        bounds = offsets_of(self._lane_sizes)
        lanes = Frame(first=bounds[:-1], last=bounds[1:])
        levels, summaries = _pyramids(slices, lanes)
        return {
            "slices": slices,
            "styles": styles,
            "lanes": lanes,
            "tracks": Frame.concat(self._tracks),
            "levels": levels,
            "summaries": summaries,
            "points": points,
            "extent": self._extent(slices, styles, points),
        }

    def _add_lanes(
        self, batch: TrackSlices, keys: Frame, start_ns: np.ndarray, end_ns: np.ndarray
    ) -> np.ndarray:
        """Stack slices of the tracks that `keys` name, and return their rows lane after lane."""
        tracks = group_rows(*keys.columns.values())
        order, sizes = stack_tracks(tracks.ids, start_ns, end_ns)
        track_of_lane = tracks.ids[order[offsets_of(sizes)[:-1]]]
        bounds = len(self._lane_sizes) + offsets_of(np.bincount(track_of_lane))
        keys = keys.take(tracks.first_rows)
        roles = Text.of(map(batch.roles.get, keys[next(iter(keys))].tolist()))
        self._add_tracks(keys.assign(kind=np.full(tracks.size, batch.kind), role=roles), bounds)
        self._lane_sizes = np.append(self._lane_sizes, sizes)
        return order

    def _add_tracks(self, keys: Frame, bounds: np.ndarray) -> None:
        """Adds tracks. `bounds` divides the lanes, or the points of curves, among them."""
        tracks = Frame(kind=keys["kind"], first=bounds[:-1], last=bounds[1:])
        number = keys["number"] if "number" in keys else np.full(len(keys), UNKNOWN)
        texts = {
            name: keys[name].compact() if name in keys else Text.repeat(None, len(keys))
            for name in ("group", "name", "role")
        }
        number = where_known(number.astype(np.int64), known(number))
        self._tracks.append(tracks.assign(number=number, **texts))

    def _add_styles(self, slices: Frame) -> np.ndarray:
        styles = slices.select("origin", "name", "colour_key", "is_communication")
        groups = group_rows(*styles.columns.values())
        numbers = groups.ids.astype(np.int32) + sum(map(len, self._styles))
        styles = styles.take(groups.first_rows)
        self._styles.append(
            styles.assign(name=styles["name"].compact(), colour_key=styles["colour_key"].compact())
        )
        return numbers

    def _extent(self, slices: Frame, styles: Frame, points: Frame) -> Frame:
        # Steps, structure and overlap only repeat the operators' times, strays included.
        is_recorded = styles["origin"] < Origin.STEP
        spans = in_blocks(lambda rows: rows.take(is_recorded[rows["style"]]).without("row"), slices)
        spans = spans or Frame(start_ns=points["time_ns"], end_ns=points["time_ns"])
        if not spans:
            return spans
        # Each table is free of strays by its own times, but the tables may disagree.
        start_ns, end_ns = spans["start_ns"], spans["end_ns"]
        is_stray = find_strays(start_ns, paged(end_ns - start_ns)) | find_strays(end_ns)
        if is_stray.any() and not is_stray.all():
            self.faults["timeline-strays"] += int(is_stray.sum())
            start_ns, end_ns = start_ns[~is_stray], end_ns[~is_stray]
        return Frame(start_ns=start_ns.min(keepdims=True), end_ns=end_ns.max(keepdims=True))


def _spans(slices: Frame) -> Frame:
    start_ns = np.clip(slices["start_ns"], -_LATEST_NS, _LATEST_NS)
    end_ns = np.minimum(start_ns + np.clip(slices["duration_ns"], 0, _LATEST_NS), _LATEST_NS)
    return Frame(start_ns=start_ns, end_ns=end_ns)


def _spare_curves(keys: Frame, curves: Iterable[Frame]) -> tuple[np.ndarray, Text]:
    """Which curves never change and, for the others, the name of an earlier one that is equal."""
    is_flat, originals = np.zeros(len(keys), bool), []
    firsts: dict[Hashable, int] = {}
    for row, points in enumerate(curves):
        is_flat[row] = points["value"].min() == points["value"].max()
        digests = (hashlib.sha256(points[name].data).digest() for name in points)
        first = firsts.setdefault((keys["group"][row], *digests), row)
        originals.append(None if is_flat[row] or first == row else keys["name"][first])
    return is_flat, Text.of(originals)


def _pyramids(slices: Frame, lanes: Frame) -> tuple[Frame, Frame]:
    records: list[tuple[int, int]] = []
    summaries, sizes = GrowingFrame(), []
    for lane, (first, last) in enumerate(zip(lanes["first"], lanes["last"], strict=True)):
        for level in pyramid(first, slices["start_ns"][first:last], slices["end_ns"][first:last]):
            summaries.append(Frame({name: getattr(level, name) for name in Level._fields[1:]}))
            records.append((lane, level.bucket_ns))
            sizes.append(len(level.start_ns))
    numbers, buckets_ns = np.array(records, np.int64).reshape(-1, 2).T.copy()
    bounds = offsets_of(np.array(sizes, np.int64))
    levels = Frame(lane=numbers, bucket_ns=buckets_ns, first=bounds[:-1], last=bounds[1:])
    return levels, summaries.finished()


def _unattributed(rank: Rank) -> list[Notice]:
    tasks = rank.table("tasks")
    if not (count := int(tasks["unattributed"].sum())):
        return []
    part_ns = total_of(tasks["duration_ns"][tasks["unattributed"]])
    percent = 100 * part_ns / max(total_of(tasks["duration_ns"]), 1)
    return [Notice.of("timeline-unattributed", count=count, percent=percent)]
