"""Finding steps in a sequence of operators that has no marks."""

import numpy as np


def find_repeats(codes: np.ndarray, start_ns: np.ndarray) -> np.ndarray:
    """The first row of each step."""
    return np.zeros(1, np.int64)
