"""Reading a timeline back as plain lists."""

EPOCH_US = 1_750_000_000_000_000


def all_slices(timeline):
    return [timeline.numbered(number) for number in range(len(timeline))]


def named(timeline, name):
    return next(found for found in all_slices(timeline) if found.name == name)


def lanes_of(timeline, kind):
    """The names in each lane, by the number or the group of each track of a kind."""
    slices = all_slices(timeline)
    return {
        track.group or track.number: [
            [found.name for found in slices if found.lane == lane] for lane in track.lanes
        ]
        for track in timeline.tracks
        if track.kind is kind
    }
