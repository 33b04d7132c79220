"""The operator table: the kernels that ran, in words, and the collectives among them."""

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN_32, Frame, Values, unknown_like
from ascend_viewer.columns.joins import NO_ROW, find, overwritten, pick
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.readers.raw.device.executions import RUN_COLUMNS, identified
from ascend_viewer.readers.raw.device.records import Device
from ascend_viewer.readers.raw.format import layouts
from ascend_viewer.readers.raw.format.batches import batches_of
from ascend_viewer.readers.raw.format.dictionaries import named, worded
from ascend_viewer.readers.raw.format.enums import Tag
from ascend_viewer.readers.raw.format.ids import task_key
from ascend_viewer.readers.raw.host.descriptions import CORES, NOT_SAID
from ascend_viewer.readers.raw.host.records import Host

_DESCRIBED = (
    *("name", "op_type", "core", "model", "static_state"),
    *("hf32", "blocks", "mix_ratio", "list"),
)
_ONLY_OF_KERNELS = ("exact_ns", "batch", "is_listed")


def kernels_of(runs: Frame, device: Device, host: Host) -> Frame:
    """The runs that are operators, each with its `run` row and whether it `is_listed`."""
    is_operator = pick(host.launches["is_operator"], runs["launch"], False)
    rows = np.flatnonzero(is_operator & runs["is_work"] & runs["is_shown"])
    runs = runs.select(*RUN_COLUMNS).take(rows)
    said = host.launches.select(*_DESCRIBED).take(runs["launch"])
    names = device.capture.names
    name, core = names.strings(said["name"]), named(said["core"], CORES)
    is_in_collective = core.isin("COMMUNICATION")
    is_hidden = is_in_collective & ~name.where(lambda text: text.endswith("AivKernel"))
    blocks, mix_blocks = _block_counts(said, runs, device)
    return identified(runs, device, host).assign(
        name=name,
        type=names.strings(said["op_type"]),
        core=core,
        model=said["model"],
        state=Text.coded(said["static_state"], ["dynamic", "static"]),
        blocks=blocks,
        mix_blocks=mix_blocks,
        hf32=Text.coded(said["hf32"], ["NO", "YES"]),
        list=said["list"],
        run=rows,
        is_listed=~(is_hidden | core.isin("WRITE_BACK", "INVALID", "HCCL_AI_CPU")),
    )


def _block_counts(said: Frame, runs: Frame, device: Device) -> tuple[np.ndarray, np.ndarray]:
    """The host's, unless the device decided them."""
    blocks, ratio = said["blocks"], said["mix_ratio"]
    records = device.track(Tag.BLOCK_COUNT, layouts.BLOCK_COUNT)
    if len(records):
        decided = device.ids_in(records).assign(ticks=records["ticks"].astype(np.int64))
        keys = task_key(decided["stream"], decided["task"], batches_of(decided, device.flips))
        found = find(keys, task_key(runs["stream"], runs["task"], runs["batch"]))
        blocks = np.where(found == NO_ROW, blocks, records["blocks"][found])
        ratio = np.where(found == NO_ROW, ratio, records["mix_ratio"][found])
    is_said = blocks != NOT_SAID
    mix_blocks = np.minimum(blocks.astype(np.int64) * ratio, 2**31 - 1).astype(np.int32)
    return np.where(is_said, blocks, UNKNOWN_32), np.where(is_said, mix_blocks, UNKNOWN_32)


def operators_of(kernels: Frame, collectives: Frame, host: Host) -> Frame:
    """Both in one table by start. A collective has no `run`."""
    listed = np.flatnonzero(kernels["is_listed"])
    kernels = kernels.select(*(name for name in kernels if name not in _ONLY_OF_KERNELS))
    operators = _merged(kernels, listed, collectives) if len(collectives) else kernels.take(listed)
    lists, rows = host.tensor_lists, np.maximum(operators["list"], NO_ROW)
    tensors = {name: Text.coded(rows, lists[name]) for name in lists}
    operators = operators.assign(**tensors)
    if host.models:
        operators = operators.assign(model_name=worded(operators["model"], host.models.get))
    return operators


def _merged(kernels: Frame, listed: np.ndarray, collectives: Frame) -> Frame:
    """The few collectives put in among these rows of the many kernels, with a single copy."""
    collectives = collectives.take(stable_order(collectives["start_ns"]))
    before = np.searchsorted(kernels["start_ns"][listed], collectives["start_ns"], "right")
    rows, places = np.insert(listed, before, 0), before + np.arange(len(before))
    merged: dict[str, Values] = {}
    for name in dict.fromkeys([*kernels, *collectives]):
        sample = (kernels if name in kernels else collectives)[name]
        has_values = name in kernels and len(kernels) > 0
        many = kernels[name] if has_values else unknown_like(sample, max(len(kernels), 1))
        few = collectives[name] if name in collectives else unknown_like(sample, len(places))
        merged[name] = overwritten(many[rows], places, few)
    return Frame(merged)
