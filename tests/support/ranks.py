"""Jobs of several ranks, in memory and as exported folders, and work for other processes."""

import json
import os
from pathlib import Path

from ascend_viewer.model.sources import Facts
from tests.support.build import rank_of

EPOCH_US = 1_760_000_000_000_000
_HEADER = "Step Id,Stream ID,Name,Type,Accelerator Core,Start Time(us),Duration(us)"


def training_rows(slow_us=0, idle_us=0, worst_us=0, steps=2, counter=0, group="111"):
    """(step, name, type, core, start, duration): 100 µs of MatMul, then a 10 µs allReduce.

    This rank computes `slow_us` and idles `idle_us` longer; the last rank is `worst_us` late.
    """
    rows = []
    for step in range(steps):
        start = step * (110 + worst_us)
        ready = start + 100 + slow_us + idle_us
        name = f"hcom_allReduce__{group}_{counter + step}_1"
        rows += [
            (step + 1, "mm", "MatMul", "AI_CORE", start, 100 + slow_us),
            (step + 1, name, "hcom_allReduce_", "HCCL", ready, start + 110 + worst_us - ready),
        ]
    return rows


def rank_with(rank_id, rows, clock_us=0, groups=None, **tables):
    lines = [
        f"{step} {name} {kind} {core} {start + clock_us} {duration} "
        + (name.split("_")[-3] if core == "HCCL" else "-")
        for step, name, kind, core, start, duration in rows
    ]
    text = "\n".join(["step name type core start_us duration_us group", *lines])
    return rank_of(Facts(rank=rank_id, device=rank_id, groups=groups), operators=text, **tables)


def write_rank(folder, rank_id, rows):
    """A torch_npu export; returns its kernel_details.csv."""
    home = Path(folder, f"host_{rank_id}_ascend_pt")
    (home / "ASCEND_PROFILER_OUTPUT").mkdir(parents=True)
    info = {"rank_id": rank_id, "config": {"common_config": {}}}
    (home / f"profiler_info_{rank_id}.json").write_text(json.dumps(info))
    lines = [
        f"{step},2,{name},{kind},{core},{EPOCH_US + start},{duration}"
        for step, name, kind, core, start, duration in rows
    ]
    file = home / "ASCEND_PROFILER_OUTPUT" / "kernel_details.csv"
    file.write_text("\n".join([_HEADER, *lines, ""]))
    return file


def write_job(folder, ranks, late):
    """Rank `late` computes 40 µs longer in each of two steps."""
    return [
        write_rank(folder, rank, training_rows(slow_us=40 * (rank == late), worst_us=40))
        for rank in range(ranks)
    ]


def square_or_die(item):
    """A number is squared. A path kills the worker the first time; None does every time."""
    if item is None or (isinstance(item, Path) and not item.exists()):
        if item:
            item.touch()
        os._exit(1)
    return "survived" if isinstance(item, Path) else item * item
