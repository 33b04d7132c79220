"""The parts of the page's charts. A part that no row has is left out."""

import numpy as np

from ascend_viewer.columns.frame import Frame, known, where_known
from ascend_viewer.i18n import _
from ascend_viewer.ui.charts.stacks import Series


def time_parts(ranks: Frame) -> list[Series]:
    in_kernels_ns, computing_ns = ranks["waitInKernels"], ranks["computing"]
    computing = _("Computing without waits") if (in_kernels_ns > 0).any() else _("Computing")
    return _in_use(
        Series(
            computing,
            "computing",
            where_known(computing_ns - in_kernels_ns.clip(0), known(computing_ns)),
        ),
        Series(_("Wait in kernels (estimate)"), "overlapped", in_kernels_ns),
        Series(_("Exposed communication"), "communication", ranks["notOverlapped"]),
        Series(_("Idle"), "idle", ranks["free"]),
    )


def exposed_parts(rows: Frame) -> list[Series]:
    """The parts of the exposed communication of ranks or of groups."""
    rest_ns = np.where(known(rows["unexplained"]), rows["unexplained"], rows["notOverlapped"])
    return _in_use(
        Series(_("Transfer"), "communication", rows["transfer"]),
        Series(_("Late-Rank Wait"), "worse", rows["lateWait"]),
        Series(_("Pipeline Wait"), "overlapped", rows["pipelineWait"]),
        Series(_("Unexplained"), "idle", rest_ns),
    )


def delay_parts(ranks: Frame) -> list[Series]:
    return [Series(_("Delay Caused"), "worse", ranks["delayCaused"])]


def stage_parts(stages: Frame) -> list[Series]:
    bubble_ns, exposed_ns = (
        stages["pipelineWait"].clip(0) + stages["stageWait"].clip(0),
        stages["notOverlapped"],
    )
    rest_ns = where_known(exposed_ns - bubble_ns, known(exposed_ns))
    return _in_use(
        Series(_("Computing"), "computing", stages["computing"]),
        Series(_("Bubble"), "overlapped", bubble_ns),
        Series(_("Other exposed communication"), "communication", rest_ns),
        Series(_("Idle"), "idle", stages["free"]),
    )


def _in_use(*parts: Series) -> list[Series]:
    return [part for part in parts if (part.values_ns > 0).any()] or [*parts]
