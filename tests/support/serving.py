"""Small ranks with marked or annotated steps."""

from itertools import accumulate

from tests.support.build import rank_of
from tests.support.findings import lines

PREFILL = "execute_context_1(512)_generation_0(0)"
DECODE = "execute_context_0(0)_generation_4(4)"


def marked_steps(times_us, pause_us=0):
    """One kernel a step, from step 1."""
    starts = accumulate((time + pause_us for time in times_us), initial=0)
    rows = (f"k {i} {s} {t}" for i, (s, t) in enumerate(zip(starts, times_us, strict=False), 1))
    return rank_of(operators=lines("name step start_us duration_us", rows))


def annotated(batches, **tables):
    """For each annotation and time, a step of one kernel that starts 10 µs after the last."""
    starts = list(accumulate((time + 10 for _name, time in batches), initial=0))
    spans = [(name, start, time) for (name, time), start in zip(batches, starts, strict=False)]
    header = "name start_us duration_us"
    return rank_of(
        operators=lines(header, (f"k {start + 10} {time}" for _name, start, time in spans)),
        framework_calls=lines(header, (f"{name} {start} {time}" for name, start, time in spans)),
        **tables,
    )
