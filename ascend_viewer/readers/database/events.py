"""What ran beside the cores: on the 950's collective communication unit (CCU), and on a DPU."""

from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.text import Text
from ascend_viewer.readers.database.connection import DEVICE, integer
from ascend_viewer.readers.database.spans import Spans

EVENT_TABLES = ("CCU", "DPU_TASK")


def events_in(spans: Spans) -> Frame:
    strings, arguments = spans.database.strings, integer("args")
    ccu = spans.read("CCU", device=DEVICE, name=integer("name"), arguments=arguments)
    ccu = ccu.assign(process=Text.repeat("CCU", len(ccu)), thread=strings(ccu["name"]))
    dpu = spans.read(
        "DPU_TASK",
        name=integer("opName"),
        arguments=arguments,
        unit=integer("dpuDeviceId"),
        stream=integer("streamId"),
    )
    dpu = dpu.assign(
        process=_numbered("DPU", dpu, "unit"), thread=_numbered("Stream", dpu, "stream")
    )
    events = Frame.concat([ccu, dpu.without("unit", "stream")])
    stated = strings(events["arguments"])
    return events.assign(
        name=strings(events["name"]), arguments=stated.only(stated.matches(r"(?s)^\{.*\}$"))
    )


def _numbered(word: str, rows: Frame, column: str) -> Text:
    groups = group_rows(rows[column])
    numbers = groups.first(rows[column])
    labels = [
        f"{word} {n}" if has else word for n, has in zip(numbers, known(numbers), strict=True)
    ]
    return Text.coded(groups.ids, labels)
