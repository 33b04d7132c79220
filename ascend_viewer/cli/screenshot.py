"""`screenshot`: a picture of the real window, without a display."""

import argparse
import re
from pathlib import Path

from ascend_viewer.cli.options import (
    add_profile_options,
    chosen_profile,
    profiles_in,
    say_default_rank,
    scope_in,
)
from ascend_viewer.i18n import _
from ascend_viewer.store.inputs import Inputs
from ascend_viewer.ui.pages import PAGES, page_named
from ascend_viewer.ui.system import draw_offscreen, require_qt

_SIDE_PX = range(200, 8193)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("path", type=Path, metavar="PATH")
    pages = ", ".join(PAGES)
    add("others", type=Path, nargs="*", metavar="CANDIDATE", help=_("further profiles to open"))
    add("--page", type=page_named, choices=PAGES, default="overview", metavar="PAGE", help=pages)
    add("-o", "--output", type=Path, required=True, metavar="FILE.png")
    add("--size", type=_size, default=(1600, 900), metavar="WxH", help=_("by default 1600x900"))
    add("--dark", action="store_true", help=_("in the dark theme"))
    add_profile_options(parser)


def run(options: argparse.Namespace) -> None:
    profiles = profiles_in(options.path)
    profile = chosen_profile(options, profiles)
    # Only Compare shows the other runs of a folder.
    others = [one for one in profiles if one is not profile and options.page == "compare"]
    others += [one for path in options.others for one in profiles_in(path)]
    Inputs([profile, *others]).protect(options.output)
    scope = scope_in(options, profile) if profile.ranks else None
    if scope and options.page != "ranks":
        say_default_rank(scope)
    draw_offscreen()
    require_qt()
    from ascend_viewer.ui.screenshot import save_screenshot

    save_screenshot(
        profile, scope, options.page, options.size, options.dark, options.output, others
    )


def _size(text: str) -> tuple[int, int]:
    sides = re.fullmatch(r"(\d{1,5})[xX×](\d{1,5})", text)
    if not sides or any(int(side) not in _SIDE_PX for side in sides.groups()):
        raise argparse.ArgumentTypeError(_("give WxH, each from 200 to 8192, such as 1366x768"))
    return int(sides[1]), int(sides[2])
