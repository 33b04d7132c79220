"""The critical path and what-if: their cost on a million operators, and their accuracy."""

import time

import numpy as np

from ascend_viewer.analysis.critical.choosing import speedup_of
from ascend_viewer.analysis.critical.what_if import saving_if_faster
from ascend_viewer.analysis.operators.columns import largest_types, types_or_names
from ascend_viewer.analysis.steps.boundaries import steps_of
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.profiles import open_profiles
from ascend_viewer.tables.definitions.critical import path_table, what_if_table
from benchmarks.harness import demo_capture, empty_cache, report
from tests.support.simulator import trials

OPERATORS = 1_000_000


def cost() -> None:
    with empty_cache():
        (profile,) = open_profiles([demo_capture(OPERATORS)])
        scope = Scope(profile, rank := profile.ranks[0])
        rank.read_everything()
        steps_of(rank)
        names = largest_types(rank, 10)
        masks = [types_or_names(rank).isin(name) for name in names]
        started = time.process_time()
        assert saving_if_faster(scope, host=2)
        report("1 million operators: the first sampled saving", time.process_time() - started, "s")
        started = time.process_time()
        assert all([saving_if_faster(scope, mask, 2) for mask in masks])  # noqa: C419, time them all
        report("  each further one", (time.process_time() - started) * 1000 / len(masks), "ms")
        started = time.process_time()
        assert path_table(scope, first_part=True)
        report("  the path of 100,000 of them", time.process_time() - started, "s")
        started = time.process_time()
        assert what_if_table(scope, speedup_of(scope, {names[0]: 2}), first_part=True)
        report("  then a prediction of their steps", time.process_time() - started, "s")
        started = time.process_time()
        assert path_table(scope)
        report("  the path of all", time.process_time() - started, "s")
        started = time.process_time()
        assert what_if_table(scope, speedup_of(scope, {names[0]: 2}))
        report("  a prediction of all", time.process_time() - started, "s")


def accuracy() -> None:
    for title, recorded in (
        ("host and device", {}),
        ("no synchronizing calls", {"calls": False}),
        ("device only", {"host": False}),
    ):
        found = trials(range(100, 200), **recorded)
        errors, held = [one.error for one in found], sum(one.is_held for one in found)
        print(
            f"{title}: the range holds {held} of {len(found)}, and is "
            f"{np.mean([one.width for one in found]):.1%} of the step wide on average; the "
            f"cautious end errs by {np.median(errors):.2%} (median) and {max(errors):.0%} (most)"
        )


if __name__ == "__main__":
    cost()
    accuracy()
