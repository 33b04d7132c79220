"""The ids that tie a task's records together."""

import numpy as np

NO_CONTEXT = -1


def task_key(stream: np.ndarray, task: np.ndarray, context: np.ndarray | None = None) -> np.ndarray:
    """One int64 for a task's ids. For 32-bit task ids, pass stream 0 and no context."""
    key = (stream.astype(np.int64) << 16) | task
    return key if context is None else key | ((context.astype(np.int64) - NO_CONTEXT) << 32)
