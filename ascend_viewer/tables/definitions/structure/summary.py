"""The few lines that sum up a model: its largest part, its waits and its facts."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.communication.fused import is_fused
from ascend_viewer.analysis.steps.overlap import step_times
from ascend_viewer.analysis.structure.facts import Fact, model_facts
from ascend_viewer.analysis.structure.inference import REPEAT, structure_of
from ascend_viewer.analysis.structure.replay import EAGER
from ascend_viewer.analysis.structure.stretches import phase_stretches
from ascend_viewer.analysis.structure.tree import Level, Tree
from ascend_viewer.i18n import N_, _, paragraph
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.definitions.structure.layers import (
    FACT_TITLES,
    structure_notices,
    why_no_layers,
)
from ascend_viewer.tables.definitions.structure.trees import is_training

_LARGEST = {
    "attention": N_("Attention takes {share:.0%} of computing"),
    "mlp": N_("The MLP blocks take {share:.0%} of computing"),
    "moe": N_("The MoE blocks take {share:.0%} of computing"),
    "input": N_("The work before the first layer takes {share:.0%} of computing"),
    "head": N_("The head takes {share:.0%} of computing"),
    "head and loss": N_("The head and the loss take {share:.0%} of computing"),
    "forward": N_("The forward pass takes {share:.0%} of computing"),
    "backward": N_("The backward pass takes {share:.0%} of computing"),
    "recompute": N_("Recomputation takes {share:.0%} of computing"),
    "optimizer": N_("The optimizer takes {share:.0%} of computing"),
    "prefill": N_("Prefill takes {share:.0%} of computing"),
    "decode": N_("Decode takes {share:.0%} of computing"),
}
_WAITS = {
    "not_overlapped_ns": N_("Exposed communication takes {share:.0%} of the time"),
    "free_ns": N_("The device is idle for {share:.0%} of the time"),
}
_MUCH_FUSED = 0.25
_WORTH_SAYING = 0.1
_FACTS = {
    "layers": N_("{0} layers on this rank"),
    "layersInStatistics": N_("{0} layers by the statistics"),
    "hiddenSize": N_("hidden size {0}"),
    "heads": N_("{0} heads"),
    "experts": N_("{0} experts"),
    "microBatches": N_("{0} micro-batches"),
    "tokensPerStep": N_("{0} tokens a step"),
    "tokensPerSecond": N_("{0} tokens/s"),
    "mfu": N_("MFU {0}% (estimated)"),
    "bandwidthShare": N_("bandwidth use {0}% (estimated)"),
}
_METHODS = {
    "landmarks": N_("Layers inferred from kernel types"),
    "repetition": N_("Repeats inferred from the kernels' order"),
}


class ModelSummary(NamedTuple):
    """The translated lines of the summary. Any of them may be empty."""

    headline: str
    waits: str
    facts: str
    fact_bases: str
    """A line for each fact, with what it rests on."""
    basis: str
    method: str
    """A longer explanation of `basis`."""
    notice: str


def model_summary(scope: Scope, tree: Tree | None) -> ModelSummary:
    structure, facts = structure_of(scope.rank), model_facts(scope)
    bases = ", ".join(map(_, phase_stretches(scope.rank)[0]["basis"].compact().labels))
    phases = _("Phases inferred from {bases}").format(bases=bases) if bases else ""
    notices = [notice.message for notice in structure_notices(scope)]
    headline, sentences = _verdict(scope, tree) if tree else ("", [])
    if structure.method is None:
        sentences.append(
            _("No transformer layers were found.") if headline else why_no_layers(scope)
        )
    shown = {name: text for name, text in _FACTS.items() if name in facts}
    if structure.method == "repetition":
        shown = {"repeats": N_("{0} repeats")} | shown if "repeats" in facts else shown
    elif "layers" in facts and structure.passes["is_cut"].all():
        shown["layers"] = N_("at least {0} layers on this rank")
    if "microBatches" in facts and facts["microBatches"].value == 1:
        del shown["microBatches"]
    return ModelSummary(
        headline or _("Time by part of the model"),
        paragraph(*sentences),
        " · ".join(_(text).format(_value_text(facts[name])) for name, text in shown.items()),
        "\n".join(map(_fact_line, facts.values())),
        _(_METHODS[structure.method]) if structure.method else phases,
        "\n".join(filter(None, (*notices[: bool(structure.method)], phases))),
        paragraph(*(notice.message for notice in structure.notices)),
    )


def _fact_line(fact: Fact) -> str:
    value = f"{_value_text(fact)} {fact.unit or ''}".rstrip()
    return f"{_(FACT_TITLES[fact.name])}: {value} – {_(fact.basis)}"


def _value_text(fact: Fact) -> str:
    values = (value for value in (fact.value, fact.high) if value is not None)
    return "–".join(f"{value:,.{int(value < 100 and value % 1 > 0)}f}" for value in values)


def _largest_part(tree: Tree) -> str:
    """Which block computes most or, where no blocks are named, which phase. May be empty."""
    computing_ns, times_ns = tree.figures["computing_ns"].tolist(), Counter[str]()
    has_blocks = any(
        path[-1].level is Level.KIND and path[-1].name != REPEAT for path in tree.paths
    )
    for node, path in enumerate(tree.paths):
        if path[-1].level == Level.KERNEL:
            part = {label.level: label.name for label in path}.get(Level.BLOCK, "")
            is_phase = path[0].name == "optimizer" or not has_blocks
            times_ns[path[0].name if is_phase else part] += computing_ns[node]
    name, time_ns = times_ns.most_common(1)[0]
    if name not in _LARGEST or not time_ns or len(times_ns) == 1:
        return ""
    name = "head and loss" if name == "head" and is_training(tree) else name
    return _(_LARGEST[name]).format(share=time_ns / times_ns.total())


def _verdict(scope: Scope, tree: Tree) -> tuple[str, list[str]]:
    """Returns a headline and its sentences. Much idle time outside a graph takes the headline."""
    figures, roots, largest = tree.figures, tree.children[-1], _largest_part(tree)
    whole_ns = int(tree.totals_ns[roots].sum())
    waits = {part: int(figures[part][roots].sum()) for part in _WAITS}
    waits = {part: time_ns for part, time_ns in waits.items() if time_ns > _WORTH_SAYING * whole_ns}
    eager = [node for node, path in enumerate(tree.paths) if path[-1][:2] == (Level.MODE, EAGER)]
    eager_ns, sentences = int(figures["free_ns"][eager].sum()), []
    if eager_ns > _WORTH_SAYING * whole_ns and 2 * eager_ns > waits["free_ns"]:
        size = _("It has {operators:.0%} of the operators and {idle:.0%} of the idle time.").format(
            operators=figures["count"][eager].sum() / figures["count"][roots].sum(),
            idle=eager_ns / waits.pop("free_ns"),
        )
        sentences = [size, *([_("{statement}.").format(statement=largest)] if largest else [])]
        largest = _("The eager part leaves the device idle for {share:.0%} of the time")
        largest = largest.format(share=eager_ns / whole_ns)
    if (share := _fused_share(scope, tree)) > _MUCH_FUSED:
        text = _(
            "Kernels that also communicate, such as MoE dispatch and combine, are {share:.0%} of "
            "computing and include waiting for other ranks."
        )
        sentences.append(text.format(share=share))
    for part in sorted(waits, key=waits.__getitem__, reverse=True):
        statement = _(_WAITS[part]).format(share=waits[part] / whole_ns)
        sentences.append(_with_its_place(scope, tree, part, statement))
    return largest, sentences


def _fused_share(scope: Scope, tree: Tree) -> float:
    computing_ns = tree.figures["computing_ns"]
    nodes = np.unique(tree.holders[is_fused(scope.rank)[tree.operators]])
    return computing_ns[nodes].sum() / max(computing_ns[tree.children[-1]].sum(), 1)


def _with_its_place(scope: Scope, tree: Tree, part: str, statement: str) -> str:
    """Name the one step that holds most of a wait or, failing that, the phase that holds most."""
    steps, roots = step_times(scope).rows, tree.children[-1]
    if len(steps) > 2 and 2 * steps[part].max() > steps[part].sum():
        return _("{statement}, {share:.0%} of it in step {step}.").format(
            statement=statement,
            share=steps[part].max() / steps[part].sum(),
            step=steps["step"][steps[part].argmax()],
        )
    worst = roots[int(tree.figures[part][roots].argmax())]
    text = _("{statement}, {share:.0%} of it in {phase}.")
    if len(roots) == 1 or tree.paths[worst][0].level is Level.REST:
        text = _("{statement}.")
    share = tree.figures[part][worst] / tree.figures[part][roots].sum()
    return text.format(statement=statement, share=share, phase=_(tree.paths[worst][0].name))
