"""The host's records that describe each operator of the step, still without thread and time."""

from typing import Any

import numpy as np

from ascend_viewer.demo.operators import RANKS, Operator
from ascend_viewer.demo.records import Dictionary, host_records, number_of
from ascend_viewer.demo.tasks import COPY, MIX_RATIO, STAGES, Stage
from ascend_viewer.readers.raw.format import enums, layouts
from ascend_viewer.readers.raw.format.enums import Level

_TENSORS_PER_RECORD = 5
_HCCL_TYPES = {"DT_BF16": "BFP16", "FLOAT": "FP32"}
_TYPE_NUMBERS = {
    Level.MODEL: {"graph_id_map": 0, "ModelExecute": 1, "ModelLoad": 2},
    Level.NODE: {
        "node_basic_info": 0,
        "tensor_info": 1,
        "fusion_op_info": 2,
        "memory_application": 3,
        "context_id_info": 4,
        "launch": 5,
        "task_memory_info": 6,
        "hccl_op_info": 10,
    },
    Level.COMMUNICATION: {"hccl_info": 0, "Multi_Thread": 10, "master": 0x10001},
    Level.RUNTIME: {name: number for number, name in enums.RUNTIME_TASK_TYPES.items()}
    | {"task_track": 802, "expand_stream_spec": 804, "LaunchKernelV2": 1160},
}
_ACL_FAMILIES = {"aclrt": 3, "aclnn": 5, "Hccl": 7}


class Types:
    """The type numbers of records and calls. An ACL call gets its number on first use."""

    def __init__(self) -> None:
        self._numbers = {
            name: (level, number)
            for level, numbers in _TYPE_NUMBERS.items()
            for name, number in numbers.items()
        }

    def header(self, name: str) -> dict[str, Any]:
        if name not in self._numbers:
            family = next(n for prefix, n in _ACL_FAMILIES.items() if name.startswith(prefix))
            self._numbers[name] = Level.ACL, family << 16 | len(self._numbers)
        level, number = self._numbers[name]
        return {"level": level, "type": number}

    def numbers(self, names: list[str]) -> np.ndarray:
        return np.array([self.header(name)["type"] for name in names])

    def __bytes__(self) -> bytes:
        entries = self._numbers.items()
        return "".join(f"{level:d}_{number}:{name}\n" for name, (level, number) in entries).encode()


def basic_infos(operators: list[Operator], strings: Dictionary, types: Types) -> np.ndarray:
    return host_records(
        layouts.NODE_BASIC_INFO,
        len(operators),
        **types.header("node_basic_info"),
        name=strings.keys(operator.name for operator in operators),
        op_type=strings.keys(operator.type for operator in operators),
        task_type=[number_of(operator.core, enums.TASK_TYPES) for operator in operators],
        blocks=[operator.blocks for operator in operators],
        mix_ratio=[MIX_RATIO * (operator.core == "MIX_AIC") for operator in operators],
    )


def tensor_infos(
    operators: list[Operator], strings: Dictionary, types: Types
) -> tuple[np.ndarray, np.ndarray]:
    """The records of all operators, one after another, and how many each operator has."""
    lists = [() if operator.group else operator.inputs + operator.outputs for operator in operators]
    counts = np.array([-(-len(tensors) // _TENSORS_PER_RECORD) for tensors in lists])
    made = host_records(layouts.TENSOR_INFO, counts.sum(), **types.header("tensor_info"))
    made["name"] = np.repeat(strings.keys(operator.name for operator in operators), counts)
    plain = number_of("ND", enums.FORMATS)
    slots, used = made["tensors"], made["count"]
    for operator, tensors, first in zip(operators, lists, np.cumsum(counts) - counts, strict=True):
        for index, tensor in enumerate(tensors):
            record, slot = divmod(index, _TENSORS_PER_RECORD)
            is_output = index >= len(operator.inputs)
            data_type = number_of(tensor.type, enums.DATA_TYPES)
            shape = (*tensor.shape, *[0] * 8)[:8]
            slots[first + record, slot] = is_output, plain, data_type, shape
            used[first + record] = slot + 1
    return made, counts


def collective_infos(collectives: list[Operator], strings: Dictionary, types: Types) -> np.ndarray:
    return host_records(
        layouts.HCCL_OP_INFO,
        len(collectives),
        **types.header("hccl_op_info"),
        data_type=[_hccl_type(collective) for collective in collectives],
        algorithm=strings.key("MESH"),
        count=[collective.inputs[0].shape[0] for collective in collectives],
        group=strings.keys(str(collective.group) for collective in collectives),
    )


def stage_infos(
    collectives: list[Operator], rank: int, strings: Dictionary, types: Types
) -> np.ndarray:
    """Returns a record for each stage of each collective, collective by collective."""
    pairs = [(collective, stage) for collective in collectives for stage in STAGES]
    copies = np.array([stage.runtime_type == COPY for _collective, stage in pairs])
    reduces = np.array([_reduces(*pair) for pair in pairs])
    names = ["Reduce_Inline" if _reduces(*pair) else pair[1].name for pair in pairs]
    none = layouts.ALL_ONES_32
    return host_records(
        layouts.HCCL_INFO,
        len(pairs),
        **types.header("hccl_info"),
        name=strings.keys(names),
        tag=strings.keys(collective.api for collective, _stage in pairs),
        group=strings.keys(str(collective.group) for collective, _stage in pairs),
        local_rank=rank,
        remote_rank=[(rank + stage.peer) % RANKS for _collective, stage in pairs],
        rank_count=RANKS,
        workflow_mode=1,
        context=none,
        role=number_of("SRC", enums.ROLES),
        estimated_us=copies * [collective.duration_us for collective, _stage in pairs],
        bytes=copies * [collective.inputs[0].bytes for collective, _stage in pairs],
        reduce=np.where(reduces, number_of("SUM", enums.REDUCTIONS), none),
        data_type=np.where(reduces, [_hccl_type(collective) for collective, _stage in pairs], none),
        link=np.where(copies, number_of("HCCS", enums.LINKS), none),
        transport=number_of("SDMA", enums.TRANSPORTS),
        rdma=none,
    )


def _reduces(collective: Operator, stage: Stage) -> bool:
    return stage.runtime_type == COPY and "reduce" in collective.type.lower()


def _hccl_type(collective: Operator) -> int:
    return number_of(_HCCL_TYPES[collective.inputs[0].type], enums.HCCL_DATA_TYPES)
