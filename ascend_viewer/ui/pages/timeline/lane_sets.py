"""The sets of lanes that the statistics of a range can count."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from ascend_viewer.analysis.timeline.lanes import Track, TrackKind
from ascend_viewer.i18n import _
from ascend_viewer.ui.pages.timeline.rows import section_key, track_key
from ascend_viewer.ui.pages.timeline.shown import ShownRank
from ascend_viewer.ui.pages.timeline.wording import section_title, track_title

_MOST_TRACKS = 32  # of a section; dragging over the others chooses them
_DEVICE = (TrackKind.STREAM, TrackKind.COLLECTIVES)


class LaneSet(NamedTuple):
    key: str
    """Names the set in a workspace, so it is the same in every language."""
    title: str
    holds: Callable[[ShownRank, Track], bool]

    def tracks_of(self, shown: ShownRank, hidden: set[str]) -> list[Track]:
        return [
            track
            for track in shown.timeline.tracks
            if self.holds(shown, track) and not (hidden and hidden & _keys(shown, track))
        ]


def lane_sets(ranks: Sequence[ShownRank], dragged: frozenset[str] | None) -> list[LaneSet]:
    """Lists the sets to choose from. The first is the default.

    `dragged` holds the keys of the rows that the range was dragged over. The default never mixes
    the device's work with the host's calls.
    """
    sections = [tracks for shown in ranks for tracks in shown.sections if tracks[0].lanes]
    sections.sort(key=lambda tracks: (tracks[0].kind.is_outline, tracks[0].kind))
    sets = list(_dragged_sets(ranks, dragged)) if dragged else []
    for key, title, is_on_side in (
        ("device", _("Kernels and collectives"), _is_device),
        ("host", _("Host calls"), _is_host),
    ):
        if any(is_on_side(tracks[0]) for tracks in sections):
            sets.append(LaneSet(key, title, lambda _shown, track, test=is_on_side: test(track)))  # type: ignore[misc]
    sets.append(LaneSet("all", _("All lanes"), lambda _shown, _track: True))
    # Ranks that have a section or a track in common share its entry.
    by_section: dict[str, dict[str, LaneSet]] = {}
    for tracks in sections:
        listed = by_section.setdefault(section_key(None, tracks[0]), {})
        listed |= {one.key: one for one in _section_sets(tracks)}
    return [*sets, *(one for listed in by_section.values() for one in listed.values())]


def _dragged_sets(ranks: Sequence[ShownRank], dragged: frozenset[str]) -> Iterator[LaneSet]:
    tracks = {
        track
        for shown in ranks
        for track in shown.timeline.tracks
        if shown.key in dragged or dragged & _keys(shown, track)
    }
    for key, title, part in (
        (
            "dragged device",
            _("Device lanes that you dragged over"),
            set(filter(_is_device, tracks)),
        ),
        ("dragged host", _("Host lanes that you dragged over"), set(filter(_is_host, tracks))),
    ):
        if 0 < len(part) < len(tracks):
            yield LaneSet(key, title, lambda _shown, track, part=part: track in part)  # type: ignore[misc]
    yield LaneSet(
        "dragged", _("Lanes that you dragged over"), lambda _shown, track: track in tracks
    )


def _section_sets(tracks: list[Track]) -> Iterator[LaneSet]:
    first = tracks[0]
    yield LaneSet(
        section_key(None, first), section_title(first), lambda _s, t: t.section == first.section
    )
    for track in islice(tracks, _MOST_TRACKS if len(tracks) > 1 else 0):
        key, title = track_key(None, track), f"{section_title(track)} › {track_title(track)}"
        yield LaneSet(key, title, lambda _s, other, key=key: track_key(None, other) == key)  # type: ignore[misc]


def _keys(shown: ShownRank, track: Track) -> set[str]:
    return {track_key(shown, track), section_key(shown, track)}


def _is_device(track: Track) -> bool:
    return track.kind in _DEVICE


def _is_host(track: Track) -> bool:
    return track.kind.is_on_host
