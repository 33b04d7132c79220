"""The colour of a finding's priority."""

from ascend_viewer.analysis.diagnosis.rule import Finding, State
from ascend_viewer.tables.definitions.findings import priority_of
from ascend_viewer.ui import theme


def priority_colour(finding: Finding) -> str:
    colours = theme.current()
    if finding.state is State.CLEAN:
        return colours.better
    by_priority = {"high": colours.worse, "medium": colours.communication, "low": colours.accent}
    return by_priority.get(priority_of(finding) or "", colours.faint)
