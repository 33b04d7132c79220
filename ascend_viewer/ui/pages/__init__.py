"""The pages. Each is the class `PAGE` of `NAME/page.py`, imported when it is first shown."""

from typing import NamedTuple

from ascend_viewer.i18n import N_


class PageEntry(NamedTuple):
    title: str
    has_inspector: bool = True


PAGES = {
    "overview": PageEntry(N_("Overview"), has_inspector=False),
    "operators": PageEntry(N_("Operators")),
    "timeline": PageEntry(N_("Timeline")),
    "findings": PageEntry(N_("Findings"), has_inspector=False),
    "efficiency": PageEntry(N_("Efficiency")),
    "compare": PageEntry(N_("Compare"), has_inspector=False),
    "ranks": PageEntry(N_("Ranks"), has_inspector=False),
    "memory": PageEntry(N_("Memory"), has_inspector=False),
    "graph": PageEntry(N_("Graph")),
    "gather": PageEntry(N_("Gather"), has_inspector=False),
    "capture": PageEntry(N_("Capture"), has_inspector=False),
}
