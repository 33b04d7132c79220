"""Which rows the timeline lists: ranks, their sections and their tracks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import msgspec

from ascend_viewer.analysis.timeline.lanes import Track, TrackKind
from ascend_viewer.ui.pages.timeline.shown import MOST_TALL_LANES, ShownRank
from ascend_viewer.ui.pages.timeline.wording import section_title, track_title

LANE_PX = 18
LINE_PX = 22
"""The height of a heading, and of a track with one lane."""
_PADDING_PX = (LINE_PX - LANE_PX) // 2
_CURVE_PX = 36
_KERNEL_PX = ((2, 46), (4, 36), (MOST_TALL_LANES, 26))
"""The height of a lane of kernels, by the most such lanes that may be on the page."""
_MOST_OPEN_LANES = 3
_MOST_OPEN_MERGED_LANES = 12
_MOST_THUMBNAIL_LANES = 6
_MOST_OPEN_CURVES = 16
_OPEN_AMONG_RANKS = (TrackKind.STREAM, TrackKind.COLLECTIVES)
_FOLDED_SECTIONS = (TrackKind.PLANE, TrackKind.PYTHON, TrackKind.OTHER_CURVE, TrackKind.SPARE_CURVE)


class RowKind(Enum):
    RANK = auto()
    SECTION = auto()
    TRACK = auto()


class Strip(NamedTuple):
    """A lane as it is drawn."""

    lane: int
    top_px: int
    height_px: int


@dataclass(eq=False)
class Row:
    """A rank's heading, a section's heading or a track. Titles and strips are made on use."""

    kind: RowKind
    key: str
    shown: ShownRank
    tracks: Sequence[Track]
    """The tracks that it draws, or that are listed under it."""
    is_folded: bool | None
    """None if there is nothing to fold."""
    height_px: int = LINE_PX
    lanes_px: Sequence[int] = ()
    """The heights of a track's lanes, from the top."""

    @cached_property
    def title(self) -> str:
        if self.kind is RowKind.RANK:
            return self.shown.title
        return (track_title if self.kind is RowKind.TRACK else section_title)(self.tracks[0])

    @cached_property
    def strips(self) -> list[Strip]:
        if self.is_folded:
            return _thumbnail(self.shown, self.tracks)
        if not self.lanes_px:
            return []
        tops_px = accumulate(self.lanes_px, initial=_PADDING_PX)
        return list(map(Strip, self.tracks[0].lanes, tops_px, self.lanes_px))

    @property
    def curve(self) -> Track | None:
        is_curve = self.kind is RowKind.TRACK and self.tracks[0].kind.is_curve
        return self.tracks[0] if is_curve else None


class Arrangement(msgspec.Struct):
    """What the user has changed, by the keys of rows. Workspaces keep it, keys and all."""

    folded: dict[str, bool] = {}
    hidden: set[str] = set()
    pinned: list[str] = []
    filter_text: str = ""

    def passes(self, track: Track) -> bool:
        words = self.filter_text.casefold().split()
        titles = f"{section_title(track)} {track_title(track)}".casefold() if words else ""
        return all(word in titles for word in words)

    def listed(self, shown: ShownRank, section: list[Track]) -> list[Track]:
        """The tracks of a section that are not hidden, pinned or filtered out."""
        if section_key(shown, section[0]) in self.hidden:
            return []
        if left_out := self.hidden.union(self.pinned):
            section = [track for track in section if track_key(shown, track) not in left_out]
        return list(filter(self.passes, section)) if self.filter_text else section

    def uncover(self, shown: ShownRank, track: Track) -> None:
        """Undo whatever keeps a track from being listed with all its lanes."""
        keys = [track_key(shown, track)]
        if keys[0] not in self.pinned:
            keys += [section_key(shown, track), shown.key]
            self.filter_text = self.filter_text if self.passes(track) else ""
        self.hidden -= set(keys)
        self.folded |= dict.fromkeys(keys, False)


def section_key(shown: ShownRank | None, track: Track) -> str:
    """The key of a section's row. Without a rank, it names that section on every rank."""
    return f"{shown and shown.key}|{track.kind.name}|{track.section[1]}"


def track_key(shown: ShownRank | None, track: Track) -> str:
    return f"{shown and shown.key}|{track.kind.name}|{track.group}|{track.name}|{track.number}"


def pinned_rows(ranks: Sequence[ShownRank], arrangement: Arrangement) -> list[Row]:
    if not arrangement.pinned:
        return []
    tracks = {track_key(s, track): (s, track) for s in ranks for track in s.timeline.tracks}
    pinned = (tracks[key] for key in arrangement.pinned if key in tracks)
    return [_track_row(shown, track, arrangement, _kernel_px(ranks)) for shown, track in pinned]


def scrolling_rows(ranks: Sequence[ShownRank], arrangement: Arrangement) -> Iterator[Row]:
    for shown in ranks:
        sections = list(filter(None, (arrangement.listed(shown, s) for s in shown.sections)))
        if len(ranks) > 1:
            is_folded = arrangement.folded.get(shown.key, False)
            overlap = next((s for s in sections if s[0].kind is TrackKind.OVERLAP), [])
            yield Row(RowKind.RANK, shown.key, shown, overlap, is_folded)
            if is_folded:
                continue
        for tracks in sections:
            yield from _section_rows(shown, tracks, arrangement, ranks)


def _section_rows(
    shown: ShownRank, tracks: list[Track], arrangement: Arrangement, ranks: Sequence[ShownRank]
) -> Iterator[Row]:
    kind, key = tracks[0].kind, section_key(shown, tracks[0])
    if kind is not TrackKind.STEPS:
        is_long = kind in _FOLDED_SECTIONS or (kind.is_curve and len(tracks) > _MOST_OPEN_CURVES)
        is_folded = arrangement.folded.get(
            key, kind not in _OPEN_AMONG_RANKS if len(ranks) > 1 else is_long
        )
        is_folded &= not arrangement.filter_text.strip()
        yield Row(RowKind.SECTION, key, shown, tracks, is_folded)
        if is_folded:
            return
    kernel_px = _kernel_px(ranks)
    yield from (_track_row(shown, track, arrangement, kernel_px) for track in tracks)


def _kernel_px(ranks: Sequence[ShownRank]) -> int:
    lanes = sum(shown.kernel_lanes for shown in ranks) * min(len(ranks), 2)
    return next((height_px for most, height_px in _KERNEL_PX if lanes <= most), LANE_PX)


def _track_row(shown: ShownRank, track: Track, arrangement: Arrangement, kernel_px: int) -> Row:
    key, depth = track_key(shown, track), len(track.lanes)
    if not depth:
        return Row(RowKind.TRACK, key, shown, (track,), None, _CURVE_PX)
    depth_in_view = shown.depths.get(track, depth)
    top_px = kernel_px if track.has_kernels and depth_in_view else LANE_PX
    is_folded, lanes_px = None, [top_px]
    if depth > 1:
        # The many parallel subtasks of a collective would push the kernels of other streams away.
        has_all_kernels = track.is_merged and track.has_kernels
        most = _MOST_OPEN_MERGED_LANES if has_all_kernels else _MOST_OPEN_LANES
        is_folded = arrangement.folded.get(key, depth > most and not track.kind.nests)
        lanes_px += [top_px if has_all_kernels else LANE_PX] * (depth_in_view - 1)
    height_px = LINE_PX if is_folded else sum(lanes_px) + 2 * _PADDING_PX
    return Row(RowKind.TRACK, key, shown, (track,), is_folded, height_px, lanes_px)


def _thumbnail(shown: ShownRank, tracks: Sequence[Track]) -> list[Strip]:
    """The fullest lanes, squeezed into one line."""
    lanes = [lane for track in tracks for lane in track.lanes]
    lanes.sort(key=lambda lane: -len(shown.timeline.lanes[lane].start_ns))
    lanes = sorted(lanes[:_MOST_THUMBNAIL_LANES])
    height_px = min(LANE_PX // max(len(lanes), 1), 6)
    top_px = (LINE_PX - height_px * len(lanes)) // 2
    return [Strip(lane, top_px + index * height_px, height_px) for index, lane in enumerate(lanes)]
