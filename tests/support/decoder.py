"""A tiny serving run: two eager kernels prepare each step, and a graph runs the layers."""

from tests.support.build import rank_of

LAYER = (
    ("RmsNorm", 5),
    ("MatMul", 10),
    ("FusedInferAttentionScore", 25),
    ("MatMul", 10),
    ("Add", 5),
    ("RmsNorm", 5),
    ("MatMul", 15),
    ("SwiGlu", 5),
    ("MatMul", 15),
    ("Add", 5),
)
"""Types, and their durations in µs."""


def decoder(steps, layers, slow=None):
    """The device waits 200 µs before each eager kernel. In the step and layer `slow`, SwiGlu takes
    500 µs longer.
    """
    lines, now_us = ["name type core stream model step start_us duration_us"], 1000
    for step in range(1, steps + 1):
        kernels = [("Cast", 10, "1 -"), ("GatherV2", 10, "1 -")]
        for layer in range(layers):
            late = {"SwiGlu": 500 * (slow == (step, layer))}
            kernels += [(name, time + late.get(name, 0), "2 7") for name, time in LAYER]
        kernels += [("RmsNorm", 5, "2 7"), ("MatMul", 40, "2 7"), ("ArgMaxV2", 5, "2 7")]
        for name, time_us, place in kernels:
            now_us += 200 * place.endswith("-")
            lines.append(f"{name} {name} AI_CORE {place} {step} {now_us} {time_us}")
            now_us += time_us
    return rank_of(operators="\n".join(lines))
