"""The tasks that the host gave to streams, each with the calls it was launched in."""

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, Frame
from ascend_viewer.columns.joins import NO_ROW, AsOfIndex, pick
from ascend_viewer.readers.raw import frames
from ascend_viewer.readers.raw.capture import Capture
from ascend_viewer.readers.raw.format import layouts
from ascend_viewer.readers.raw.format.batches import batches_of
from ascend_viewer.readers.raw.format.enums import Level
from ascend_viewer.readers.raw.format.slices import Slices, fields_of, in_use
from ascend_viewer.readers.raw.host.calls import CallTree

TRACK_KINDS = ("task_track", "task_track_v2")
_DEVICE_BITS = 12
_DPU = 1
_BARE_LENGTH = 16
_LENGTH_WITH_KERNEL = 24
_LENGTH_WITH_BLOCKS = 40


def read_launches(capture: Capture) -> Frame:
    """`frames.LAUNCHES`: the task tracks, without flips, maintenance and DPU tasks."""
    tracks = read_tracks(capture)
    is_flip, is_on_dpu = tracks["type"].isin("FLIP_TASK"), tracks["device"] >> _DEVICE_BITS == _DPU
    tracks = tracks.assign(device=tracks["device"] & (2**_DEVICE_BITS - 1))
    flips = tracks.take(is_flip & ~is_on_dpu)
    launches = tracks.take(~(is_flip | is_on_dpu | tracks["type"].isin("MAINTENANCE")))
    del tracks
    batches = batches_of(_by_device_stream(launches), _by_device_stream(flips))
    return launches.assign(batch=batches).select(*frames.LAUNCHES)


def with_calls(launches: Frame, tree: CallTree, stream_captures: Frame, teams: Frame) -> Frame:
    """Adds `frames.ENCLOSING_CALLS`. `teams` are the Multi_Thread records."""
    thread, ticks = launches["thread"], launches["ticks"]
    outer_node = tree.nodes.outermost(thread, ticks)
    launches = launches.assign(
        outer_node=outer_node,
        node=tree.nodes.innermost(thread, ticks, outer_node),
        communication=tree.communications.outermost(thread, ticks),
        model=_models_of(launches, stream_captures, tree),
    )
    launches = launches.assign(parent_node=_nodes_of_workers(launches, teams, tree))
    return launches.select(*frames.LAUNCHES, *frames.ENCLOSING_CALLS)


def read_tracks(capture: Capture) -> Frame:
    def decode(records: np.ndarray) -> Frame:
        is_v2 = records.dtype == layouts.TASK_TRACK_V2
        length = np.full(len(records), _LENGTH_WITH_BLOCKS) if is_v2 else records["length"]
        task = records["task"].astype(np.int64)
        flips = (task >> 16 if is_v2 else records["flips"]).astype(np.uint16)
        task &= layouts.ALL_ONES_16
        if capture.has_long_task_ids:
            task |= flips.astype(np.int64) << 16
        has_blocks = length == _LENGTH_WITH_BLOCKS
        has_kernel = has_blocks | (length == _LENGTH_WITH_KERNEL)
        return fields_of(records, "thread", "ticks", "device").assign(
            stream=records["stream"].astype(np.uint16),
            task=task,
            flips=flips,
            type=records["task_type"].astype(np.uint32),
            kernel=records["kernel"] * has_kernel,
            is_unknown_version=~has_kernel & (length > _BARE_LENGTH),
            has_blocks=has_blocks,
            blocks=records["blocks"].copy(),
            mix_ratio=records["mix"] & 7,
        )

    slices = capture.host.slices
    tracks = [slices.decode("task_track", layouts.TASK_TRACK, decode)]
    if "task_track_v2" in slices:
        tracks.append(slices.decode("task_track_v2", layouts.TASK_TRACK_V2, decode))
    both = Frame.concat(tracks)
    return both.assign(type=capture.names.types(Level.RUNTIME, both["type"])).select(*frames.TRACKS)


def read_stream_captures(slices: Slices) -> Frame:
    """When each stream of an ACL graph was captured from an original one, or destroyed."""
    fields = ("ticks", "device", "stream", "original_stream", "model", "destroyed")
    return Frame.concat(
        [
            slices.columns("capture_stream_info", layouts.CAPTURE_STREAM_INFO, *fields),
            slices.columns("capture_stream_info_v2", layouts.CAPTURE_STREAM_INFO_V2, *fields),
        ]
    )


def _device_stream(records: Frame) -> np.ndarray:
    return (records["device"].astype(np.int64) << 16) | (records["stream"] & layouts.ALL_ONES_16)


def _by_device_stream(records: Frame) -> Frame:
    return records.assign(stream=_device_stream(records))


def _models_of(launches: Frame, captures: Frame, tree: CallTree) -> np.ndarray:
    """The enclosing model call's id or, on a stream that is being captured, that graph's."""
    ids = tree.models.frame["item"].astype(np.int64)
    models = pick(ids, tree.models.around(launches), UNKNOWN)
    if captures:
        changes = AsOfIndex(_device_stream(captures), captures["ticks"])
        latest = changes.latest(_device_stream(launches), launches["ticks"])
        ids = np.where(captures["destroyed"] == 0, captures["model"].astype(np.int64), UNKNOWN)
        models = np.where(models == UNKNOWN, pick(ids, latest, UNKNOWN), models)
    return np.where(models == layouts.ALL_ONES_32, UNKNOWN, models)


def _nodes_of_workers(launches: Frame, teams: Frame, tree: CallTree) -> np.ndarray:
    """For a communication task that a worker thread launched, the node its parent thread was in."""
    nodes = np.full(len(launches), NO_ROW)
    orphans = np.flatnonzero((launches["communication"] != NO_ROW) & (launches["node"] == NO_ROW))
    if len(orphans) == 0 or len(teams) == 0:
        return nodes
    used = in_use(teams["count"], teams["workers"].shape[1])
    team_rows = np.nonzero(used)[0]
    memberships = AsOfIndex(teams["workers"][used], teams["ticks"][team_rows])
    worker, ticks = launches["thread"][orphans], launches["ticks"][orphans]
    found = memberships.latest(worker, ticks)
    at_any_time = memberships.latest(worker, np.full(len(ticks), np.iinfo(np.int64).max))
    found = np.where(found == NO_ROW, at_any_time, found)
    parents = pick(teams["thread"][team_rows], found, 0)
    nodes[orphans] = np.where(found == NO_ROW, NO_ROW, tree.nodes.outermost(parents, ticks))
    return nodes
