"""Small raw captures, written record by record.

Both clocks tick in nanoseconds from the start of the capture, so a tick is a time.
"""

import csv
import json
from collections import defaultdict

import numpy as np

from ascend_viewer.cli import main
from ascend_viewer.readers.raw.format import layouts
from ascend_viewer.readers.raw.format.enums import RUNTIME_TASK_TYPES, Level
from ascend_viewer.store.profiles import open_profiles

START_NS = 1_700_000_000_000_000_000
TASK_TYPES = {name: number for number, name in RUNTIME_TASK_TYPES.items()}
PIPE_EVENTS = "0x8,0xa,0x9,0xb,0xc,0xd,0x54,0x55"
MASTER, SLAVE = 0x10001, 0x10002
_FAMILIES = {40: "api_event", 64: "compact", 256: "additional", 66: "additional"}


def record(layout, **fields):
    one = np.zeros(1, layout)
    if "magic" in layout.names:
        one["magic"] = layouts.HOST_MAGIC if "thread" in layout.names else layouts.DEVICE_MAGIC
    for name, value in fields.items():
        if isinstance(value, list):
            one[name][0, : len(value)] = np.array(value, one[name].dtype)
        else:
            one[name] = value
    return one.tobytes()


def tensor(shape, is_output=False, data_type=1, format=2):
    return is_output, format, data_type, [*shape, *[0] * (8 - len(shape))]


class RawCapture:
    def __init__(self, chip=5, level=1, **settings):
        self.files = defaultdict(bytes)
        self.names = {}
        self.info = {
            "platform_version": str(chip),
            "drvVersion": 467473,
            "CPU": [{"Frequency": ""}],
            "DeviceInfo": [
                {"hwts_frequency": "1000", "aic_frequency": "1000", "ai_core_num": 2, "aiv_num": 4}
            ],
        }
        self.settings = {
            "prof_level": f"level{level}",
            "ai_core_profiling_events": PIPE_EVENTS,
            "aiv_profiling_events": PIPE_EVENTS,
            **settings,
        }

    def hash(self, name):
        return self.names.setdefault(name, 2**63 + len(self.names))

    def host(self, kind, layout, thread=1, aging="aging", **fields):
        prefix = f"{aging}.{_FAMILIES[layout.itemsize]}.{kind}"
        self.files[f"host/data/{prefix}.slice_0"] += record(layout, thread=thread, **fields)

    def device(self, kind, layout, **fields):
        self.files[f"device_0/data/{kind}.data.0.slice_0"] += record(layout, **fields)

    def call(self, level, kind, begin, end, item, **where):
        fields = {"level": level, "type": kind, "begin": begin, "end": end, "item": item}
        self.host("data", layouts.API_EVENT, **fields, **where)

    def launch(self, ticks, task, kind="KERNEL_AIVEC", stream=2, length=24, **fields):
        ids = {"stream": stream, "task": task, "task_type": TASK_TYPES[kind]}
        self.host("task_track", layouts.TASK_TRACK, ticks=ticks, length=length, **ids, **fields)

    def node(self, ticks, name, core=2, blocks=4, mix_ratio=0, **where):
        """A launch call of 9 ns and its description; the type is the name up to a `_`."""
        self.call(Level.NODE, 5, ticks, ticks + 9, self.hash(name), **where)
        said = {"name": self.hash(name), "op_type": self.hash(name.split("_")[0])}
        said |= {"task_type": core, "blocks": blocks, "mix_ratio": mix_ratio}
        self.host("node_basic_info", layouts.NODE_BASIC_INFO, ticks=ticks + 1, **said, **where)

    def run(self, start, end, task, stream=2, context=None, kind=0):
        function = (0 if context is None else 34) | kind << 10
        for is_end, ticks in enumerate((start, end)):
            ids = {"word_s": stream, "word_t": task, "context": context or 0}
            self.device(
                "stars_soc", layouts.STARS_LOG, header=function + is_end, ticks=ticks, **ids
            )

    def operator(self, ticks, name, task, duration=100, **described):
        """Launched at `ticks`, and run 50 ns later."""
        self.node(ticks, name, **described)
        self.launch(ticks + 2, task)
        self.run(ticks + 50, ticks + 50 + duration, task)

    def write(self, folder):
        start = {"collectionTimeBegin": str(START_NS // 1000), "clockMonotonicRaw": "0"}
        texts = {
            "info.json": json.dumps(self.info),
            "start_info": json.dumps(start),
            "host_start.log": "[Host]\nclock_monotonic_raw: 0\ncntvct: 0\ncntvct_diff: 0\n",
        }
        texts = {f"host/{name}": text for name, text in texts.items()} | {
            **{f"device_0/{name}.0": text for name, text in texts.items()},
            "device_0/dev_start.log.0": "cntvct: 0\n",
            "device_0/sample.json": json.dumps(self.settings),
            "host/data/unaging.additional.type_info_dic.slice_0": "10000_5:launch\n",
            "host/data/unaging.additional.hash_dic.slice_0": "".join(
                f"{key}:{name}\n" for name, key in self.names.items()
            ),
        }
        for name, content in ({name: t.encode() for name, t in texts.items()} | self.files).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        return folder

    def open(self, folder):
        return rank_in(self.write(folder))


def rank_in(folder):
    return open_profiles([folder])[0].ranks[0]


def rows(frame, *names):
    """Tuples of these columns, with wall times counted from the start of the capture."""

    def shown(value):
        return value - START_NS if isinstance(value, int) and value >= START_NS else value

    return [tuple(shown(frame.row(row)[name]) for name in names) for row in range(len(frame))]


def notices_of(rank):
    rank.read_everything()
    return {notice.code: notice for notice in rank.notices}


def add_task(capture, ticks, name, run, role=MASTER, thread=1, **info):
    """`run` is (start, end, task, stream)."""
    capture.call(Level.COMMUNICATION, role, ticks, ticks + 1, capture.hash(name), thread=thread)
    said = {
        "name": capture.hash(name),
        "group": 5862276093215481612,
        "context": layouts.ALL_ONES_32,
    }
    capture.host("hccl_info", layouts.HCCL_INFO, thread, ticks=ticks + 1, **said, **info)
    capture.launch(ticks + 1, run[2], "MEMCPY_ASYNC", stream=run[3], thread=thread)
    capture.run(*run)


def export(path, output, *options):
    return main(["export", str(path), "-o", str(output), *options])


def rows_in(folder, table):
    (file,) = folder.glob(f"{table}_*.csv")
    return list(csv.DictReader(file.read_text("utf-8").splitlines()))


def cut_into_slices(folder, records_each):
    """Splits each series of records. A device's slices end inside records, as real ones may."""
    for file in [*folder.glob("host/data/aging.*"), *folder.glob("device_0/data/*")]:
        content = file.read_bytes()
        sizes = (size for size, family in _FAMILIES.items() if f".{family}." in file.name)
        size = records_each * next(sizes) if "aging" in file.name else records_each * 128 + 24
        for number, first in enumerate(range(0, len(content), size)):
            file.with_suffix(f".slice_{number}").write_bytes(content[first : first + size])
    return folder
