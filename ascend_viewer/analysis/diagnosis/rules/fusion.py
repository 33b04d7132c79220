"""Chains of element-wise kernels that feed each other, so that one kernel could do their work."""

import numpy as np

from ascend_viewer.analysis.diagnosis.case import Case
from ascend_viewer.analysis.diagnosis.dataflow import Dataflow, dataflow_of
from ascend_viewer.analysis.diagnosis.evidence import Problem, Sentence, evidence_of
from ascend_viewer.analysis.diagnosis.rule import Rule
from ascend_viewer.analysis.diagnosis.workload import in_graph, is_mindspore
from ascend_viewer.analysis.steps.boundaries import steps_of
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.grouping import changes, group_rows
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_
from ascend_viewer.messages import plural

_LONGEST_CHAIN = 10
_NOTABLE_SHARE = 0.005
_PATTERN_SHARE = 0.0005
_ONE_CHAIN_SHARE = 0.02
_ARROW = " → "
_HASH_FACTORS = np.random.default_rng(0).integers(1, 2**62, _LONGEST_CHAIN)
_ELEMENT_WISE = (
    "Cast|Adds?|Subs?|Muls?|Axpy|RealDiv|Divs?|Neg|Abs|Exp|Log|Sqrt|Rsqrt|Square|Pows?|Reciprocal|"
    "Sin|Cos|Tanh|Sigmoid|Softplus|Erf|Swish|Silu|(Fast)?Gelu|(Leaky)?Relu|Maximum|Minimum|"
    "ClipByValue|Select|MaskedFill|Addcmul|Addcdiv|Lerp|Less(Equal)?|Greater(Equal)?|(Not)?Equal|"
    "Logical(And|Or|Not)|BroadcastTo|DropOutDoMask"
)
_LAST_ONLY = "Reduce(Sum|Mean|Max|Min)"
_NORMS = {"RmsNorm": "torch_npu.npu_add_rms_norm", "LayerNorm": "torch_npu.npu_add_layer_norm"}
"""The norms that the library can fuse with a preceding Add, and the operator that does it."""


def _fusable_chains(case: Case) -> Problem | None:
    case.require("type", "input_shapes")
    flow = dataflow_of(case.rank)
    if not (members := _members(case, flow)):
        return None
    chains = group_rows(np.cumsum(members["position"] == 0))
    first = chains.first_rows
    codes = flow.types_at(members["place"]).codes + 1
    hashes = np.add.reduceat(codes * _HASH_FACTORS[members["position"]], first)
    patterns = group_rows(hashes)
    pattern = patterns.ids[chains.ids]
    saving_ns = _wasted(flow, members, first)[chains.ids] * members["exposed_ns"]
    savings_ns = np.bincount(pattern, saving_ns)
    computing_ns = case.overlap.computing.total_ns
    least_share = np.where(patterns.counts > 1, _PATTERN_SHARE, _ONE_CHAIN_SHARE)
    is_notable = savings_ns > least_share * computing_ns
    if savings_ns[is_notable].sum() <= _NOTABLE_SHARE * computing_ns:
        return None
    labels: list[str | None] = [None] * patterns.size
    for index in np.flatnonzero(is_notable).tolist():
        chain = patterns.first_rows[index]
        places = members["place"][first[chain] : first[chain] + chains.counts[chain]]
        labels[index] = _ARROW.join(map(str, flow.types_at(places).tolist()))
    chosen, worst = is_notable[pattern], int((savings_ns * is_notable).argmax())
    executions = members.take(chosen)
    names = Text.coded(pattern[chosen], labels)
    remark = Text.repeat(N_("estimate"), len(executions))
    evidence = evidence_of(
        executions, saving_ns[chosen], names, operator=executions["row"], remark=remark
    )
    template = plural(
        "The chain {pattern} runs {count:,} time and takes {time_ns}.",
        "The chain {pattern} runs {count:,} times and takes {time_ns}.",
    )
    own = members.take(pattern == worst)
    observed = [
        Sentence(
            template,
            pattern=labels[worst],
            count=patterns.counts[worst],
            time_ns=own["duration_ns"].sum(),
        ),
        Sentence(
            N_(
                "By their sizes, each kernel feeds the next. The saving is an estimate: fused, "
                "they would not write and read the results in between."
            )
        ),
    ]
    return Problem(observed, _advice(case, labels[worst] or "", own["row"]), evidence)


def _members(case: Case, flow: Dataflow) -> Frame:
    """The kernels of all chains, each with its `place` in the flow and `position` in its chain."""
    index = np.full(len(case.operators), -1)
    index[case.kernels["row"]] = np.where(case.pattern < 0, np.arange(len(case.kernels)), -1)
    index = index[flow.rows]
    gives = flow.has_type(_ELEMENT_WISE) & (index >= 0)
    takes = flow.has_type(f"{_ELEMENT_WISE}|{_LAST_ONLY}")
    follows = flow.is_fed & np.roll(gives, 1) & (index >= 0)
    collectives = np.cumsum(case.operators["is_communication"])[flow.rows]
    follows &= ~changes(collectives)
    if (steps := steps_of(case.rank)).is_marked:
        follows &= ~changes(steps.of_operators[flow.rows])
    joins_norm = follows & flow.has_type("|".join(_NORMS)) & np.roll(flow.has_type("Add"), 1)
    follows = (follows & takes & ~np.roll(joins_norm, -1)) | joins_norm
    places = np.arange(len(flow))
    position = (places - np.maximum.accumulate(np.where(follows, 0, places))) % _LONGEST_CHAIN
    places = np.flatnonzero((position > 0) | (np.roll(position, -1) > 0))
    chosen, exposed_ns = np.zeros(len(case.kernels), bool), np.zeros(len(case.kernels))
    chosen[index[places]] = True
    exposed_ns[chosen] = case.exposed_ns(chosen)
    members = case.kernels.assign(exposed_ns=exposed_ns).take(index[places])
    return members.assign(place=places, position=position[places])


def _wasted(flow: Dataflow, members: Frame, first: np.ndarray) -> np.ndarray:
    """Estimates the share of each chain's time that fusing it would save.

    That is the share of its traffic that only passes results on. The time of its slowest kernel is
    never saved.
    """
    places, duration_ns = members["place"], members["duration_ns"]
    handed = 2 * flow.column_at("output_bytes", places)
    handed[np.append(first[1:], len(places)) - 1] = 0
    # The sum before a norm is the residual, which is still written.
    handed[np.roll(flow.distinct_with_type("|".join(_NORMS))[flow.ids[places]], -1)] /= 2
    share = np.add.reduceat(handed, first) / np.add.reduceat(flow.column_at("bytes", places), first)
    slowest = np.maximum.reduceat(duration_ns, first) / np.add.reduceat(duration_ns, first)
    return np.nan_to_num(np.minimum(share, 1 - slowest))


def _advice(case: Case, pattern: str, rows: np.ndarray) -> Sentence:
    fused = next((operator for norm, operator in _NORMS.items() if norm in pattern), None)
    if fused and not is_mindspore(case.rank):
        return Sentence(N_("Replace the chain by {replacement}."), replacement=fused)
    if is_mindspore(case.rank) or in_graph(case.rank)[rows].all():
        return Sentence(N_("Write the chain as one custom kernel, in Ascend C or Triton."))
    return Sentence(N_("Fuse the chain with torch.compile, or write it as one Triton kernel."))


RULES = (
    Rule(
        "K8",
        N_("Chains of kernels that could be fused"),
        N_(
            "Element-wise kernels feed each other, and handing their results over takes an "
            "estimated 0.5% of the computing time or more."
        ),
        _fusable_chains,
    ),
)
