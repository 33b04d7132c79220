"""Where backward and the optimizer begin, outside the layers."""

from dataclasses import dataclass

import numpy as np

from ascend_viewer.analysis.host.launches import operator_launches
from ascend_viewer.analysis.operators.columns import end_ns
from ascend_viewer.analysis.structure.landmarks import Landmark
from ascend_viewer.analysis.structure.spine import Places, Spine
from ascend_viewer.columns.frame import UNKNOWN, Frame
from ascend_viewer.columns.intervals import Intervals
from ascend_viewer.model.profile import Rank

_SEED_TYPES = r"(?i)^(fill|oneslike)[sd]?$"
_MANY_ELEMENTS = r"[2-9]|\d\d"
_FLAT_BUFFER = r"^\d{7,}(;|$)"
_AUTOGRAD_CALL = "^autograd::engine::evaluate_function"
_OPTIMIZER_CALL = r"^Optimizer\.step#"


@dataclass(frozen=True, eq=False)
class TrainingSigns:
    """The places of the spine that show training.

    With host events, `gradients` and `optimizers` are what autograd and the optimizer launched.
    """

    gradients: Places
    optimizers: Places
    seeds: Places
    """Kernels that write a single 1, as the gradient of the loss."""
    flat_buffers: Places
    """Kernels on a flat tensor of a million values or more, such as all gradients joined."""
    has_host_events: bool

    def backward_starts(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Returns where backward starts in each span, or the span's end if it does not.

        That is at the last seed before the first gradient or, without one, at that gradient.
        """
        gradient = np.minimum(self.gradients.after(starts - 1), ends)
        seed = self.seeds.before(gradient)
        return gradient if self.has_host_events else np.where(seed >= starts, seed, gradient)

    def optimizer_starts(
        self, starts: np.ndarray, ends: np.ndarray, ends_backward: np.ndarray
    ) -> np.ndarray:
        """Returns where the optimizer starts in each span, or the span's end if it does not.

        `ends_backward` marks the spans that follow a step's last backward layer.
        """
        gradient = np.maximum(self.gradients.before(ends), starts - 1)
        optimizer = self.optimizers.after(gradient)
        if self.has_host_events:
            return np.where(
                optimizer < ends, np.where(ends_backward, gradient + 1, optimizer), ends
            )
        first = np.minimum(np.minimum(optimizer, self.flat_buffers.after(gradient)), ends)
        return np.where((optimizer < ends) | ends_backward, first, ends)


def training_signs(rank: Rank, spine: Spine) -> TrainingSigns:
    operators = rank.operators
    is_gradient, is_optimizer = spine.is_gradient, spine.are(Landmark.OPTIMIZER)
    by_host = _asked_by_host(rank, spine)
    if by_host is not None:
        is_gradient = by_host[0]
        is_optimizer = by_host[1] if by_host[1].any() else is_optimizer & ~is_gradient
    is_seed = spine.type.matches(_SEED_TYPES)
    is_seed &= ~operators["output_shapes"].matches(_MANY_ELEMENTS)[spine.rows]
    return TrainingSigns(
        Places(is_gradient),
        Places(is_optimizer),
        Places(is_seed),
        Places(operators["input_shapes"].matches(_FLAT_BUFFER)[spine.rows]),
        by_host is not None,
    )


def _asked_by_host(rank: Rank, spine: Spine) -> tuple[np.ndarray, np.ndarray] | None:
    """Returns masks of what autograd and the optimizer launched, or None without their calls."""
    calls = rank.table("framework_calls")
    autograd = calls.take(calls["name"].matches(_AUTOGRAD_CALL))
    if not autograd:
        return None
    origins = operator_launches(rank).select("origin_thread", "origin_ns").take(spine.rows)
    updates = calls.take(calls["name"].matches(_OPTIMIZER_CALL))
    main_threads = np.union1d(updates["thread"], calls["thread"][calls["is_step"]])
    # Autograd's own thread also runs the hooks that follow the last gradient.
    own_threads = np.setdiff1d(
        autograd["thread"], main_threads if len(main_threads) else calls["thread"]
    )
    is_backward = _asked_within(autograd, origins) | np.isin(origins["origin_thread"], own_threads)
    return (is_backward, _asked_within(updates, origins)) if is_backward.any() else None


def _asked_within(calls: Frame, origins: Frame) -> np.ndarray:
    found = np.zeros(len(origins), bool)
    for thread in np.unique(calls["thread"]):
        own = calls.take(calls["thread"] == thread)
        asked = (origins["origin_thread"] == thread) & (origins["origin_ns"] != UNKNOWN)
        time_ns = origins["origin_ns"][asked]
        ranges = Intervals.union_of(own["start_ns"], end_ns(own) + 1)
        found[asked] = ranges.covered_ns(time_ns, time_ns + 1) > 0
    return found
