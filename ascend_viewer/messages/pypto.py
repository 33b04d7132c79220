"""Notices about PyPTO runs."""

from ascend_viewer.i18n import N_
from ascend_viewer.messages import Wording, plural

_ADD_TOPOLOGY = N_("Open the whole output folder, with its dyn_topo.txt.")

WORDINGS = {
    "pypto-simulated": Wording(
        "info", N_("These times are simulated: a cost model estimated them, and no chip ran.")
    ),
    "pypto-no-swimlane": Wording(
        "info",
        N_("There is no usable swimlane, so the tasks come from {file}, which has no labels."),
    ),
    "pypto-ticks-assumed": Wording(
        "warning",
        N_(
            "{file} does not state its clock, so the 910B's 50 ticks per µs are assumed. On a 950 "
            "the true times are a twentieth of those shown."
        ),
        N_("Add merged_swimlane.json, which has the times in µs."),
    ),
    "pypto-tasks-skipped": Wording(
        "warning",
        plural(
            "{count:,} task in {file} is listed twice or has no usable id or time, and was "
            "left out.",
            "{count:,} tasks in {file} are listed twice or have no usable id or time, and were "
            "left out.",
        ),
    ),
    "pypto-rows-skipped": Wording(
        "warning",
        plural(
            "{count:,} row of {file} is damaged, so its task's successors are missing.",
            "{count:,} rows of {file} are damaged, so their tasks' successors are missing.",
        ),
    ),
    "pypto-no-dependencies": Wording(
        "warning",
        N_("{file} holds no dependencies, so waits and the critical path are unknown."),
        _ADD_TOPOLOGY,
    ),
    "pypto-edges-doubtful": Wording(
        "warning",
        plural(
            "{count:,} dependency in {file} does not join exactly two tasks, so waits and the "
            "critical path may be wrong.",
            "{count:,} dependencies in {file} do not join exactly two tasks, so waits and the "
            "critical path may be wrong.",
        ),
        _ADD_TOPOLOGY,
    ),
    "pypto-edges-incomplete": Wording(
        "warning",
        N_("{file} may have lost dependencies, so waits and the critical path may be wrong."),
        _ADD_TOPOLOGY,
    ),
    "pypto-cycle": Wording(
        "warning",
        plural(
            "The dependencies form a cycle, so the wait of {count:,} task and the critical path "
            "are unknown.",
            "The dependencies form a cycle, so the waits of {count:,} tasks and the critical path "
            "are unknown.",
        ),
    ),
    "pypto-no-program": Wording(
        "info",
        N_("The run's graphs are not open, so its tasks have no subgraphs or source lines."),
        N_("Open the whole output folder, with its program.json."),
    ),
    "pypto-other-build": Wording(
        "warning",
        plural(
            "{count:,} task calls a function that the open graphs do not have. The run and the "
            "graphs are from different builds, or some graphs are missing.",
            "{count:,} tasks call functions that the open graphs do not have. The run and the "
            "graphs are from different builds, or some graphs are missing.",
        ),
        N_("Open the program.json that was written with this run."),
    ),
}
