"""Infer-shape order, drawing and reading of large graphs."""

import json
import os
import random
import statistics
import time
from collections.abc import Callable
from pathlib import Path

from ascend_viewer.analysis.graphs.order import infer_order
from ascend_viewer.readers.graphs import read_dump
from benchmarks.harness import made_once, report, run_cold

_FRAMES = 60


def main() -> None:
    measure_order()
    measure_reading()
    measure_window()


def measure_order() -> None:
    file = pypto_dump(100_000)
    graph = read_dump(file).main_graph
    started = time.perf_counter()
    assert len(infer_order(graph).visited) == 100_000
    report("order of 100,000 operations", time.perf_counter() - started, "s", at_most=1)
    report("  the whole graph command, with symbolic shapes", run_cold("graph", file).wall_s, "s")


def measure_reading() -> None:
    file = made_once("ge-100mb", lambda folder: write_ge(folder / "ge_proto.txt")) / "ge_proto.txt"
    usage = run_cold("graph", file)
    report(
        f"graph command on a GE dump of {file.stat().st_size / 1e6:.0f} MB", usage.wall_s, "s", 10
    )
    report("  CPU time", usage.cpu_s, "s")
    report("  peak memory", usage.peak_mb, "MB")


def measure_window() -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from PySide6.QtCore import QPointF

    from ascend_viewer.store.settings import Settings
    from ascend_viewer.ui.app import prepare_application
    from ascend_viewer.ui.launch import warm_up
    from ascend_viewer.ui.pages.graph.painting import CAPTION_ZOOM, TITLE_ZOOM
    from ascend_viewer.ui.screenshot import wait_until_quiet
    from ascend_viewer.ui.window import MainWindow

    def seconds_until(condition: Callable[[], object]) -> float:
        wait_until_quiet(lambda: bool(condition()), quiet_s=0)
        return time.perf_counter() - started

    file = pypto_dump(10_000)
    prepare_application("light")
    window = MainWindow(Settings(), remembers=False)
    window.show()
    warm_up(window)  # as at every launch, while the user looks for the file
    wait_until_quiet(lambda: window.is_idle, quiet_s=2)
    started = time.perf_counter()
    window.open_paths([file])
    seconds_until(lambda: "graph" in window.pages.pages)
    page = window.pages.pages["graph"]
    report("10,000 nodes, from the drop to the list", seconds_until(lambda: page.table.view), "s")
    drawn_s = seconds_until(lambda: page.drawing.scene)
    report("10,000 nodes, from the drop to the drawing", drawn_s, "s", at_most=2)
    wait_until_quiet(lambda: window.is_idle)
    canvas = page.drawing.canvas
    canvas.fit()
    for zoom in (canvas.zoom, 0.05, TITLE_ZOOM, CAPTION_ZOOM, 1.0):
        canvas.zoom = zoom
        frames_s, cpu_started = [], time.thread_time()
        for frame in range(_FRAMES):
            started = time.perf_counter()
            canvas.pan_by(QPointF(3, 3 if frame < _FRAMES / 2 else -3))
            canvas.repaint()
            frames_s.append(time.perf_counter() - started)
        report(f"  panning at zoom {zoom:.3f}", 1 / statistics.mean(frames_s), "fps", at_least=30)
        report("    by CPU time", _FRAMES / (time.thread_time() - cpu_started), "fps")
    canvas.fit()
    cpu_started = time.thread_time()
    for frame in range(_FRAMES):
        canvas.zoom_by(0.99 if frame % 2 else 1.01)
        canvas.repaint()
    report("  zooming all of it, by CPU time", _FRAMES / (time.thread_time() - cpu_started), "fps")
    window.close()


def pypto_dump(operations: int) -> Path:
    folder = made_once(f"pypto-{operations}", lambda to: write_pypto(to / "graph.json", operations))
    return folder / "graph.json"


def write_pypto(file: Path, count: int) -> None:
    """Each operation reads one or two of the 200 before it; one in fifty reaches anywhere."""
    draw = random.Random(0)
    operations = []
    for index in range(count):
        reach = index + 1 if draw.random() < 0.02 else min(index + 1, 200)
        inputs = [index - draw.randrange(reach) for _input in range(draw.choice((1, 1, 2)))]
        opcode = "ADD" if len(inputs) == 2 else draw.choice(("EXP", "ABS", "MULS", "CAST"))
        operations.append(
            {"opmagic": index, "opcode": opcode, "ioperands": inputs, "ooperands": [index + 1]}
        )
    tensors: list[dict] = [{"magic": magic, "shape": [16, 64]} for magic in range(count + 1)]
    tensors[0]["dynvalidshape"] = [[1, "rows"], [0, 64]]
    function = {"func_magicname": "large", "operations": operations, "tensors": tensors}
    file.write_text(json.dumps({"entryhash": "1", "functions": [function]}))


def write_ge(file: Path) -> None:
    """A chain of operations, one field to a line and as heavy with attributes as real ones."""

    def block(field: str, *lines: str) -> str:
        inner = "".join(f"  {line}\n" for part in lines for line in part.splitlines())
        return f"{field} {{\n{inner}}}"

    def attribute(key: str, value: str) -> str:
        return block("attr", f'key: "{key}"', block("value", value))

    def descriptor(side: str, channels: int) -> str:
        return block(
            f"{side}_desc",
            "dtype: DT_FLOAT16",
            block("shape", *(f"dim: {size}" for size in (1, channels // 16, 56, 56, 16))),
            'layout: "NC1HWC0"',
            attribute("origin_data_type", 's: "DT_FLOAT"'),
            attribute("origin_format", 's: "NCHW"'),
            attribute("origin_shape", block("list", *(f"i: {n}" for n in (1, channels, 56, 56)))),
            'device_type: "NPU"',
        )

    with file.open("w") as stream:
        stream.write('graph {\n  name: "large"\n')
        index = 0
        while stream.tell() < 100e6:
            channels = 16 * (1 + index % 500)
            operation = block(
                "  op",
                f'name: "block{index // 50}/op{index}"',
                'type: "Add"',
                *(f'input: "block{at // 50}/op{at}:0"' for at in (index - 1, index - 2) if at >= 0),
                *(attribute(f"_setting_{number}", f"i: {index * number}") for number in range(7)),
                *(descriptor(side, channels) for side in ("input", "input", "output")),
            )
            stream.write(operation.replace("\n", "\n  ") + "\n")
            index += 1
        stream.write("}\n")


if __name__ == "__main__":
    main()
