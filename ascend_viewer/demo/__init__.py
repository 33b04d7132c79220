"""A synthetic training run, written as raw 910B captures: the demo, and input for benchmarks.

`training` describes one step and `schedule` times it on every rank. `host` and `device` turn the
times into msprof's records, and `framework` into torch_npu's. The bytes are the same every time.

A second demo serves a model: `serving` describes its batches, and `serving_export` writes them.
A third tunes a kernel: see `kernel`.
"""

from pathlib import Path

from ascend_viewer.demo.capture import write_capture
from ascend_viewer.demo.framework import write_framework
from ascend_viewer.demo.graph import write_graph
from ascend_viewer.demo.machine import Worker
from ascend_viewer.demo.schedule import simulate
from ascend_viewer.demo.training import training_step

_STEPS = 5


def write_demo(folder: Path, operators: int | None = None) -> None:
    """Writes a four-rank PyTorch job and a graph, or one capture of that many `operators`."""
    step = training_step()
    if operators is not None:
        write_capture(folder, Worker(0), step, (ranks[0] for ranks in simulate(step, operators)))
        return
    (ranks,) = simulate(step, _STEPS * len(step))
    for rank, stretch in enumerate(ranks):
        worker = Worker(rank)
        write_capture(folder / worker.folder_name, worker, step, [stretch])
        write_framework(folder / worker.folder_name, worker, step, stretch)
    write_graph(folder / "graphs")
