"""`info`: what is there, and what is missing."""

import argparse
import json
from pathlib import Path
from typing import Any

from ascend_viewer.cli.options import add_profile_options, profiles_in
from ascend_viewer.i18n import _, ngettext
from ascend_viewer.model.errors import ProfileError, UsageError
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.profile import Profile
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.choosing import choose_profile, choose_ranks
from ascend_viewer.store.profiles import ensure_readable
from ascend_viewer.tables.definitions.sources import missing_tables, served_tables
from ascend_viewer.tables.definitions.summary import in_order_of_severity, rank_notices, summarise


class _Run:
    """A profile, read as far as `info` needs."""

    def __init__(self, index: int, profile: Profile, scopes: list[Scope]) -> None:
        self.index, self.profile, self.scopes = index, profile, scopes
        self.notices = list(profile.notices)
        for scope in scopes:
            scope.rank.read_everything()
            self.notices += rank_notices(scope.rank)
        self.graphs: list[tuple[str, int]] = []
        if profile.graph_files:
            from ascend_viewer.store.graphs import summarise_graphs

            self.graphs = summarise_graphs(profile.graph_files, self.notices)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", type=Path, metavar="PATH")
    parser.add_argument("--json", action="store_true", help=_("print JSON"))
    add_profile_options(parser)


def run(options: argparse.Namespace) -> None:
    runs = _chosen_runs(options)
    if options.json:
        print(json.dumps(_document(runs), indent=2))
        return
    for found in runs:
        _print_run(found, is_numbered=len(runs) > 1)


def _chosen_runs(options: argparse.Namespace) -> list[_Run]:
    """Every run that can be read and has the rank asked for; an error only if none is left."""
    profiles = profiles_in(options.path)
    chosen = profiles if options.run is None else [choose_profile(profiles, options.run)]
    runs, errors = [], []
    for profile in chosen:
        try:
            ranks = choose_ranks(profile, options.rank, options.device)
            scopes = [Scope(profile, rank, chip=options.chip) for rank in ranks]
            runs.append(_Run(profiles.index(profile), profile, scopes))
            ensure_readable(profile)
        except ProfileError as error:
            errors.append(error)
    if len(errors) == len(chosen):
        raise next((error for error in errors if isinstance(error, UsageError)), errors[0])
    return runs


def _document(runs: list[_Run]) -> dict[str, Any]:
    notices = in_order_of_severity([notice for found in runs for notice in found.notices])
    return {
        "runs": [{"name": found.profile.name, "path": str(found.profile.path)} for found in runs],
        "ranks": [_rank_entry(found.index, scope) for found in runs for scope in found.scopes],
        "graphs": [
            {"name": name, "operations": count} for found in runs for name, count in found.graphs
        ],
        "notices": [_notice_entry(notice) for notice in notices],
    }


def _rank_entry(run_index: int, scope: Scope) -> dict[str, Any]:
    summary = summarise(scope)
    keys = ("rank", "device", "chip", "level", "operators", "steps")
    return {
        "run": run_index,
        **{key: getattr(summary, key) for key in keys},
        "chipAssumed": summary.chip_assumed,
        "stepsInferred": summary.steps_inferred,
        "sources": {name: str(source.path) for name, source in served_tables(scope.rank).items()},
    }


def _notice_entry(notice: Notice) -> dict[str, Any]:
    return {key: getattr(notice, key) for key in ("code", "severity", "file", "count", "message")}


def _print_run(found: _Run, is_numbered: bool) -> None:
    profile = found.profile
    number = _("Run {index}: ").format(index=found.index) if is_numbered else ""
    print(f"{number}{profile.name} ({profile.path})")
    for scope in found.scopes:
        print(f"  {scope.rank.label}: {summarise(scope).line}")
        if source := scope.rank.source_of("operators"):
            print("    " + _("operators from {file}").format(file=source.path.name))
    for name, count in found.graphs:
        line = ngettext(
            "graph {name}: {count:,} operation", "graph {name}: {count:,} operations", count
        )
        print("  " + line.format(name=name, count=count))
    if found.scopes:
        for title, remedy in missing_tables(found.scopes[0].rank):
            print("  " + _("missing: {title}. {remedy}").format(title=title, remedy=remedy))
    for notice in in_order_of_severity(found.notices):
        print(f"  {notice.severity_name}: {notice.message}")
