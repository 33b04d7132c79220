"""No command: open the window or, with no display, print what it would have shown first."""

import argparse
from pathlib import Path

from ascend_viewer.i18n import _
from ascend_viewer.ui.system import has_display, require_qt


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "paths",
        nargs="*",
        type=Path,
        metavar="PATH",
        help=_("a folder, file, archive or workspace"),
    )
    add("--demo", action="store_true", help=_("open the synthetic demo"))
    add("--cluster", metavar="ADDRESS", help=_("a Dask scheduler for work across ranks"))


def run(options: argparse.Namespace) -> int:
    if not has_display():
        from ascend_viewer.cli.headless import print_summary

        print_summary(options.paths, options.demo)
        return 0
    require_qt()
    from ascend_viewer.ui.launch import run_window

    return run_window(options.paths, options.demo, options.cluster)
