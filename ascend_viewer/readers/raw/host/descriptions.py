"""Which launches are operators, and what the host says about each.

Everything stays a number or a hash here; only the launches that ran are turned into text.
"""

from dataclasses import dataclass

import numpy as np

from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.joins import NO_ROW, latest_per_owner, pick
from ascend_viewer.columns.paging import paged
from ascend_viewer.model.schema import TASK_CORES
from ascend_viewer.readers.raw import frames
from ascend_viewer.readers.raw.capture import Capture
from ascend_viewer.readers.raw.format import layouts
from ascend_viewer.readers.raw.format.enums import TASK_TYPES, Level
from ascend_viewer.readers.raw.format.slices import Slices
from ascend_viewer.readers.raw.host.calls import CallTree
from ascend_viewer.readers.raw.host.captured_graphs import CapturedOperators, captured_operator_of
from ascend_viewer.readers.raw.host.tensors import read_tensor_lists

BASICS = "node_basic_info"
CORES = TASK_TYPES | {256: "HCCL_AI_CPU"}
CORE = {name: number for number, name in CORES.items()}
NOT_STATED = -1
"""The unknown value of `core`, `blocks`, `mix_ratio`, `hf32` and `static_state`."""

_CORE_OF_KERNEL = {
    **{kind: CORE[core] for kind, core in TASK_CORES.items()},
    "KERNEL_SIMT": CORE["AI_VECTOR_CORE"],
}
_BASIC_FIELDS = ("name", "op_type", "task_type", "blocks", "mix_ratio", "hf32")


@dataclass(frozen=True)
class Descriptions:
    launches: Frame
    """`frames.DESCRIPTIONS`."""
    tensor_lists: Frame
    node_types: np.ndarray
    """The hash of each node's operator type."""


def describe(
    launches: Frame, capture: Capture, slices: Slices, tree: CallTree, graphs: CapturedOperators
) -> Descriptions:
    is_detailed, tensors = capture.has_details, read_tensor_lists(slices)
    basics, basic_of_node = _node_basics(slices, tree)
    described = _describe_kernels_of_nodes(
        launches, basics if is_detailed else basics.take(slice(0)), basic_of_node, capture, tree
    )
    owners = tensors.owners if is_detailed else tensors.owners.take(slice(0))
    latest = latest_per_owner(tree.nodes.around(owners), owners["ticks"], len(tree.nodes))
    outer_node = np.where(described["in_node"], launches["outer_node"], NO_ROW)
    described["tensor_list"] = pick(pick(owners["tensor_list"], latest, NO_ROW), outer_node, NO_ROW)

    captured, captured_lists = graphs
    captured = captured.assign(tensor_list=captured["tensor_list"] + len(tensors.lists))
    _describe_bare_kernels(described, launches, captured, is_detailed)
    _describe_communication_kernels(described, launches, tree, is_detailed)
    # A SIMT kernel's record holds its grid in those bytes.
    has_own_blocks = launches["has_blocks"] & ~launches["type"].isin("KERNEL_SIMT")
    for name in ("blocks", "mix_ratio"):
        described[name][has_own_blocks] = launches[name][has_own_blocks]
    is_off_core = launches["type"].isin("KERNEL_AICPU", "STARS_COMMON")
    described["is_on_core"] = (described["is_operator"] | described["undescribed"]) & ~is_off_core
    return Descriptions(
        Frame(described).select(*frames.DESCRIPTIONS),
        Frame.concat([tensors.lists, captured_lists]),
        pick(basics["op_type"], basic_of_node, 0),
    )


def _node_basics(slices: Slices, tree: CallTree) -> tuple[Frame, np.ndarray]:
    """The node_basic_info records, and each node's row of them."""
    fields = ("thread", "ticks", *_BASIC_FIELDS)
    records = slices.columns(BASICS, layouts.NODE_BASIC_INFO, *fields)
    nodes = tree.nodes.innermost(records["thread"], records["ticks"], tree.nodes.around(records))
    nodes[records["task_type"] == CORE["FFTS_PLUS"]] = NO_ROW  # marks a subgraph
    return records, latest_per_owner(nodes, records["ticks"], len(tree.nodes))


def _describe_kernels_of_nodes(
    launches: Frame, basics: Frame, basic_of_node: np.ndarray, capture: Capture, tree: CallTree
) -> dict[str, np.ndarray]:
    in_node = _is_kernel_of_node(launches, capture, tree)
    node = np.where(in_node, launches["node"], NO_ROW)
    basic = pick(basic_of_node, node, NO_ROW) if len(basics) else np.full(len(node), NO_ROW)
    lacks_basic = in_node & (basic == NO_ROW)
    # At level 0, or with no description at all, a name alone makes an operator.
    has_basics = BASICS in capture.host.slices.kinds_with_records
    undescribed = lacks_basic & (has_basics and capture.level > 0)
    described = _details_of(basics, basic)
    described["name"][lacks_basic] = tree.nodes.frame["item"][node[lacks_basic]]
    return described | {
        "in_node": in_node,
        "undescribed": undescribed,
        "is_operator": in_node & ~undescribed,
        "model": launches["model"].copy(),
    }


def _details_of(records: Frame, rows: np.ndarray) -> dict[str, np.ndarray]:
    details = {
        "name": pick(records["name"], rows, 0),
        "op_type": pick(records["op_type"], rows, 0),
        "core": pick(records["task_type"].astype(np.int32), rows, NOT_STATED),
        "blocks": pick(records["blocks"].astype(np.int32), rows, NOT_STATED),
        "mix_ratio": pick(records["mix_ratio"].astype(np.int32), rows, NOT_STATED),
        "hf32": pick((records["hf32"] != 0).astype(np.int8), rows, NOT_STATED),
        "static_state": pick(records["static"].astype(np.int8), rows, NOT_STATED),
    }
    return {name: paged(values) for name, values in details.items()}


def _is_kernel_of_node(launches: Frame, capture: Capture, tree: CallTree) -> np.ndarray:
    nodes, types = tree.nodes.frame, launches["type"]
    is_step_mark = capture.names.types(Level.NODE, nodes["type"]).isin("step_info")
    counts = ~is_step_mark & ~capture.names.starts_with(nodes["item"], "Lccl")
    is_kernel = types.where(lambda name: name.startswith("KERNEL") or name == "STARS_COMMON")
    is_kernel |= types.isin("FFTS_PLUS") & (launches["communication"] == NO_ROW)
    return is_kernel & pick(counts, launches["node"], False)


def _describe_bare_kernels(
    described: dict[str, np.ndarray], launches: Frame, captured: Frame, is_detailed: bool
) -> None:
    """Describes the kernels in no node: those launched directly or into a captured graph."""
    is_bare = launches["type"].isin(*_CORE_OF_KERNEL) & ~described["in_node"]
    rows = np.flatnonzero(is_bare & (launches["communication"] == NO_ROW))
    bare = launches.take(rows)
    described["is_operator"][rows] = bare["kernel"] != 0
    described["name"][rows] = bare["kernel"]
    if is_detailed:
        cores = [_CORE_OF_KERNEL.get(name, NOT_STATED) for name in bare["type"].labels]
        described["core"][rows] = bare["type"].spread(np.array(cores, np.int32), NOT_STATED)
        described["op_type"][rows] = bare["kernel"]
    found = captured_operator_of(bare, captured)
    rows, found = rows[found != NO_ROW], found[found != NO_ROW]
    details = _details_of(captured, found) | {"tensor_list": captured["tensor_list"][found]}
    for name in details if is_detailed else ["name"]:
        described[name][rows] = details[name]
    described["is_operator"][rows] = True
    described["model"][rows] = captured["model"][found]
    is_bare[rows] = False
    described["is_bare"] = is_bare


def _describe_communication_kernels(
    described: dict[str, np.ndarray], launches: Frame, tree: CallTree, is_detailed: bool
) -> None:
    """Gives each kernel in a communication call that call's name, and a core to match."""
    core, types = described["core"], launches["type"]
    is_inside = described["in_node"] & (launches["communication"] != NO_ROW)
    is_on_aicpu = types.isin("KERNEL_AICPU")
    if is_detailed:
        core[is_on_aicpu & (core == CORE["COMMUNICATION"])] = CORE["AI_CPU"]
        core[is_inside & is_on_aicpu] = CORE["HCCL_AI_CPU"]
        core[is_inside & types.isin("KERNEL_AICORE")] = CORE["COMMUNICATION"]
    calls = launches["communication"][is_inside]
    described["name"][is_inside] = tree.communications.frame["item"][calls]
