"""What the readers' rows come to mean, whichever format stated them."""

from pathlib import Path

import numpy as np
import pytest

from ascend_viewer.columns.text import Text
from ascend_viewer.model.schema import conform
from ascend_viewer.model.sources import Reading, Source
from ascend_viewer.readers.normalise import normalise
from tests.support.build import frame_of


def settled(table, rows, **columns):
    stated = frame_of(table, rows).assign(**columns)
    return normalise(Reading({table: stated}), Source("test", Path("test"), (), {}))


def rows_of(reading, table, *columns):
    frame = conform(table, reading.tables[table]).select(*columns)
    return [tuple(frame.row(index).values()) for index in range(len(frame))]


@pytest.mark.parametrize(
    ("name", "core", "stream", "expected"),
    [
        ("mm", "KERNEL_AICORE", 2, ("compute", "AI_CORE")),
        ("add", "ai_vector_core", 2, ("compute", "AI_VECTOR_CORE")),
        ("hcom_allReduce__503_0_1", "HCCL", "-", ("collective", "COMMUNICATION")),
        ("hcom_allReduce__503_0_1", "-", "-", ("collective", "COMMUNICATION")),
        ("allreduceAicpuKernel_503_0_1", "COMMUNICATION", "-", ("collective", "COMMUNICATION")),
        ("allgatherAicpuKernel", "AI_CPU", 2, ("communication kernel", "AI_CPU")),
        ("allgatherAicpuKernel", "-", 2, ("communication kernel", "AI_CPU")),
        ("hcomAicpuInit", "KERNEL_AICPU", 2, ("communication kernel", "AI_CPU")),
        ("AivKernel", "AI_VECTOR_CORE", 2, ("communication kernel", "COMMUNICATION")),
    ],
)
def test_roles_and_cores(name, core, stream, expected):
    rows = f"start_us duration_us name core stream\n0 5 {name} {core} {stream}"
    assert rows_of(settled("operators", rows), "operators", "role", "core") == [expected]


def test_control_tasks_and_repeats_go_and_the_wait_stays():
    reading = settled(
        "operators",
        """
        start_us duration_us name                    core
        0        10          mm                      AI_CORE
        11       2           flush                   WRITE_BACK
        14       6           AivKernel               COMMUNICATION
        14       6           hcom_allReduce__007_0_1 COMMUNICATION
        23       1           mm                      AI_CORE""",
    )
    assert rows_of(reading, "operators", "type", "group", "wait_ns") == [
        (None, None, 0),
        ("hcom_allReduce_", "007", 4000),
        (None, None, 3000),
    ]
    counts = {notice.code: notice.count for notice in reading.notices}
    assert counts == {"placeholders-dropped": 1, "collectives-repeated": 1}


def test_a_group_has_one_key_whether_a_file_gives_its_name_its_hash_or_neither():
    # "ab" is 97 * 29 + 98 in the high half and 97 * 131 + 98 in the low one.
    whole = str(2911 * 2**32 + 12805)
    reading = settled(
        "collective_times",
        f"""
        start_us name                            group
        0        AllReduce                       ab
        1        AllReduce                       {whole}
        2        hcom_allReduce__{whole[-3:]}_2_1 -""",
    )
    assert rows_of(reading, "collective_times", "group", "group_hash") == [
        (whole[-3:], whole),
        (whole[-3:], whole),
        (whole[-3:], None),
    ]


TASKS = """
    start_us duration_us name        collective              plane bytes link    transport
    0        1           RDMASend    hcom_allReduce__123_0_1 0     8000  ROCE    RDMA
    1        1           RDMASend    hcom_allReduce__123_0_1 0     4     ROCE    RDMA
    2        5           Notify_Wait hcom_allReduce__123_0_1 0     0     -       LOCAL
    7        0.5         RDMASend    hcom_allReduce__123_0_1 0     4     ROCE    RDMA
    7.5      0.5         Notify_Wait hcom_allReduce__123_0_1 0     0     -       LOCAL
    9        3           Memcpy      hcom_allReduce__123_0_1 0     600   HCCS_SW SDMA
"""


def test_an_rdma_payload_takes_the_same_time_from_its_handshake_as_from_its_bandwidth():
    kinds = ["RDMA_SEND_PAYLOAD", "RDMA_SEND_NOTIFY", None, "RDMA_SEND_NOTIFY", None, None]
    from_raw = settled("transfers", TASKS, rdma_type=Text.of(kinds))
    from_export = settled("transfers", TASKS, gb_per_s=np.array([1.0, 0, 0, 0, 0, 0.2]))
    for reading in (from_raw, from_export):
        rows = rows_of(reading, "transfers", "link", "transit_ns", "group")
        assert (rows[0], rows[5]) == (("RDMA", 8000, "123"), ("HCCS", 3000, "123"))


def test_only_a_numbered_profiler_step_is_a_step_mark():
    reading = settled(
        "framework_calls",
        """
        start_us duration_us level    name
        0        50          operator ProfilerStep#7
        5        10          operator ProfilerStepper""",
    )
    assert rows_of(reading, "framework_calls", "is_step") == [(True,), (False,)]
    assert rows_of(reading, "steps", "step", "duration_ns", "on_host") == [(7, 50_000, True)]
