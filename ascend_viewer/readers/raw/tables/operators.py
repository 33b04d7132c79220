"""The operator table's rows for the kernels that ran."""

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN_32, Frame
from ascend_viewer.columns.joins import NO_ROW, pick
from ascend_viewer.columns.text import Text
from ascend_viewer.readers.raw import frames
from ascend_viewer.readers.raw.device.executions import with_model_ids
from ascend_viewer.readers.raw.device.records import Device
from ascend_viewer.readers.raw.format.dictionaries import named, texts_of
from ascend_viewer.readers.raw.host.descriptions import CORES, NOT_STATED
from ascend_viewer.readers.raw.host.records import Host, HostWindow

_DESCRIBED = (
    *("name", "op_type", "core", "model", "static_state"),
    *("hf32", "blocks", "mix_ratio", "tensor_list"),
)
_ONLY_OF_KERNELS = ("exact_ns", "batch", "is_listed")


def kernels_of(executions: Frame, device: Device, host: HostWindow) -> Frame:
    """`frames.KERNELS`: the executions that are operators."""
    is_operator = pick(host.launches["is_operator"], executions["launch"], False)
    rows = np.flatnonzero(is_operator & executions["is_work"] & executions["is_shown"])
    executions = executions.select(*frames.TIMES_AND_IDS, "block_record").take(rows)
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
    if len(records := device.block_counts):
        found = executions["block_record"]
        blocks = np.where(found == NO_ROW, blocks, records["blocks"][found])
        ratio = np.where(found == NO_ROW, ratio, records["mix_ratio"][found])
    is_stated = blocks != NOT_STATED
    mix_blocks = np.minimum(blocks.astype(np.int64) * ratio, 2**31 - 1).astype(np.int32)
    return np.where(is_stated, blocks, UNKNOWN_32), np.where(is_stated, mix_blocks, UNKNOWN_32)


def listed_kernels(kernels: Frame, host: HostWindow) -> Frame:
    """Returns the kernels that the operator table lists, with their tensors."""
    listed = kernels.without(*_ONLY_OF_KERNELS).take(kernels["is_listed"])
    lists, rows = host.tensor_lists, np.maximum(listed["tensor_list"], NO_ROW)
    return listed.assign(**{name: Text.coded(rows, lists[name]) for name in lists})


def with_model_names(operators: Frame, host: Host) -> Frame:
    if not host.models:
        return operators
    return operators.assign(model_name=texts_of(operators["model"], host.models.get))
