"""A small PyPTO run, written from the format's description. Its figures are worked out by hand.

Root 700 runs twice. Calls 10 and 11 share a leaf, and call 12 needs them both. Times are µs:

    task   call  core   start  end   needs               wait
    0-0-0  10    AIC_1  0      4                         0
    0-0-1  11    AIC_2  1      7                         1
    0-1-0  10    AIC_1  5      8                         1    (after 0-0-0 on its core)
    0-0-2  12    AIV_3  9      14    0-0-0, 0-0-1        2
    0-1-1  11    AIC_2  9      10                        2    (after 0-0-1 on its core)
    0-1-2  12    AIV_3  17     20    0-1-0, fake, 0-1-1  3    (after 0-0-2 on its core)
"""

import json

ROOT, MATMUL, ADD = "700", "18446744073709551615", "902"
SECOND = 1 << 20
TASKS = [  # id, call, leaf, label, core, start, end, successors
    (0, 10, MATMUL, "up", 1, 0, 4, [2]),
    (1, 11, MATMUL, "up", 2, 1, 7, [2]),
    (2, 12, ADD, "<b>act", 3, 9, 14, []),
    (SECOND, 10, MATMUL, "up", 1, 5, 8, [SECOND + 2]),
    (SECOND + 1, 11, MATMUL, "up", 2, 9, 10, [SECOND + 3]),
    (SECOND + 2, 12, ADD, "<b>act", 3, 17, 20, []),
    (SECOND + 3, 13, "0", "fake", 0, 16, 17, [SECOND + 2]),
]
CORES = ["Fake Core_0", "AIC_1", "AIC_2", "AIV_3", "AIV_4"]
SOURCE = "def kernel(x, w):\n    h = matmul(x, w)\n    a = add(h, h)\n    return exp(a)\n"
BOARD_US = 708_421_242_147.96


def swimlane(tasks=TASKS, zero_us=BOARD_US, lead_us=0.0001):
    """An id above 32 bits holds the sequence too."""
    events = [{"args": {"name": "Machine View"}, "name": "process_name", "ph": "M", "pid": 1}]
    for number, name in enumerate(CORES):
        events.append({"args": {"name": name}, "name": "thread_name", **_on(number, "M")})
    for key, call, leaf, label, core, start, end, _successors in tasks:
        sequence, task = divmod(key, 1 << 32)
        name = f"{sequence}-{task >> 20}-{task % SECOND}"
        arguments = {
            "event-hint": f"Task:[{name}], rootHash:{ROOT}, callOpMagic:{call}, leafHash:{leaf}",
            "ioperand-hint": "[{1: {'shape': [-1, 8], 'dtype': 6}}, {2: {'shape': [8, 4]}}]",
            "color": label,
            "taskId": task,
            "seqNo": sequence,
        }
        times = {"ts": zero_us + start, "dur": end - start}
        events.append(
            {"args": arguments, "name": f"{name}-2-0({label})", **_on(core, "X"), **times}
        )
    by_key = {task[0]: task for task in tasks}
    for source in tasks:
        for target in map(by_key.get, source[7]):
            arrow = {"id": len(events), "name": "machine-view-last-dep"}
            events.append({**arrow, **_on(source[4], "s"), "ts": zero_us + source[6] - lead_us})
            events.append({**arrow, **_on(target[4], "f"), "ts": zero_us + target[5]})
    for time, size in ((0, 2), (9, 1)):
        counter = {"name": "ReadyCount_AIC", "args": {"size": size}}
        events.append({**counter, **_on(0, "C"), "ts": zero_us + time})
    return json.dumps({"traceEvents": events}, indent=1)


def topology(tasks=TASKS, newer_columns=()):
    header = "seqNo,taskId,rootIndex,rootHash,opmagic,leafIndex,leafHash,coreType,psgId"
    rows = [[header, *newer_columns, "successors"]]
    for key, call, leaf, _label, _core, _start, _end, successors in tasks:
        rows.append(
            [0, key, 0, ROOT, call, 1, leaf, 1, 0, *[1] * len(newer_columns), "", *successors]
        )
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def ticks(per_us):
    return json.dumps(
        [
            {
                "blockIdx": number - 1,
                "coreType": CORES[number][:3],
                "tasks": [
                    {"execStart": t[5] * per_us, "execEnd": t[6] * per_us, "taskId": t[0]}
                    for t in TASKS
                    if t[4] == number
                ],
            }
            for number in range(1, len(CORES))
        ]
    )


def pipe_log():
    """The leaf's product takes 0.5 µs in one task and 1 µs in another."""
    products = [
        {"execStart": 0, "execEnd": end, "tileOp": f"21 A_MUL_B 1 TO 2, TASK[{task}] (a)"}
        for task, end in ((0, 900), (1, 1800))
    ]
    return json.dumps([{"blockIdx": 0, "coreType": "AIC", "pipeLogs": {"CUBE": products}}])


def program(root=ROOT):
    """The calls' subgraph numbers differ from their order, and the shared leaf keeps its first."""
    tile = [
        _operation(20, "COPY_IN", [1], [2], 1),
        _operation(21, "A_MUL_B", [2], [3], 1, line=2),
        _operation(22, "A_MUL_B", [1], [4], 0, line=2),
        _operation(23, "ADD", [3, 4], [5], 2, line=3),
        _operation(24, "EXP", [5], [6], 2, line=4),
    ]
    calls = [
        _operation(11, "CALL", [1], [4], 0, calleehash=MATMUL),
        _operation(10, "CALL", [1], [3], 1, calleehash=MATMUL),
        _operation(12, "CALL", [3, 4], [6], 2, calleehash=ADD),
    ]
    functions = [
        _function("kernel_root_5", root, 2, calls),
        _function("kernel_leaf0_6", MATMUL, 3, [*tile[:2], _operation(30, "SYNC_SRC", [], [], -1)]),
        _function("kernel_leaf2_7", ADD, 3, tile[3:]),
        _function("kernel_4", "600", 1, tile, root_func_magic=5),
    ]
    return json.dumps({"entryhash": "1", "functions": functions})


def tensor_graph():
    operations = [
        _operation(1, "A_MUL_B", [1], [3], -1, line=2),
        _operation(2, "ADD", [3], [5], -1, line=3),
        _operation(3, "ASSEMBLE", [5], [6], -1),
    ]
    return json.dumps(
        {"entryhash": "1", "functions": [_function("kernel_4", "600", 0, operations)]}
    )


def write_run(folder, simulated=False):
    times = folder / "CostModelSimulationOutput" if simulated else folder
    times.mkdir(parents=True, exist_ok=True)
    (times / "merged_swimlane.json").write_text(swimlane(zero_us=2 if simulated else BOARD_US))
    (folder / "dyn_topo.txt").write_text(topology())
    (folder / "program.json").write_text(program())
    (folder / "kernel.py").write_text(SOURCE)
    if simulated:
        (times / "_simulate.swim.json").write_text(ticks(1800))
        (times / "_simulate.pipe.swim.json").write_text(pipe_log())
        (times / "_simulate.pefetto.trace.json").write_text('[{"ph": "X", "ts": 1, "dur": 1}]')
    else:
        (times / "tilefwk_L1_prof_data.json").write_text(ticks(50))
    return folder


def _on(core, phase):
    return {"ph": phase, "pid": 1, "tid": 1000 + 2 * core}


def _operation(magic, opcode, inputs, outputs, subgraph, **more):
    file = {"file": "/project/kernel.py"} if "line" in more else {}
    operands = {"ioperands": inputs, "ooperands": outputs}
    return {"opmagic": magic, "opcode": opcode, **operands, "subgraphid": subgraph, **file, **more}


def _function(name, hash, level, operations, **more):
    return {
        "func_magicname": name,
        "funcmagic": int(name[-1]),
        "hash": hash,
        "graphtype": level,
        "operations": operations,
        "tensors": [{"magic": magic, "shape": [8, 4]} for magic in range(1, 7)],
        **more,
    }
