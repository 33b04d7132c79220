"""One page with everything in it: no script, no link to the network, every name escaped."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ascend_viewer import __version__
from ascend_viewer.analysis.diagnosis.rule import State
from ascend_viewer.analysis.diagnosis.tree import COMMUNICATION, COMPUTING
from ascend_viewer.columns.frame import Frame, cell, known
from ascend_viewer.i18n import _, language
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.scope import Scope
from ascend_viewer.reports.comparison import comparison_section
from ascend_viewer.reports.model_pictures import model_picture
from ascend_viewer.reports.roofline_plot import arithmetic_plot, bandwidth_plot
from ascend_viewer.reports.templates import Excerpt, templates
from ascend_viewer.reports.time_pictures import Note, memory_picture, timeline_picture
from ascend_viewer.tables.definitions import findings as findings_tables
from ascend_viewer.tables.definitions.compare.change import Change
from ascend_viewer.tables.definitions.diagnosis import job_verdict, tree_table
from ascend_viewer.tables.definitions.headline import headline
from ascend_viewer.tables.definitions.kernels.efficiency import Roofline, chip_label
from ascend_viewer.tables.definitions.overview import PARTS, slowest, time_split, top_operators
from ascend_viewer.tables.definitions.summary import started_text, summarise
from ascend_viewer.tables.names import steps_text
from ascend_viewer.tables.query import view_of
from ascend_viewer.tables.table import Table

CHARTED_TABLES = ("ranks", "roofline")

_EVIDENCE_ROWS = 5
_MOST_BARS = 32
_TOP_OPERATORS = 15
_TYPE_COLOURS = 10
_PART_CLASSES = {COMPUTING: "computing", COMMUNICATION: "notOverlapped"}


@dataclass(frozen=True)
class Attachment:
    """A CSV file beside the page."""

    title: str
    file_name: str
    excerpt: Excerpt


def render_page(
    scope: Scope,
    charted: dict[str, Table],
    attachments: Sequence[Attachment],
    notices: Sequence[Notice],
    notes: Sequence[Note],
) -> str:
    """Returns the report's HTML. `charted` holds those of `CHARTED_TABLES` that have data."""
    environment = templates()
    environment.globals["parts"] = {part: _(title) for part, title in PARTS.items()}
    split = time_split(scope)
    steps = split.steps.take(split.steps["is_chosen"])
    operators = top_operators(scope, "operator-types", _TOP_OPERATORS)[1]
    coloured = dict.fromkeys(one.type for one in operators[:_TYPE_COLOURS] if one.type)
    return environment.get_template("report.html").render(
        words=_words(),
        language=language().replace("_", "-"),
        title=scope.profile.name,
        facts=" · ".join([scope.rank.label, summarise(scope).line, *_narrowing(scope)]),
        notices=notices,
        headline=headline(scope),
        split=split,
        most_bars=_MOST_BARS,
        steps=_stacked_bars(steps, "step"),
        ranks=_stacked_bars(charted["ranks"].data, "rank") if "ranks" in charted else [],
        operators=operators,
        capture=_capture_facts(scope),
        notes=[(note.text, _moment(scope, note)) for note in notes],
        timeline=timeline_picture(scope, list(coloured), notes),
        memory=memory_picture(scope, notes),
        model=model_picture(scope),
        verdict=job_verdict(scope),
        causes=_causes(scope),
        findings=_findings(scope),
        comparison=scope.baseline and comparison_section(Change(scope.baseline, scope)),
        roofline=_roofline(charted.get("roofline")),
        attachments=attachments,
    )


def _capture_facts(scope: Scope) -> str:
    facts = scope.rank.facts
    started = started_text(facts)
    parts = (
        started and _("captured {time}").format(time=started),
        facts.cann_version and f"CANN {facts.cann_version}",
        facts.framework,
        facts.metrics,
    )
    return " · ".join(filter(None, parts))


def _moment(scope: Scope, note: Note) -> str:
    return "" if note.time_ns is None else f"{(note.time_ns - scope.rank.origin_ns) / 1e6:,.3f} ms"


def _narrowing(scope: Scope) -> list[str]:
    parts = []
    if scope.step is not None:
        parts.append(_("only {steps}").format(steps=steps_text(scope.step)))
    if scope.model is not None:
        parts.append(_("only model {model}").format(model=scope.model))
    if scope.phase is not None:
        parts.append(_("only the phase {phase}").format(phase=_(scope.phase)))
    if scope.layer is not None:
        parts.append(_("only layer {layer}").format(layer=scope.layer))
    if scope.block is not None:
        parts.append(_("only the block {block}").format(block=_(scope.block)))
    if scope.range_ns is not None:
        start, end = (time_ns / 1e6 for time_ns in scope.range_ns)
        parts.append(_("only {start:,.3f}–{end:,.3f} ms").format(start=start, end=end))
    return parts


def _stacked_bars(times: Frame, key: str) -> list[dict[str, Any]]:
    shown = slowest(times.take(known(times["total"])), _MOST_BARS)
    return [shown.row(index) | {"name": cell(shown[key], index)} for index in range(len(shown))]


def _causes(scope: Scope) -> list[dict[str, Any]]:
    """The roots of the tree of causes, each with its `children`."""
    data = tree_table(findings_tables.diagnosis_of(scope)).data
    nodes: dict[str | None, dict[str, Any]] = {None: {"children": []}}
    for node in map(data.row, range(len(data))):
        nodes[node["node"]] = node | {"children": [], "colour": _PART_CLASSES.get(node["part"])}
        nodes[node["parent"]]["children"].append(nodes[node["node"]])
    return nodes[None]["children"]


def _findings(scope: Scope) -> list[dict[str, Any]]:
    described = []
    for finding in findings_tables.diagnosis_of(scope).nested:
        is_found = finding.state is State.FOUND
        evidence = is_found and view_of(findings_tables.evidence_table(scope, finding))
        described.append(
            {
                "id": finding.rule.id,
                "title": _(finding.rule.title),
                "is_child": finding.parent is not None,
                "verdict": findings_tables.verdict_of(finding),
                "priority": findings_tables.priority_of(finding),
                "observed": findings_tables.words(*finding.observed),
                "advice": findings_tables.words(finding.advice),
                "threshold": _(finding.rule.threshold),
                "evidence": Excerpt.of(evidence, _EVIDENCE_ROWS) if evidence else None,
            }
        )
    return described


def _roofline(table: Table | None) -> dict[str, Any] | None:
    if not isinstance(table, Roofline):
        return None
    plots = [plot for plot in (arithmetic_plot(table), bandwidth_plot(table)) if plot]
    return {"chip": chip_label(table.chip), "plots": plots}


def _words() -> dict[str, str]:
    """The template's own texts, which stand here so that they are translated with the rest."""
    return {
        "preparing": _("Preparing"),
        "outside": _("Outside steps"),
        "a_step": _("a step"),
        "steps": _("Time per step"),
        "step": _("Step"),
        "ranks": _("Time per rank"),
        "one_step": _("Step {0}"),
        "one_rank": _("Rank {0}"),
        "thinned": _(
            "When there are too many to draw, each bar shows the slowest of several neighbours."
        ),
        "operators": _("Top operators"),
        "notes": _("Notes"),
        "timeline": _("Timeline"),
        "shades": _("The paler a block, the smaller the share of its time that is busy."),
        "other_types": _("Others"),
        "memory": _("Memory"),
        "model": _("Model"),
        "total_time": _("Total Time"),
        "more": _("{count:,} more"),
        "by_pass": _("Layers by pass"),
        "typical": _("Typical layer"),
        "spread": _("Spread, from the 10th to the 90th percentile"),
        "compare": _("Compare"),
        "findings": _("What to fix first"),
        "caveat": _(findings_tables.CAVEAT),
        "causes": _("Where the time goes"),
        "time": _("Time"),
        "share": _("Share"),
        "saving": _("Max Saving"),
        "nothing_found": _("The checks found no significant problem."),
        "other_rules": _("Minor findings and other rules"),
        "evidence": _("Evidence"),
        "efficiency": _("Estimated efficiency"),
        "tables": _("Tables"),
        "notices": _("Notices"),
        "footer": _("Written by Ascend Viewer {version}.").format(version=__version__),
    }
