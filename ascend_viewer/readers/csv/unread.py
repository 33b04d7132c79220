"""The profiler's tables that no reader takes, so that a message can name them."""

import re
from pathlib import Path

from ascend_viewer.readers.reader import json_text

_HEADERS = {
    "l2_cache": "Hit Rate,Victim Rate",
    "soc_pmu": "TLB (Hit|Miss) Rate",
    "hbm": r"Metric,Read\(MB/s\),Write\(MB/s\)",
    "llc_read_write": r"Mode,Task,Hit Rate\(%\)",
    "msprof_tx": "event_type,payload_type",
    "dp": "Action,Source,Cached Buffer Size",
    "aicpu_mi": r"End Time\(us\),Queue Size",
    "static_op_mem": "Node Index Start,Node Index End",
    "ai_stack_time": "Infer ID,Module,API",
    "nic": "Rx Bandwidth efficiency",
    "os_runtime_statistic": r"Process ID,Thread ID,Name,Time\(%\)",
    "dvpp": "Dvpp Id,Engine Type",
}
"""A pattern for each table's header, which identifies it under any file name."""
_NAME = re.compile(
    rf"({'|'.join(_HEADERS)}|ddr|qos|llc_[a-z]+|data_preprocess|ccu_[a-z]+|ub"
    r"|hccs|pcie|roce|netdev_stats|host_[a-z]+_usage|(process_)?cpu_usage|(sys|process)_mem"
    r"|[a-z]+_cpu_(pmu_events|top_function)|ai_(vector_)?core_utilization)(_slice_\d+|_\d+)*\.csv"
)


def unread_table(file: Path, head: bytes) -> str | None:
    """The profiler's name for the table in `file`, if it is one of these."""
    header = json_text(head[:1024]).partition("\n")[0]
    if "," not in header or header.lstrip().startswith(("{", "[")):
        return None
    if name := _NAME.fullmatch(file.name):
        return name[1]
    return next((name for name, sign in _HEADERS.items() if re.search(sign, header)), None)
