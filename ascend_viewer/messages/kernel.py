"""Notices about captures of `msprof op` and its simulator."""

from ascend_viewer.i18n import N_
from ascend_viewer.messages import Wording, plural

WORDINGS = {
    "kernel-capture-failed": Wording(
        "error",
        N_("The capture in {file} failed: it holds no kernel name, duration or counters."),
        N_(
            "Check that the program runs without the profiler and that --kernel-name matches a "
            "kernel, then capture again."
        ),
    ),
    "kernel-first-launch": Wording(
        "info", N_("Showing launch 0 of {count:,}; choose another with --launch.")
    ),
    "kernel-counters-missing": Wording(
        "info",
        N_("{file} has the kernel's duration, but no counters of its cores."),
        N_("Open the whole folder, with PipeUtilization.csv or visualize_data.bin."),
    ),
    "kernel-basics-missing": Wording(
        "warning",
        N_("{file} has counters, but not the kernel's duration."),
        N_("Open them together with OpBasicInfo.csv or visualize_data.bin."),
    ),
    "kernel-blocks-damaged": Wording(
        "warning",
        plural(
            "{file} is damaged or cut short at byte {offset:,}. Only its whole blocks are read.",
            "{file} is damaged in {count:,} places, first at byte {offset:,}. Only its whole "
            "blocks are read.",
        ),
        N_("Copy it again."),
    ),
    "kernel-file-of-another-launch": Wording(
        "warning",
        N_("{file} was left out: its core times differ from those of the files beside it."),
        N_("Keep each capture in a folder of its own."),
    ),
    "kernel-rows-skipped": Wording(
        "warning",
        plural(
            "{file} describes one launch, so {count:,} further row was left out.",
            "{file} describes one launch, so {count:,} further rows were left out.",
        ),
    ),
    "kernel-instructions-untimed": Wording(
        "warning",
        plural(
            "{count:,} instruction in {file} has no usable start or end, and was left out.",
            "{count:,} instructions in {file} have no usable start or end, and were left out.",
        ),
    ),
    "kernel-values-absurd": Wording(
        "warning",
        plural(
            "{count:,} figure in {file} is negative or impossibly large, and is shown as unknown.",
            "{count:,} figures in {file} are negative or impossibly large, and are shown as "
            "unknown.",
        ),
    ),
}
