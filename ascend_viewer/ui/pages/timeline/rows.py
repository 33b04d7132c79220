"""Which rows the timeline lists: ranks, their sections and their tracks."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from ascend_viewer.analysis.timeline.lanes import Track, TrackKind
from ascend_viewer.ui.pages.timeline.shown import ShownRank
from ascend_viewer.ui.pages.timeline.wording import section_title, track_title

LANE_PX = 18
LINE_PX = 22
"""The height of a heading, and of a track with one lane."""
_PADDING_PX = (LINE_PX - LANE_PX) // 2
_CURVE_PX = 36
_MOST_THUMBNAIL_LANES = 6
_MOST_OPEN_CURVES = 16
_OPEN_AMONG_RANKS = (TrackKind.STREAM, TrackKind.COLLECTIVES)
_FOLDED_SECTIONS = (TrackKind.PLANE, TrackKind.PYTHON, TrackKind.OTHER_CURVE)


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
    """Its title and strips are worked out when it is first shown, since most rows never are."""

    kind: RowKind
    key: Hashable
    shown: ShownRank
    tracks: Sequence[Track]
    """Those that it draws, or that are listed under it."""
    is_folded: bool | None
    """None if there is nothing to fold."""
    height_px: int = LINE_PX

    @cached_property
    def title(self) -> str:
        if self.kind is RowKind.RANK:
            return self.shown.rank.label
        return (track_title if self.kind is RowKind.TRACK else section_title)(self.tracks[0])

    @cached_property
    def strips(self) -> list[Strip]:
        if self.is_folded:
            return _thumbnail(self.shown, self.tracks)
        lanes = self.tracks[0].lanes if self.kind is RowKind.TRACK else ()
        return [Strip(lane, _PADDING_PX + i * LANE_PX, LANE_PX) for i, lane in enumerate(lanes)]

    @property
    def curve(self) -> Track | None:
        is_curve = self.kind is RowKind.TRACK and self.tracks[0].kind.is_curve
        return self.tracks[0] if is_curve else None


@dataclass
class Arrangement:
    """What the user has changed, by the keys of rows. It outlives a reload of the ranks."""

    folded: dict[Hashable, bool] = field(default_factory=dict)
    hidden: set[Hashable] = field(default_factory=set)
    pinned: list[Hashable] = field(default_factory=list)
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
            keys += [section_key(shown, track), shown.rank]
            self.filter_text = self.filter_text if self.passes(track) else ""
        self.hidden -= set(keys)
        self.folded |= dict.fromkeys(keys, False)


def section_key(shown: ShownRank, track: Track) -> Hashable:
    return shown.rank, track.section


def track_key(shown: ShownRank, track: Track) -> Hashable:
    return shown.rank, track.kind, track.group, track.name, track.number


def pinned_rows(ranks: Sequence[ShownRank], arrangement: Arrangement) -> list[Row]:
    if not arrangement.pinned:
        return []
    tracks = {track_key(s, track): (s, track) for s in ranks for track in s.timeline.tracks}
    return [_track_row(*tracks[key], arrangement) for key in arrangement.pinned if key in tracks]


def scrolling_rows(ranks: Sequence[ShownRank], arrangement: Arrangement) -> Iterator[Row]:
    for shown in ranks:
        sections = list(filter(None, (arrangement.listed(shown, s) for s in shown.sections)))
        if len(ranks) > 1:
            is_folded = arrangement.folded.get(shown.rank, False)
            overlap = next((s for s in sections if s[0].kind is TrackKind.OVERLAP), [])
            yield Row(RowKind.RANK, shown.rank, shown, overlap, is_folded)
            if is_folded:
                continue
        for tracks in sections:
            yield from _section_rows(shown, tracks, arrangement, len(ranks) > 1)


def _section_rows(
    shown: ShownRank, tracks: list[Track], arrangement: Arrangement, is_among_ranks: bool
) -> Iterator[Row]:
    kind, key = tracks[0].kind, section_key(shown, tracks[0])
    if kind is not TrackKind.STEPS:
        is_long = kind in _FOLDED_SECTIONS or (kind.is_curve and len(tracks) > _MOST_OPEN_CURVES)
        is_folded = arrangement.folded.get(
            key, kind not in _OPEN_AMONG_RANKS if is_among_ranks else is_long
        )
        is_folded &= not arrangement.filter_text.strip()
        yield Row(RowKind.SECTION, key, shown, tracks, is_folded)
        if is_folded:
            return
    yield from (_track_row(shown, track, arrangement) for track in tracks)


def _track_row(shown: ShownRank, track: Track, arrangement: Arrangement) -> Row:
    key, depth = track_key(shown, track), len(track.lanes)
    # The many parallel subtasks of a collective would push the kernels of other streams away.
    starts_folded = depth > 3 and not track.kind.nests
    is_folded = arrangement.folded.get(key, starts_folded) if depth > 1 else None
    height_px = depth * LANE_PX + 2 * _PADDING_PX if depth else _CURVE_PX
    return Row(RowKind.TRACK, key, shown, (track,), is_folded, LINE_PX if is_folded else height_px)


def _thumbnail(shown: ShownRank, tracks: Sequence[Track]) -> list[Strip]:
    """The fullest lanes, squeezed into one line."""
    lanes = [lane for track in tracks for lane in track.lanes]
    lanes.sort(key=lambda lane: -len(shown.timeline.lanes[lane].start_ns))
    lanes = sorted(lanes[:_MOST_THUMBNAIL_LANES])
    height_px = min(LANE_PX // max(len(lanes), 1), 6)
    top_px = (LINE_PX - height_px * len(lanes)) // 2
    return [Strip(lane, top_px + index * height_px, height_px) for index, lane in enumerate(lanes)]
