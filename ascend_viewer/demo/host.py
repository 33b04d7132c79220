"""The host's side of a capture: calls, launched tasks, and the operators' descriptions."""

from pathlib import Path
from typing import Any

import numpy as np

from ascend_viewer.columns.frame import Frame
from ascend_viewer.demo import descriptions
from ascend_viewer.demo.machine import Worker, host_ticks
from ascend_viewer.demo.operators import Operator
from ascend_viewer.demo.records import Dictionary, Slices, expanded, host_records, merged, picked
from ascend_viewer.demo.schedule import paused_at
from ascend_viewer.demo.tasks import STAGES, TASK_IDS
from ascend_viewer.demo.training import FUSED_FROM
from ascend_viewer.readers.raw.format import layouts

_MODEL_ID, _MODEL_NAME = 1, "decoder"
_KERNEL_TYPES = {
    "AI_CORE": "KERNEL_AICORE",
    "AI_VECTOR_CORE": "KERNEL_AIVEC",
    "MIX_AIC": "KERNEL_MIX_AIC",
    "AI_CPU": "KERNEL_AICPU",
}
_WORKSPACE_BYTES = 16 * 2**20

# Spans on the queue thread, in ns after an operator was issued; each lies in the one before.
_API, _MODEL, _NODE, _RUNTIME = (2_000, 28_000), (8_000, 27_000), (9_000, 26_000), (11_000, 24_000)
_STAGE_NS = 2_000


class HostWriter:
    def __init__(self, folder: Path, worker: Worker, operators: list[Operator]) -> None:
        self._slices = Slices(folder / "data")
        self._worker, self._operators = worker, operators
        self._strings, self._types = strings, types = Dictionary(), descriptions.Types()
        collectives = [operator for operator in operators if operator.group]
        self._basic_infos = descriptions.basic_infos(operators, strings, types)
        self._tensor_infos, tensor_records = descriptions.tensor_infos(operators, strings, types)
        self._collective_infos = descriptions.collective_infos(collectives, strings, types)
        self._stage_infos = descriptions.stage_infos(collectives, worker.rank, strings, types)
        is_collective = np.array([operator.group is not None for operator in operators])
        self._per_operator = Frame(
            name=strings.keys(operator.name for operator in operators),
            kernel=strings.keys(f"{operator.type}_high_performance" for operator in operators),
            api=types.numbers([operator.api for operator in operators]),
            task_type=types.numbers([_KERNEL_TYPES.get(o.core, "FFTS_PLUS") for o in operators]),
            is_mix=np.array([operator.core == "MIX_AIC" for operator in operators]),
            in_model=np.array([operator.in_model for operator in operators]),
            is_collective=is_collective,
            collective=np.cumsum(is_collective) - 1,
            tensor_records=tensor_records,
            first_tensor_record=np.cumsum(tensor_records) - tensor_records,
        )

    def write(self, executions: Frame, tasks: Frame) -> None:
        executions, tasks = self._described(executions), self._described(tasks)
        launch_ns = tasks["issued_ns"] + _RUNTIME[0] + _STAGE_NS * tasks["stage"]
        tasks = tasks.assign(launch_ns=launch_ns)
        stages = tasks.take(tasks["in_collective"])
        stage_infos = picked(
            self._stage_infos,
            stages["collective"] * len(STAGES) + stages["stage"],
            **self._stamp(stages["launch_ns"] + 900),
        )
        self._slices.append("aging.additional.hccl_info", stage_infos)
        self._write_calls(executions, stages, stage_infos["name"])
        self._write_tasks(tasks)
        self._write_descriptions(executions)
        self._write_workspaces(executions.take(executions["in_model"]))

    def finish(self) -> None:
        """Write what survives aging: the model's load, the id scheme and the dictionaries."""
        self._write_model_load()
        self._add("unaging.compact.expand_stream_spec", layouts.EXPAND_STREAM_SPEC, [1_000], wide=1)
        self._slices.append("unaging.additional.hash_dic", bytes(self._strings))
        self._slices.append("unaging.additional.type_info_dic", bytes(self._types))

    def _described(self, rows: Frame) -> Frame:
        return rows.assign(**self._per_operator.take(rows["operator"]).columns)

    def _stamp(self, time_ns: Any) -> dict[str, Any]:
        return {"thread": self._worker.queue_thread, "ticks": host_ticks(np.asarray(time_ns))}

    def _records(self, kind: str, layout: np.dtype, time_ns: Any, **fields: Any) -> np.ndarray:
        header = self._types.header(kind) | self._stamp(time_ns)
        return host_records(layout, len(time_ns), **header, **fields)

    def _add(self, prefix: str, layout: np.dtype, time_ns: Any, **fields: Any) -> None:
        kind = prefix.rpartition(".")[2]
        self._slices.append(prefix, self._records(kind, layout, time_ns, **fields))

    def _calls(self, name: str, begin_ns: np.ndarray, end_ns: Any, **fields: Any) -> np.ndarray:
        span = {"begin": host_ticks(begin_ns), "end": host_ticks(end_ns)}
        fields = {"thread": self._worker.queue_thread} | self._types.header(name) | fields
        return host_records(layouts.API_EVENT, len(begin_ns), **span, **fields)

    def _write_calls(self, executions: Frame, stages: Frame, stage_names: np.ndarray) -> None:
        def during(span: tuple[int, int], rows: np.ndarray | slice = slice(None)) -> np.ndarray:
            return np.add.outer(span, executions["issued_ns"][rows])

        launch_ns = stages["launch_ns"]
        calls = [
            self._calls(self._operators[0].api, *during(_API), type=executions["api"]),
            self._calls("ModelExecute", *during(_MODEL, executions["in_model"]), item=_MODEL_ID),
            self._calls("launch", *during(_NODE), item=executions["name"]),
            self._calls("LaunchKernelV2", *during(_RUNTIME, ~executions["is_collective"])),
            self._calls("master", launch_ns, launch_ns + _STAGE_NS - 200, item=stage_names),
        ]
        for position, operator in enumerate(self._operators):
            if operator.pause and operator.pause.acl_call:
                held = paused_at(position, executions)
                span = executions["pause_ns"][held] + 3_000, executions["issue_ns"][held] - 3_000
                thread = self._worker.thread_of(operator)
                calls.append(self._calls(operator.pause.acl_call, *span, thread=thread))
        self._slices.append("aging.api_event.data", merged(calls, "end"))

    def _write_tasks(self, tasks: Frame) -> None:
        def track(rows: Frame, after_ns: int, **fields: Any) -> np.ndarray:
            place = {"device": self._worker.rank, "stream": rows["stream"], "task": rows["task"]}
            return self._records(
                "task_track",
                layouts.TASK_TRACK,
                rows["launch_ns"] + after_ns,
                length=24,
                flips=rows["serial"] // TASK_IDS,
                **place,
                **fields,
            )

        stage_types = self._types.numbers([stage.runtime_type for stage in STAGES])
        is_stage = tasks["in_collective"]
        task_type = np.where(is_stage, stage_types[tasks["stage"]], tasks["task_type"])
        parts = [
            track(tasks, 600, task_type=task_type, kernel=tasks["kernel"] * ~is_stage),
            track(
                tasks.take(tasks["task"] == 0), 300, task_type=self._types.numbers(["FLIP_TASK"])
            ),
        ]
        self._slices.append("aging.compact.task_track", merged(parts, "ticks"))

    def _write_descriptions(self, executions: Frame) -> None:
        time_ns = executions["issued_ns"] + _NODE[0] + 10
        basic_infos = picked(self._basic_infos, executions["operator"], **self._stamp(time_ns))
        self._slices.append("aging.compact.node_basic_info", basic_infos)
        execution, record = expanded(executions["tensor_records"])
        rows = executions["first_tensor_record"][execution] + record
        tensor_infos = picked(self._tensor_infos, rows, **self._stamp(time_ns[execution]))
        self._slices.append("aging.additional.tensor_info", tensor_infos)
        mixed = executions["is_mix"]
        context = {"name": executions["name"][mixed], "count": 1}
        self._add(
            "aging.additional.context_id_info", layouts.CONTEXT_ID_INFO, time_ns[mixed], **context
        )
        shared = executions["is_collective"]
        stamp = self._stamp(time_ns[shared])
        collective_infos = picked(self._collective_infos, executions["collective"][shared], **stamp)
        self._slices.append("aging.compact.hccl_op_info", collective_infos)
        first = shared & (executions["collective"] == 0)
        workers = {"count": 1, "workers": [self._worker.queue_thread + 1, *[0] * 24]}
        self._add("aging.additional.Multi_Thread", layouts.MULTI_THREAD, time_ns[first], **workers)

    def _write_workspaces(self, executions: Frame) -> None:
        """Writes the workspace that the compiled graph allocates and frees for each launch."""
        time_ns = np.add.outer(executions["issued_ns"], (_NODE[0] + 500, _NODE[1] - 500)).ravel()
        change = np.tile([_WORKSPACE_BYTES, -_WORKSPACE_BYTES], len(executions))
        block = {"address": 0x12C0_0000_0000, "device": self._worker.rank}
        self._add(
            "aging.additional.task_memory_info",
            layouts.TASK_MEMORY_INFO,
            time_ns,
            name=np.repeat(executions["name"], 2),
            bytes=change,
            total_allocated=np.cumsum(change),
            total_reserved=2 * _WORKSPACE_BYTES,
            **block,
        )
        self._add(
            "aging.additional.memory_application",
            layouts.MEMORY_APPLICATION_PACKED,
            time_ns[::2],
            name=executions["name"],
            bytes=_WORKSPACE_BYTES,
            used_bytes=_WORKSPACE_BYTES,
            total_bytes=2 * _WORKSPACE_BYTES,
            **block,
        )

    def _write_model_load(self) -> None:
        load = self._calls("ModelLoad", np.array([100_000]), 900_000, item=_MODEL_ID)
        self._slices.append("unaging.api_event.data", load)
        model = {"model_name": self._strings.key(_MODEL_NAME), "graph": 1, "model": _MODEL_ID}
        self._add("unaging.additional.graph_id_map", layouts.GRAPH_ID_MAP, [200_000], **model)
        for index, (kind, originals) in enumerate(FUSED_FROM.items()):
            fused = next(operator for operator in self._operators if operator.type == kind)
            read, written = (sum(t.bytes for t in side) for side in (fused.inputs, fused.outputs))
            self._add(
                "unaging.additional.fusion_op_info",
                layouts.FUSION_OP_INFO,
                [300_000 + 1_000 * index],
                name=self._strings.key(fused.name),
                count=len(originals),
                originals=np.resize(self._strings.keys(originals), 8),
                input_bytes=read,
                output_bytes=written,
                total_bytes=read + written,
            )
