"""What the kinds of slice hold that are not decoded."""

import re

from ascend_viewer.i18n import N_

CORE_SAMPLES = N_("AI Core counters sampled over time")

_CONTENTS = {
    "aicpu": N_("AI CPU timings, and the tasks of collectives expanded there"),
    r"DATA_PREPROCESS\..*": N_("AI CPU operator and data queue timings"),
    "llc": N_("last-level cache bandwidth and hit rate"),
    "l2_cache": N_("L2 cache counters of each task"),
    "socpmu": N_("SoC counters of each task"),
    "aiVectorCore": N_("vector core counters"),
    r"ts_track\.aiv_data": N_("the vector cores' task trace"),
    r"instr\..*": N_("instruction and bus interface (BIU) samples"),
    "stars_block": N_("start and end of each block of a kernel"),
    "nts_.*": N_("NTS tasks and counters"),
    "memcpy_info|memcpy_ext_info": N_("sizes and directions of memory copies"),
    "memset_info": N_("memory fills"),
    "memmng_info": N_("the runtime's memory management calls"),
    "stream_sq_info": N_("the hardware queue of each stream"),
    "logic_stream_info": N_("the logical streams of GE graphs"),
    "ccu.*": N_("tasks and channels of the collective communication unit (CCU)"),
    "dpu_track|dpu_hccl_info": N_("tasks on a DPU"),
    "ub": N_("UnifiedBus bandwidth"),
    "hccs": N_("HCCS link bandwidth"),
    "pcie": N_("PCIe bandwidth"),
    "nic|roce|netdev_stats": N_("the device's network traffic"),
    "dvpp": N_("media engine (DVPP) usage"),
    "ai_ctrl_cpu|tscpu": N_("counters of the device's CPUs"),
    r"host_(sys_)?cpu|SystemCpuUsage|\d+-CpuUsage": N_("CPU usage"),
    r"host_(sys_)?mem|(\d+-)?Memory": N_("system memory usage"),
    "host_disk": N_("the host's disk traffic"),
    "host_network": N_("the host's network traffic"),
    "host_syscall|host_pthreadcall": N_("the host's system and thread calls"),
    r"host_platform_uncore\.bin": N_("the host's uncore counters"),
    r"model_exeom|nano_stars_profile|.*\.dbg": N_("models and tasks of a Nano chip"),
    r"(AclModule|Framework|[rR]untime|HCCL)\..*": N_("host records of an early CANN release"),
}
"""What each kind holds, by a pattern for its name. Some chips lack `aicpu` or `llc` layouts."""


def contents_of(kind: str) -> str:
    """What this kind holds, in English that is translated when it is shown."""
    known = (contents for kinds, contents in _CONTENTS.items() if re.fullmatch(kinds, kind))
    return next(known, N_("an unknown kind of record"))
