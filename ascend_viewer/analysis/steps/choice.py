"""Which steps a number, a span, a kind or "steady" stands for."""

import numpy as np

from ascend_viewer.analysis.steps.boundaries import step_numbers
from ascend_viewer.analysis.steps.kinds import kinds_of
from ascend_viewer.analysis.steps.steady import steady_of
from ascend_viewer.model.profile import Rank
from ascend_viewer.model.scope import STEADY, StepChoice


def chosen_steps(rank: Rank, choice: StepChoice | None) -> np.ndarray:
    """Returns the chosen steps' numbers in time order, which may have gaps. None chooses all."""
    numbers = step_numbers(rank)
    if choice is None:
        return numbers
    if choice == STEADY:
        return steady_of(rank).numbers
    if isinstance(choice, str):
        return numbers[kinds_of(rank)["kind"].isin(choice)]
    return numbers[are_chosen(rank, choice, numbers)]


def are_chosen(rank: Rank, choice: StepChoice, numbers: np.ndarray) -> np.ndarray:
    """A mask over step numbers, which may be those of another rank."""
    if isinstance(choice, str):
        return np.isin(numbers, chosen_steps(rank, choice))
    first, last = choice if isinstance(choice, tuple) else (choice, choice)
    return (numbers >= first) & (numbers <= last)
