"""`export`: write a raw capture's CSVs as the vendor's exporter does, and a Chrome trace."""

import argparse
from collections import Counter
from dataclasses import replace
from pathlib import Path

from ascend_viewer.cli.options import (
    add_profile_options,
    print_notices,
    profiles_in,
    run_with_progress,
    say,
    scope_in,
)
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError, UsageError
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.profile import Profile
from ascend_viewer.model.scope import Scope
from ascend_viewer.reports.output_folder import exporting_to
from ascend_viewer.reports.vendor import export_capture
from ascend_viewer.store.choosing import choose_profile
from ascend_viewer.store.inputs import Inputs
from ascend_viewer.store.profiles import ensure_readable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("path", type=Path, metavar="PATH")
    add("-o", "--output", type=Path, required=True, metavar="DIR", help=_("the folder to write in"))
    add("--trace", action="store_true", help=_("add a Chrome trace; works for any profile"))
    add_profile_options(parser)


def run(options: argparse.Namespace) -> None:
    scopes = _chosen_scopes(options, profiles_in(options.path))
    captures = [devices for scope in scopes for devices in _captures_in(scope)]
    if not captures and not options.trace:
        message = _(
            "{path} holds no raw capture to export. Write its tables with the report command, "
            "or add --trace for a Chrome trace."
        )
        raise ProfileError(message.format(path=options.path))
    profiles = [scope.profile for scope in scopes]
    notices = [notice for profile in profiles for notice in profile.notices]
    with exporting_to(options.output, profiles, Inputs(profiles)) as output:
        output.files += _export_captures(captures, output.draft, notices)
        if options.trace:
            output.files += _write_traces(scopes, output.draft, notices)
    print_notices(notices, output.notices)
    if not output.files:
        raise ProfileError(_("{path} holds no rows to export.").format(path=options.path))
    print(*output.files, sep="\n")


def _chosen_scopes(options: argparse.Namespace, profiles: list[Profile]) -> list[Scope]:
    """Returns a scope for each run that has what was asked for. It fails only if none has."""
    scopes, errors = [], []
    for profile in profiles if options.run is None else [choose_profile(profiles, options.run)]:
        try:
            scopes.append(scope_in(options, profile))
        except ProfileError as error:
            errors.append(error)
    if not scopes:
        raise next((error for error in errors if isinstance(error, UsageError)), errors[0])
    return scopes


def _captures_in(scope: Scope) -> list[list[Scope]]:
    """For each raw capture, a scope for each of its chosen devices."""
    by_process: dict[int, list[Scope]] = {}
    for rank in scope.ranks:
        if rank.process.raw_source:
            by_process.setdefault(id(rank.process), []).append(replace(scope, rank=rank))
    return list(by_process.values())


def _export_captures(
    captures: list[list[Scope]], output: Path, notices: list[Notice]
) -> list[Path]:
    """Exports each capture. If one of several is unreadable, it says so and goes on."""
    files = []
    sources = (devices[0].rank.process.raw_source for devices in captures)
    names = _distinct([source.path.name for source in sources if source])
    for name, devices in zip(names, captures, strict=True):
        try:
            folder = output / name if len(captures) > 1 else output
            its_files, its_notices = export_capture(devices, folder, run_with_progress)
        except ProfileError as error:
            if len(captures) == 1 or isinstance(error.__cause__, OSError):
                raise
            say(str(error))
            continue
        files += its_files
        notices += its_notices
    return files


def _write_traces(scopes: list[Scope], output: Path, notices: list[Notice]) -> list[Path]:
    from ascend_viewer.reports.chrome_trace import write_chrome_trace

    files = []
    for number, scope in enumerate(scopes):
        ensure_readable(scope.profile)
        files.append(output / (f"trace_run_{number}.json" if len(scopes) > 1 else "trace.json"))
        write_chrome_trace(scope.ranks, files[-1])
        notices += [notice for rank in scope.ranks for notice in rank.notices]
    return files


def _distinct(names: list[str]) -> list[str]:
    """Adds an index to names that repeat, as those of captures from different folders may."""
    counts = Counter(names)
    return [f"{name}_{index}" if counts[name] > 1 else name for index, name in enumerate(names)]
