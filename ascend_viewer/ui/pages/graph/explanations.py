"""Sentences on the order: where a node's shape came from, and what it waits for."""

from collections.abc import Iterable

from ascend_viewer.analysis.graphs.inference import Inference
from ascend_viewer.analysis.graphs.order import some_of
from ascend_viewer.analysis.graphs.rules import Source, rule_text
from ascend_viewer.i18n import _, ngettext, paragraph
from ascend_viewer.model.graph import Graph
from ascend_viewer.ui.pages.graph.listing import Listing

_MOST_NAMED = 5


def provenance(inference: Inference) -> str:
    """Says where the graph's shapes come from. Empty for a static GE graph."""
    if inference.graph.compiler == "GE" and not inference.shapes.symbols:
        return ""
    if inference.graph.compiler == "GE":
        return _(
            "These are the origin shapes that the dump records. Each dynamic size is a symbol."
        )
    if not inference.graph.awaits_inference:
        return _(
            "Shapes are shown as recorded. To have them inferred, choose the dump before "
            "InferDynShape."
        )
    if inference.compared_with and not inference.differing:
        return _("Shapes are inferred by the compiler's rules, and all agree with its After dump.")
    return _("Shapes are inferred by the compiler's rules.")


def rule_sentence(inference: Inference, position: int) -> str:
    """Says how a node's shape was inferred. Empty if the dump needs no inference."""
    node, source = inference.graph.nodes[position], inference.shapes.sources[position]
    if not (inference.graph.awaits_inference and node.outputs):
        return ""
    rule = rule_text(node.type)
    if rule and source is Source.COMPUTED:
        return _("Rule: {rule}").format(rule=_(rule))
    if rule is None:
        return _("No rule is known for {type}, so its shape is kept.").format(type=node.type)
    if source is Source.RECORDED:
        return _("Its shape is taken from the dump, which records it.")
    return _("The dump records no valid shape for it, so the static shape stands in.")


def waiting_sentence(listing: Listing, position: int, step: int) -> str:
    """Says what a node waits for at this step. Empty if it is visited, blocked or no target."""
    row = int(listing.rows[position])
    if not step <= row < len(listing.steps.visited):
        return ""
    if awaited := listing.steps.awaited_by(position, step):
        return _("It waits for {nodes}.").format(nodes=_named(listing.steps.graph, awaited))
    if row == step:
        return _("It is ready, and comes next.")
    return ngettext(
        "It is ready, and {count:,} operation is ahead of it.",
        "It is ready, and {count:,} operations are ahead of it.",
        row - step,
    ).format(count=row - step)


def step_sentence(listing: Listing, step: int) -> str:
    """What the step visited, and what is ready after it."""
    graph, ready = listing.steps.graph, listing.steps.ready(step)
    parts = []
    if step:
        position = int(listing.steps.visited[step - 1])
        parts.append(_("Visited {node}.").format(node=_named(graph, [position])))
        parts.append(rule_sentence(listing.inference, position))
    if len(ready):
        nodes = _named(graph, ready[: _MOST_NAMED + 1].tolist())
        parts.append(_("Ready ({count:,}, dashed): {nodes}").format(count=len(ready), nodes=nodes))
    return paragraph(*parts)


def _named(graph: Graph, positions: Iterable[int]) -> str:
    return some_of((graph.nodes[position].label for position in positions), _MOST_NAMED)
