"""Small exported profiles, and shorthands for opening them."""

import json

from ascend_viewer.store.profiles import open_profiles

START_US = 1_764_246_877_073_569
KERNELS_HEADER = (
    "Step Id,Device_id,Model ID,Task ID,Stream ID,Name,Type,Accelerator Core,Start Time(us),"
    "Duration(us),Wait Time(us),Block Dim,Input Shapes,Input Data Types,aicore_time(us),"
    "aic_mac_ratio,aic_GM_to_L1_datas(KB)"
)


def kernels_csv(device=0, later_s=0):
    """Two kernels and a collective, as torch_npu writes them."""
    start = START_US + later_s * 10**6
    return (
        f"{KERNELS_HEADER}\n"
        f"3,{device},4294967295,7,2,矩阵乘法_MatMul,MatMul,AI_CORE,{start}.641\t,1892.920,0,20,"
        '"""4096,1024;1024,64""",DT_BF16;DT_BF16,1883.842,0.415,12.5\n'
        f"3,{device},4294967295,8,2,aclnnAdd_Add,Add,AI_VECTOR_CORE,{start + 2000}.003\t,4.5,"
        '106.442000,40,"""64;""",FLOAT;FLOAT,0.0,0.0,0\n'
        f"3,{device},4294967295,N/A,N/A,hcom_allReduce__612_0_1,hcom_allReduce_,HCCL,"
        f"{start + 3000}.999\t,250.001,996.496,0,N/A,N/A,N/A,N/A,N/A\n"
    )


def op_summary_csv(device=0, later_s=0):
    header, rows = kernels_csv(device, later_s).split("\n", 1)
    header = header.replace(",Name,Type,Accelerator Core,", ",Op Name,OP Type,Task Type,")
    return header.replace(",Start ", ",Task Start ").replace(",Dur", ",Task Dur") + "\n" + rows


def trace_json(later_s=0):
    start = START_US + later_s * 10**6
    return json.dumps(
        [
            {"ph": "M", "name": "process_name", "pid": 1, "args": {"name": "Ascend Hardware"}},
            {
                "ph": "X",
                "name": f"kernel_{later_s}",
                "pid": 1,
                "tid": 2,
                "ts": f"{start}.641",
                "dur": 5,
                "args": {"Task Type": "AI_CORE", "Task Id": 7},
            },
        ]
    )


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def write_rank(folder, rank=None, device=0, later_s=0):
    """An exported `*_ascend_pt` folder; without a rank it has no description."""
    write(folder / "ASCEND_PROFILER_OUTPUT/kernel_details.csv", kernels_csv(device, later_s))
    if rank is not None:
        options = {"_profiler_level": "Level2", "_aic_metrics": "ACL_AICORE_PIPE_UTILIZATION"}
        info = {"config": {"experimental_config": options}, "rank_id": str(rank)}
        write(folder / f"profiler_info_{rank}.json", json.dumps(info))
    return folder


def only_profile(*paths):
    (profile,) = open_profiles(paths)
    return profile


def only_rank(*paths):
    (rank,) = only_profile(*paths).ranks
    return rank


def rows_of(frame, *columns):
    """Whole rows as dictionaries or, with `columns`, those cells as tuples."""
    rows = [frame.row(index) for index in range(len(frame))]
    return [tuple(row[name] for name in columns) for row in rows] if columns else rows


def codes_of(holder):
    """The codes of a rank's or a profile's notices, each with its count."""
    assert all(notice.message for notice in holder.notices)
    return {notice.code: notice.count for notice in holder.notices}
