"""The model's structure of a million operators, after the import."""

import time

from ascend_viewer.analysis.structure.inference import structure_of
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.profiles import open_profiles
from ascend_viewer.tables.catalog import find_table
from benchmarks.harness import demo_capture, empty_cache, report

OPERATORS = 1_000_000


def main() -> None:
    with empty_cache():
        (profile,) = open_profiles([demo_capture(OPERATORS)])
        rank = profile.ranks[0]
        rank.read_everything()
        started, started_cpu = time.perf_counter(), time.process_time()
        structure = structure_of(rank)
        elapsed_s, cpu_s = time.perf_counter() - started, time.process_time() - started_cpu
        assert len(rank.operators) == OPERATORS and structure.method == "landmarks"
        report("steps, phases, layers and blocks of 1 million operators", elapsed_s, "s", at_most=1)
        report("  processor time", cpu_s, "s")
        for name in ("phases", "blocks", "typical-layer", "layers", "model-facts"):
            started = time.perf_counter()
            assert find_table(name).build(Scope(profile, rank))
            report(f"  then the table {name}", time.perf_counter() - started, "s")


if __name__ == "__main__":
    main()
