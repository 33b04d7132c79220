"""Which pages a profile can fill, and which suits it best. These read tables, so use a thread."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

from ascend_viewer.ui.pages import PAGES, Input

if TYPE_CHECKING:
    from ascend_viewer.model.profile import Profile, Rank

_KERNEL_CAPTURE_PAGES = ("kernels", "operators", "findings", "compare")
_MOST_CHECKED_BYTES = 16 * 2**20


def suited_page(profile: Profile) -> str:
    """The page to open a profile on."""
    from ascend_viewer.analysis.kernels.authorship import measures_one_kernel

    rank = next(iter(profile.ranks), None)
    if rank and rank.table("pypto_tasks"):
        return "timeline"
    if rank is None or (profile.graph_files and not rank.operators):
        return "graph"
    if rank.provides("kernel_launches"):
        return "kernels"
    if not rank.operators:
        order = (
            "operators",
            "memory",
            "ranks" if len(profile.ranks) > 1 else "",
            "timeline",
            "host",
        )
        return next((page for page in order if page and _has_rows(rank, page)), "capture")
    if not measures_one_kernel(rank) or rank.operators["is_communication"].any():
        return "overview"
    return "kernels" if (rank.operators["duration_ns"] > 0).any() else "operators"


def empty_pages(profile: Profile, rank: Rank) -> set[str]:
    """The pages for which the rank's files turn out to hold nothing."""
    of_one_rank = (name for name, entry in PAGES.items() if entry.input is Input.RANK)
    empty = {name for name in of_one_rank if PAGES[name].tables and not _has_rows(rank, name)}
    empty |= {"overview"} if rank.provides("pypto_tasks") else set()
    return empty | {"ranks"} if len(profile.ranks) == 1 and not _has_links(rank) else empty


def _has_links(rank: Rank) -> bool:
    if rank.operators and not rank.operators["is_communication"].any():
        return False
    return _size_bytes(rank, "transfers") > _MOST_CHECKED_BYTES or bool(rank.table("transfers"))


def _has_rows(rank: Rank, page: str) -> bool:
    """Whether the rank has rows for a page. A large file is assumed to, and is not read."""
    if rank.provides("kernel_launches"):
        return (
            rank.provides("instruction_runs")
            if page == "timeline"
            else page in _KERNEL_CAPTURE_PAGES
        )
    if page == "model":
        return _has_structure(rank)
    for table in filter(rank.provides, PAGES[page].tables):
        if table != "operators" and _size_bytes(rank, table) > _MOST_CHECKED_BYTES:
            return True
        rows = rank.table(table)
        if rows["kind"].isin("memory").any() if (page, table) == ("memory", "samples") else rows:
            return True
    return False


def _has_structure(rank: Rank) -> bool:
    from ascend_viewer.analysis.structure.inference import structure_of
    from ascend_viewer.analysis.structure.modules import operator_modules

    if not rank.operators:
        return False
    is_large = _size_bytes(rank, "framework_calls") > _MOST_CHECKED_BYTES
    return is_large or structure_of(rank).has_phases or operator_modules(rank) is not None


def _size_bytes(rank: Rank, table: str) -> int:
    total = 0
    for file in (f for source in rank.sources if table in source.provides for f in source.files):
        with suppress(OSError):
            total += file.stat().st_size
    return total
