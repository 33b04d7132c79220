"""Comparing two graph dumps of 10,000 nodes."""

import json
import random
from pathlib import Path

from benchmarks.graphs import write_pypto
from benchmarks.harness import made_once, report, run_cold

_NODES = 10_000


def main() -> None:
    folder = made_once("pass-pairs", write_dumps)
    for name, title in (
        ("edited", "a pass that edits 1 node in 20"),
        ("renumbered", "the same, with new ids and in another order"),
        ("retyped", "new ids, and every tensor changed"),
    ):
        usage = run_cold("graph", folder / "before.json", "--diff", folder / f"{name}.json")
        report(f"graph --diff on {_NODES:,} nodes: {title}", usage.wall_s, "s", at_most=2)
        report("  CPU time", usage.cpu_s, "s")


def write_dumps(folder: Path) -> None:
    write_pypto(folder / "before.json", _NODES)
    document = json.loads((folder / "before.json").read_text())
    function, draw = document["functions"][0], random.Random(1)
    operations = function["operations"]

    for operation in draw.sample(operations, _NODES // 20):
        edit = draw.randrange(3)
        if edit == 0:
            operation["op_attr"] = {"op_attr_scalar": 2}
        elif edit == 1:
            operation["opcode"], operation["opmagic"] = "SQRT", operation["opmagic"] + _NODES
        else:
            operation["ioperands"][0] = 0
    (folder / "edited.json").write_text(json.dumps(document))

    for operation, magic in zip(operations, draw.sample(range(_NODES), _NODES), strict=True):
        operation["opmagic"] = magic
    draw.shuffle(operations)
    (folder / "renumbered.json").write_text(json.dumps(document))

    for tensor in function["tensors"]:
        tensor["mem_type"] = {"asis": 0}
    (folder / "retyped.json").write_text(json.dumps(document))


if __name__ == "__main__":
    main()
