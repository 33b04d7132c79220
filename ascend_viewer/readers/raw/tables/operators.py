"""The operator table: the kernels that ran, merged with the collectives."""

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN_32, Frame, unknown_like
from ascend_viewer.columns.joins import NO_ROW, find, overwritten, pick
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.readers.raw import frames
from ascend_viewer.readers.raw.device.executions import with_model_ids
from ascend_viewer.readers.raw.device.records import Device
from ascend_viewer.readers.raw.format import layouts
from ascend_viewer.readers.raw.format.batches import batches_of
from ascend_viewer.readers.raw.format.dictionaries import named, texts_of
from ascend_viewer.readers.raw.format.enums import Tag
from ascend_viewer.readers.raw.format.ids import task_key
from ascend_viewer.readers.raw.host.descriptions import CORES, NOT_STATED
from ascend_viewer.readers.raw.host.records import Host

_DESCRIBED = (
    *("name", "op_type", "core", "model", "static_state"),
    *("hf32", "blocks", "mix_ratio", "tensor_list"),
)
_ONLY_OF_KERNELS = ("exact_ns", "batch", "is_listed")


def kernels_of(executions: Frame, device: Device, host: Host) -> Frame:
    """`frames.KERNELS`: the executions that are operators."""
    is_operator = pick(host.launches["is_operator"], executions["launch"], False)
    rows = np.flatnonzero(is_operator & executions["is_work"] & executions["is_shown"])
    executions = executions.select(*frames.TIMES_AND_IDS).take(rows)
    stated = host.launches.select(*_DESCRIBED).take(executions["launch"])
    names = device.capture.names
    name, core = names.strings(stated["name"]), named(stated["core"], CORES)
    is_in_collective = core.isin("COMMUNICATION")
    is_hidden = is_in_collective & ~name.where(lambda text: text.endswith("AivKernel"))
    blocks, mix_blocks = _block_counts(stated, executions, device)
    return (
        with_model_ids(executions, device, host)
        .assign(
            name=name,
            type=names.strings(stated["op_type"]),
            core=core,
            model=stated["model"],
            state=Text.coded(stated["static_state"], ["dynamic", "static"]),
            blocks=blocks,
            mix_blocks=mix_blocks,
            hf32=Text.coded(stated["hf32"], ["NO", "YES"]),
            tensor_list=stated["tensor_list"],
            execution=rows,
            is_listed=~(is_hidden | core.isin("WRITE_BACK", "INVALID", "HCCL_AI_CPU")),
        )
        .select(*frames.KERNELS)
    )


def _block_counts(
    stated: Frame, executions: Frame, device: Device
) -> tuple[np.ndarray, np.ndarray]:
    """Block and MIX block counts: those that the host stated, unless the device logged its own."""
    blocks, ratio = stated["blocks"], stated["mix_ratio"]
    records = device.track(Tag.BLOCK_COUNT, layouts.BLOCK_COUNT)
    if len(records):
        decided = device.ids_in(records).assign(ticks=records["ticks"].astype(np.int64))
        keys = task_key(decided["stream"], decided["task"], batches_of(decided, device.flips))
        found = find(keys, task_key(executions["stream"], executions["task"], executions["batch"]))
        blocks = np.where(found == NO_ROW, blocks, records["blocks"][found])
        ratio = np.where(found == NO_ROW, ratio, records["mix_ratio"][found])
    is_stated = blocks != NOT_STATED
    mix_blocks = np.minimum(blocks.astype(np.int64) * ratio, 2**31 - 1).astype(np.int32)
    return np.where(is_stated, blocks, UNKNOWN_32), np.where(is_stated, mix_blocks, UNKNOWN_32)


def operators_of(kernels: Frame, collectives: Frame, host: Host) -> Frame:
    """The listed kernels and the collectives by start, with the columns of both and the tensors."""
    listed = np.flatnonzero(kernels["is_listed"])
    kernels = kernels.select(*(name for name in kernels if name not in _ONLY_OF_KERNELS))
    operators = _merged(kernels, listed, collectives) if len(collectives) else kernels.take(listed)
    lists, rows = host.tensor_lists, np.maximum(operators["tensor_list"], NO_ROW)
    tensors = {name: Text.coded(rows, lists[name]) for name in lists}
    operators = operators.assign(**tensors)
    if host.models:
        operators = operators.assign(model_name=texts_of(operators["model"], host.models.get))
    return operators


def _merged(kernels: Frame, listed: np.ndarray, collectives: Frame) -> Frame:
    """Insert the collectives among the `listed` rows of the kernels, copying each column once."""
    collectives = collectives.take(stable_order(collectives["start_ns"]))
    before = np.searchsorted(kernels["start_ns"][listed], collectives["start_ns"], "right")
    rows, places = np.insert(listed, before, 0), before + np.arange(len(before))
    merged = Frame()
    for name in dict.fromkeys([*kernels, *collectives]):
        sample = (kernels if name in kernels else collectives)[name]
        has_values = name in kernels and len(kernels) > 0
        many = kernels[name] if has_values else unknown_like(sample, max(len(kernels), 1))
        few = collectives[name] if name in collectives else unknown_like(sample, len(places))
        merged = merged.assign(**{name: overwritten(many[rows], places, few)})
    return merged
