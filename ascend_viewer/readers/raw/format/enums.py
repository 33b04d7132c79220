"""What the numbers in records stand for. A number that is not listed is shown as itself."""

from enum import IntEnum

from ascend_viewer.readers.raw.format.layouts import ALL_ONES_32

Names = dict[int, str]


def _numbered(names: str, first: int = 0) -> Names:
    """Consecutive numbers for the words of `names`; a `-` skips one."""
    return {number: name for number, name in enumerate(names.split(), first) if name != "-"}


class Level(IntEnum):
    """The software layer that wrote a host record."""

    PYTORCH = 30000
    PTA = 25000
    MSPROFTX = 20500
    ACL = 20000
    MODEL = 15000
    NODE = 10000
    AICPU = 6000
    COMMUNICATION = 5500
    RUNTIME = 5000


LEVELS: Names = {level.value: level.name.lower() for level in Level}


class Function(IntEnum):
    """The low six bits of a STARS record's header."""

    TASK_START = 0
    TASK_END = 1
    SIO_SAMPLE = 25
    ACCELERATOR_SAMPLE = 26
    SOC_LEVELS = 28
    CONTEXT_START = 34
    CONTEXT_END = 35
    TASK_COUNTERS = 40
    BLOCK_COUNTERS = 41
    TASK_COUNTERS_950 = 42


class AicpuRecord(IntEnum):
    """The types of record in `aicpu.data` that are decoded."""

    COMMUNICATION_TURN = 4
    COMPUTE_TURN = 5
    COLLECTIVE = 10
    FLIP = 11
    MARK = 12
    TASKS = 13


class Tag(IntEnum):
    """The kind of a ts_track record."""

    STEP_POINT = 10
    MEMORY_COPY = 11
    TASK_STATE = 12
    FLIP = 14
    BLOCK_COUNT = 15


class Point(IntEnum):
    """What a step point marks."""

    MODEL_START = 0
    MODEL_END = 1
    FORWARD_START = 2
    BACKWARD_END = 3
    ITERATION_END = 4
    USER_MARK = 11
    USER_RANGE = 12
    STEP_START = 60000
    STEP_END = 60001


RUNTIME_TASK_TYPES: Names = {
    **_numbered("KERNEL_AICORE KERNEL_AICPU EVENT_RECORD EVENT_WAIT - MEMCPY_ASYNC MAINTENANCE"),
    **_numbered("MODEL_EXECUTE NOTIFY_WAIT NOTIFY_RECORD RDMA_SEND", 13),
    26: "PROFILER_TRACE_EX",
    **_numbered("STARS_COMMON - FFTS_PLUS", 50),
    **_numbered("PROFILING_ENABLE PROFILING_DISABLE KERNEL_AIVEC", 64),
    98: "FLIP_TASK",
    **_numbered("KERNEL_MIX_AIC KERNEL_MIX_AIV", 108),
}
"""The numbers in the releases seen so far. A capture's own dictionary overrides them."""

TASK_TYPES = _numbered(
    "AI_CORE AI_CPU AI_VECTOR_CORE WRITE_BACK MIX_AIC MIX_AIV FFTS_PLUS DSA_SQE DVPP "
    "COMMUNICATION FUSION INVALID"
)

DATA_TYPES: Names = {
    **_numbered(
        "FLOAT FLOAT16 INT8 INT32 UINT8 - INT16 UINT16 UINT32 INT64 UINT64 DOUBLE BOOL STRING "
        "DUAL_SUB_INT8 DUAL_SUB_UINT8 COMPLEX64 COMPLEX128 QINT8 QINT16 QINT32 QUINT8 QUINT16 "
        "RESOURCE STRING_REF DUAL DT_VARIANT DT_BF16 DT_UNDEFINED DT_INT4 DT_UINT1 DT_INT2 "
        "DT_UINT2 DT_COMPLEX32 DT_HIFLOAT8 DT_FLOAT8_E5M2 DT_FLOAT8_E4M3FN DT_FLOAT8_E8M0 "
        "DT_FLOAT6_E3M2 DT_FLOAT6_E2M3 DT_FLOAT4_E2M1 DT_FLOAT4_E1M2 "
        "DT_HIFLOAT4 DT_HIFLOAT4_SCALE"
    ),
    **_numbered(
        "NUMBER_TYPE_BEGIN_ BOOL_ INT_ INT8_ INT16_ INT32_ INT64_ UINT_ UINT8_ UINT16_ UINT32_ "
        "UINT64_ FLOAT_ FLOAT16_ FLOAT32_ FLOAT64_ COMPLEX_ NUMBER_TYPE_END_",
        229,
    ),
    ALL_ONES_32: "UNDEFINED",
}

FORMATS: Names = {
    **_numbered(
        "NCHW NHWC ND NC1HWC0 FRACTAL_Z NC1C0HWPAD NHWC1C0 FSR_NCHW FRACTAL_DECONV C1HWNC0 "
        "FRACTAL_DECONV_TRANSPOSE FRACTAL_DECONV_SP_STRIDE_TRANS NC1HWC0_C04 FRACTAL_Z_C04 CHWN "
        "FRACTAL_DECONV_SP_STRIDE8_TRANS HWCN NC1KHKWHWC0 BN_WEIGHT FILTER_HWCK "
        "HASHTABLE_LOOKUP_LOOKUPS HASHTABLE_LOOKUP_KEYS HASHTABLE_LOOKUP_VALUE "
        "HASHTABLE_LOOKUP_OUTPUT HASHTABLE_LOOKUP_HITS C1HWNCoC0 MD NDHWC FRACTAL_ZZ FRACTAL_NZ "
        "NCDHW DHWCN NDC1HWC0 FRACTAL_Z_3D CN NC DHWNC FRACTAL_Z_3D_TRANSPOSE FRACTAL_ZN_LSTM "
        "FRACTAL_Z_G RESERVED ALL NULL ND_RNN_BIAS FRACTAL_ZN_RNN NYUV NYUV_A NCL FRACTAL_Z_WINO "
        "C1HWC0 FRACTAL_NZ_C0_16 FRACTAL_NZ_C0_32 FRACTAL_NZ_C0_2 FRACTAL_NZ_C0_4 "
        "FRACTAL_NZ_C0_8 END"
    ),
    **_numbered(
        "UNKNOWN_ DEFAULT_ NC1KHKWHWC0_ ND_ NCHW_ NHWC_ HWCN_ NC1HWC0_ FRAC_Z_ C1HWNCOC0_ "
        "FRAC_NZ_ NC1HWC0_C04_ FRACTAL_Z_C04_ NDHWC_ FRACTAL_ZN_LSTM_ FRACTAL_ZN_RNN_ "
        "ND_RNN_BIAS_ NDC1HWC0_ NCDHW_ FRACTAL_Z_3D_ DHWNC_ DHWCN_",
        200,
    ),
    255: "MAX",
}


def format_name(value: int) -> str:
    """Names a tensor format. The low byte is the format, and the next two are a sub-format."""
    if value == ALL_ONES_32:
        return "UNDEFINED"
    name, sub_format = FORMATS.get(value & 0xFF, str(value & 0xFF)), (value >> 8) & 0xFFFF
    return f"{name}:{sub_format}" if sub_format else name


def _hccl(names: str) -> Names:
    return {**_numbered(names), 255: "RESERVED", ALL_ONES_32: "INVALID_TYPE"}


HCCL_DATA_TYPES = _hccl(
    "INT8 INT16 INT32 FP16 FP32 INT64 UINT64 UINT8 UINT16 UINT32 FP64 BFP16 INT128 - HIF8 "
    "FP8E4M3 FP8E5M2 FP8E8M0"
)
LINKS = _hccl("ON_CHIP HCCS PCIE ROCE SIO HCCS_SW STANDARD_ROCE UB UBoE")
TRANSPORTS = _hccl("SDMA RDMA LOCAL UB ROCE")
RDMA_TYPES = _hccl("RDMA_SEND_NOTIFY RDMA_SEND_PAYLOAD")
ROLES = _hccl("DST SRC")
REDUCTIONS = _hccl("SUM MUL MAX MIN")
HCCL_FIELDS = {
    "role": ROLES,
    "reduce": REDUCTIONS,
    "data_type": HCCL_DATA_TYPES,
    "link": LINKS,
    "transport": TRANSPORTS,
    "rdma": RDMA_TYPES,
}
"""The enumerations in the communication library's records, by field."""

_FIRST_SQE_TYPES = (
    "AI_CORE AI_CPU AIV_SQE PLACE_HOLDER_SQE EVENT_RECORD_SQE EVENT_WAIT_SQE NOTIFY_RECORD_SQE "
    "NOTIFY_WAIT_SQE WRITE_VALUE_SQE"
)
SQE_TYPES = _numbered(
    f"{_FIRST_SQE_TYPES} VQ6_SQE TOF_SQE SDMA_SQE VPC_SQE JPEGE_SQE JPEGD_SQE DSA_SQE ROCCE_SQE "
    "PCIE_DMA_SQE HOST_CPU_SQE CDQM_SQE C_CORE_SQE"
)
HWTS_TYPES = _numbered(f"{_FIRST_SQE_TYPES} SDMA_SQE")
SQE_TYPES_950 = _numbered(
    "AI_CORE AIV_SQE FUSION PLACE_HOLDER_SQE AICPU_H AICPU_D NOTIFY_RECORD_SQE NOTIFY_WAIT_SQE "
    "WRITE_VALUE_SQE UBDMA ASYNCDMA SDMA_SQE VPC_SQE JPEGE_SQE JPEGD_SQE CMO_SQE CCU_SQE - - - "
    "CONDITION_SQE END_SQE"
)
SUB_TASK_TYPES: Names = {
    0: "AIC",
    1: "AIV",
    3: "Notify Wait",
    4: "Notify Record",
    5: "Write Value",
    6: "MIX_AIC",
    7: "MIX_AIV",
    8: "SDMA",
    9: "Data Context",
    10: "Invalidate Data Context",
    11: "Writeback Data Context",
    12: "AI_CPU",
    13: "Load Context",
    15: "DSA",
}

MEMORY_EVENTS = _numbered("APP Device")
MEMORY_MODULES: Names = {
    **_numbered("SLOG IDEDD SCC HCCL FMK CCU DVPP RUNTIME CCE HDC DRV NET"),
    **_numbered(
        "DEVMM KERNEL LIBMEDIA CCECPU - ROS HCCP ROCE TEFUSION PROFILING DP APP TS TSDUMP AICPU LP "
        "TDT FE MD MB ME IMU IMP GE - CAMERA ASCENDCL TEEOS ISP SIS HSM DSS PROCMGR BBOX AIVECTOR "
        "TBE FV - TUNE HSS FFTS OP UDF HICAID TSYNC AUDIO TPRT ASCENDCKERNEL ASYS ATRACE RTC "
        "SYSMONITOR AML ADETECT MBUFF CUSTOM",
        22,
    ),
}
