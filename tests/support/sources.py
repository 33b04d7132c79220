"""One capture as each of its sources alone gives it, and where two such views differ."""

from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np

from ascend_viewer.analysis.steps.overlap import overlap_in, step_times
from ascend_viewer.columns.frame import known
from ascend_viewer.model.schema import STEP_PARTS, Role
from ascend_viewer.reports.chrome_trace import write_chrome_trace
from ascend_viewer.reports.vendor import export_capture
from ascend_viewer.store.importing import Importer
from ascend_viewer.store.profiles import open_profiles, ranks_of
from tests.support.build import scope_of

SLACK_NS = 300
"""The vendor's exporters put the same task up to 250 ns apart."""


def format_of(source):
    if source.is_raw:
        return "raw"
    return source.kind if source.kind in ("trace", "database") else source.path.suffix[1:]


def views_in(*paths):
    """By device and format, a rank that has only the sources of that format."""
    views = defaultdict(dict)
    for path in paths:
        for profile in open_profiles([path]):
            for process in dict.fromkeys(rank.process for rank in profile.ranks):
                for name in {format_of(s) for s in process.sources if "operators" in s.provides}:
                    sources = tuple(s for s in process.sources if format_of(s) == name)
                    for rank in ranks_of(replace(process, sources=sources), Importer()):
                        if rank.operators:
                            views[rank.facts.device][name] = rank
    return views


def own_exports(rank, folder):
    """The rank as this program's exports of it give it."""
    write_chrome_trace([rank], folder / "trace" / "trace.json")
    paths = {"our trace": folder / "trace"}
    if rank.process.raw_source:
        export_capture([scope_of(rank)], folder / "csv")
        paths["our csv"] = folder / "csv"
    return {name: open_profiles([path])[0].ranks[0] for name, path in paths.items()}


def differences(one, other):
    """By aspect, what each side says. A column that one side lacks altogether is no difference."""
    found = {}
    mine, theirs = one.operators, other.operators
    for column in ("role", "group", "core", "type"):
        sides = [_tally(operators, column) for operators in (mine, theirs)]
        if column != "role":  # level 0, and traces, describe collectives but no kernels
            told = set.intersection(*({r for _name, r, value in side if value} for side in sides))
            sides = [Counter({k: n for k, n in side.items() if k[1] in told}) for side in sides]
        if column == "core":  # traces of 2024 do not tell the cube core from the vector core
            untold = {name for side in sides for name, _role, core in side if core is None}
            sides = [Counter({k: n for k, n in s.items() if k[0] not in untold}) for s in sides]
        if sides[0] != sides[1]:
            found[column] = [[*(a - b).items()][:3] for a, b in (sides, sides[::-1])]
    slack_ns = SLACK_NS * len(mine)
    for column in ("duration_ns", "wait_ns"):
        totals = [int(o[column][known(o[column])].sum()) for o in (mine, theirs)]
        if abs(totals[0] - totals[1]) > (slack_ns if column == "wait_ns" else len(mine)):
            found[column] = totals
    totals = [[p.total_ns for p in overlap_in(scope_of(r)).parts.values()] for r in (one, other)]
    if not _are_close(*totals, len(mine)):
        found["totals"] = totals
    steps = [step_times(scope_of(rank)).rows for rank in (one, other)]
    if steps[0]["step"].tolist() != steps[1]["step"].tolist():
        found["steps"] = [side["step"].tolist()[:12] for side in steps]
    elif not all(_are_close(steps[0][p], steps[1][p], len(mine)) for p in STEP_PARTS):
        found["steps"] = [side.row(0) for side in steps]
    return found


def _tally(operators, column):
    is_collective = operators["role"].isin(Role.COLLECTIVE)
    # The counters in a collective's name differ between the vendor's exporters.
    names = operators["name"].only(~is_collective).fill(operators["type"])
    return Counter(
        zip(*(c.tolist() for c in (names, operators["role"], operators[column])), strict=True)
    )


def _are_close(mine, theirs, count):
    return np.allclose(mine, theirs, rtol=1e-4, atol=SLACK_NS + 10 * count)
