"""The tables of a PyPTO run.

A task is one call of a root function in one loop iteration, on one core. The tables meet by its
`key`, which packs the run's `seqNo` and `taskId`.
"""

from typing import Any

import numpy as np

from ascend_viewer.columns.text import Text

CUBE_CORE, VECTOR_CORE = "AIC", "AIV"
SEQUENCE_SHIFT = 32

PYPTO_SCHEMAS: dict[str, dict[str, Any]] = {
    # Only the tasks that ran on a core, in order of start.
    "pypto_tasks": {
        "start_ns": np.int64,
        "duration_ns": np.int64,
        # Before rounding, since the simulator's tick is no whole number of ns.
        "exact_start_ns": np.float64,  # after the first task's
        "exact_ns": np.float64,
        "key": np.int64,
        "name": Text,  # sequence, instance of the root and index, as in 0-3-2
        "label": Text,
        "core": Text,
        "root": Text,  # a function's hash, like `leaf`
        "call": np.int64,  # the id of an operation of the root
        "leaf": Text,
        "inputs": Text,  # shapes, as in `operators`
        "outputs": Text,
    },
    # The target cannot start before the source ends. A key that is no task's only passes that on.
    "pypto_edges": {"source": np.int64, "target": np.int64},
    # Every core that the run lists, in its order. Kinds: AIC, AIV, or another that it names.
    "pypto_cores": {"core": Text, "kind": Text},
    # One row. Fake tasks are among the dependencies, but ran on no core.
    "pypto_run": {"is_simulated": bool, "has_edges": bool, "fake_tasks": np.int64},
    # An operation of a task's leaf function. Only the simulator times these.
    "pypto_operations": {
        "key": np.int64,
        "id": np.int64,
        "type": Text,
        "pipe": Text,
        "exact_ns": np.float64,
    },
}
