"""Small runs to compare."""

from tests.support.build import rank_of, scope_of
from tests.support.commands import write_kernels

LAYER = [
    ("RmsNorm", 5), ("MatMul", 20), ("FlashAttentionScore", 30), ("MatMul", 10), ("Add", 3),
    ("RmsNorm", 5), ("MatMul", 40), ("SwiGlu", 6), ("MatMul", 25), ("Add", 3),
]  # fmt: skip
FUSED_LAYER = [
    ("AddRmsNorm", 6), ("MatMul", 20), ("FlashAttentionScore", 30), ("MatMul", 10),
    ("AddRmsNorm", 6), ("MatMul", 40), ("SwiGlu", 6), ("MatMul", 25),
]  # fmt: skip


def _rows(steps, gap_us):
    """A kernel is (type, µs), or (type, µs, µs by which it starts early)."""
    now = 1000
    for number, kernels in enumerate(steps, 1):
        for kind, duration, *early in kernels:
            now -= sum(early)
            yield number, f"{kind.lower()}_1", kind, "AI_CORE", round(now, 3), round(duration, 3)
            now += duration + gap_us


def run_of(steps, gap_us=1, marked=True, facts=None):
    lines = ["step " * marked + "name type core start_us duration_us input_shapes"]
    lines += [" ".join(map(str, [*row[not marked :], "4,4"])) for row in _rows(steps, gap_us)]
    return scope_of(rank_of(facts, operators="\n".join(lines)))


def write_run(folder, steps, gap_us=1, marked=True):
    lines = ["Step Id," * marked + "Name,Type,Accelerator Core,Start Time(us),Duration(us)"]
    lines += [",".join(map(str, row[not marked :])) for row in _rows(steps, gap_us)]
    write_kernels(folder, "\n".join([*lines, ""]))
    return folder
