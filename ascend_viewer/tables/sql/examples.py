"""Worked queries, by the question that each answers."""

from typing import NamedTuple

from ascend_viewer.i18n import N_


class Example(NamedTuple):
    title: str
    """Marked with `N_`."""
    query: str
    all_ranks: bool = False


EXAMPLES = (
    Example(
        N_("Which operator types cost most, and how much do their durations vary?"),
        "SELECT coalesce(type, name) AS opType, count(*) AS runs, sum(duration) AS total_us,\n"
        "       median(duration) AS p50_us, quantile_cont(duration, 0.99) AS p99_us\n"
        "FROM operators\nGROUP BY ALL\nORDER BY total_us DESC",
    ),
    Example(
        N_("Which are the slowest kernels?"),
        "SELECT name, startTime, duration, inputShape\nFROM operators\n"
        "ORDER BY duration DESC\nLIMIT 20",
    ),
    Example(
        N_("How is the time split between the cores?"),
        "SELECT accCore, count(*) AS runs, sum(duration) AS total_us,\n"
        "       round(100 * total_us / sum(total_us) OVER (), 1) AS percent\n"
        "FROM operators\nGROUP BY accCore\nORDER BY total_us DESC",
    ),
    Example(
        N_("Which shapes do the matrix multiplications have?"),
        "SELECT opType, inputShape, count, totalTime, avgTime\nFROM operator_type_shapes\n"
        "WHERE opType ILIKE '%matmul%'\nORDER BY totalTime DESC",
    ),
    Example(
        N_("Which executions were slowest compared with others of the same shape?"),
        "SELECT name, startTime, duration,\n"
        "       median(duration) OVER (PARTITION BY name, inputShape) AS usual_us, inputShape\n"
        "FROM operators\nORDER BY duration - usual_us DESC\nLIMIT 20",
    ),
    Example(
        N_("Which kernels are shorter than 10 µs?"),
        "SELECT coalesce(type, name) AS opType, count(*) AS runs, sum(duration) AS total_us,\n"
        "       sum(waitTime) AS gaps_before_us\n"
        "FROM operators\nWHERE duration < 10\nGROUP BY ALL\nORDER BY runs DESC",
    ),
    Example(
        N_("Which types often follow each other?"),
        "SELECT first_type, second_type, count(*) AS pairs, sum(both_us) AS total_us\nFROM (\n"
        "    SELECT lag(type) OVER w AS first_type, type AS second_type,\n"
        "           lag(duration) OVER w + duration AS both_us\n"
        "    FROM operators\n    WINDOW w AS (PARTITION BY stream ORDER BY startTime)\n)\n"
        "WHERE first_type IS NOT NULL\nGROUP BY ALL\nORDER BY pairs DESC",
    ),
    Example(
        N_("How does each step differ from the median step?"),
        "SELECT step, startTime, total AS duration,\n"
        "       total - median(total) OVER () AS above_median_us, computing, notOverlapped, free\n"
        "FROM steps\nORDER BY step",
    ),
    Example(
        N_("What was the host doing while the device was idle?"),
        "SELECT cause, hostCall, count(*) AS gaps, sum(duration) AS idle_us\nFROM gaps\n"
        "GROUP BY ALL\nORDER BY idle_us DESC",
    ),
    Example(
        N_("How many kernels ran during each collective?"),
        "SELECT c.name, c.startTime, c.duration, count(k.name) AS kernels\n"
        "FROM communication c\nLEFT JOIN operators k\n"
        "    ON k.startTime >= c.startTime AND k.startTime < c.startTime + c.duration / 1000\n"
        "GROUP BY ALL\nORDER BY c.duration DESC",
    ),
    Example(
        N_("Which types differ most between the ranks?"),
        "SELECT opType, accCore, arg_max(rank, totalTime) AS slowest_rank,\n"
        "       min(totalTime) AS least_us, max(totalTime) AS most_us\n"
        "FROM operator_types\nGROUP BY ALL\nORDER BY most_us - least_us DESC",
        all_ranks=True,
    ),
    Example(
        N_("Which operators hold the most memory at the peak?"),
        "SELECT name, count(*) AS blocks, round(sum(size) / 2 ^ 20, 1) AS MiB\n"
        "FROM memory_at_peak\nGROUP BY name\nORDER BY MiB DESC",
    ),
)
