"""SQL over 10 million operators."""

import statistics
import time

from ascend_viewer.model.scope import Scope
from ascend_viewer.store.profiles import open_profiles
from ascend_viewer.tables.sql.running import run_sql
from benchmarks.harness import demo_capture, report
from benchmarks.window import repeated

_FIGURES = "count(*), sum(duration), avg(duration), max(duration)"
QUERIES = {
    "group by type": f"SELECT type, {_FIGURES} FROM operators GROUP BY ALL",
    "group by name, shape and core": (
        f"SELECT name, inputShape, accCore, {_FIGURES} FROM operators GROUP BY ALL"
    ),
    "the 20 slowest": "SELECT name, duration FROM operators ORDER BY duration DESC LIMIT 20",
}


def seconds(scope: Scope, query: str) -> float:
    started = time.perf_counter()
    run_sql(scope, query)
    return time.perf_counter() - started


def main() -> None:
    profile = repeated(open_profiles([demo_capture(100_000)])[0].ranks[0], 100)
    scope = Scope(profile, profile.ranks[0])
    print(f"{len(scope.rank.operators):,} operators")
    first = seconds(scope, QUERIES["group by type"])
    report("the first query, which also works out the table's columns", first, "s")
    for title, query in QUERIES.items():
        median = statistics.median(seconds(scope, query) for _ in range(5))
        report(title, median, "s", at_most=1)


if __name__ == "__main__":
    main()
