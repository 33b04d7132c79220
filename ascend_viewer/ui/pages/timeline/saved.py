"""What a workspace keeps of the page."""

from typing import Annotated

import msgspec

from ascend_viewer.model.identity import RunId
from ascend_viewer.model.profile import Profile
from ascend_viewer.store.identity import match
from ascend_viewer.ui.pages.timeline.rows import Arrangement

_Time = Annotated[float, msgspec.Meta(ge=-(2.0**62), le=2.0**62)]


class SavedTimeline(msgspec.Struct):
    run: RunId = ()
    """One process of the profile that the rest is about."""
    span_ns: tuple[_Time, _Time] | None = None
    """None shows the whole run."""
    scroll_px: Annotated[int, msgspec.Meta(ge=0, le=2**31)] = 0
    ranks: list[str] = []
    """By `rank_keys`."""
    aligns: bool = True
    merges_streams: bool | None = None
    lanes: Arrangement = msgspec.field(default_factory=Arrangement)
    search: str = ""
    match_case: bool = False
    whole_name: bool = False
    counted_lanes: str = ""
    """The key of a `LaneSet`."""
    highlights_path: bool = False

    def is_about(self, profile: Profile) -> bool:
        return self.run == profile.identity[:1] or match([self.run], [profile.identity]) == [0]
