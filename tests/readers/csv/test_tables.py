"""The exported tables other than the operator list."""

import json

from tests.support.exports import START_US, codes_of, only_profile, only_rank, rows_of, write

START_NS = START_US * 1000
GROUP_19 = "3985310405473756128"
"""What a real capture records for `group_name_19`."""


def test_statistics_of_kernels_and_collectives_make_one_table(tmp_path):
    figures = "Count,Total Time(us),Min Time(us),Avg Time(us),Max Time(us),Ratio(%)"
    write(tmp_path / "a.csv", f"OP Type,Core Type,{figures}\nSum,AI Core,2,5.5,2,2.75,3.5,100\n")
    write(tmp_path / "b.csv", f"OP Type,{figures}\nhcom_send_,1,9,9,9,9,100\n")
    reported = only_rank(tmp_path).table("reported_operators")
    assert rows_of(reported, "type", "core", "is_communication", "count", "total_ns", "max_ns") == [
        ("Sum", "AI_CORE", False, 2, 5500, 3500),
        ("hcom_send_", "COMMUNICATION", True, 1, 9000, 9000),
    ]


def test_calls_framework_operators_and_steps(tmp_path):
    write(
        tmp_path / "calls.csv",
        "Device_id,Level,API Name,Time(us),Count,Avg(us),Min(us),Max(us),Variance\n"
        "host,acl,aclnnAdd,32.13,4,8.032,5.19,9.7,3.039\n",
    )
    write(
        tmp_path / "framework.csv",
        "Name,Call Stack,Host Self Duration(us),Host Total Duration(us),Device Total Duration(us)\n"
        'aten::add,"a.py(1): f;\r\nb.py(2): g",1,7.25,3\n',
    )
    write(
        tmp_path / "steps.csv",
        "Device_id,Step,Computing,Communication(Not Overlapped),Overlapped,Communication,Free\n"
        "5,,231290.09999999995,4.25,1,5.25,8\n",
    )
    rank = only_rank(tmp_path)
    assert rank.device == 5
    assert rows_of(rank.table("reported_calls"), "level", "name", "total_ns", "min_ns") == [
        ("acl", "aclnnAdd", 32_130, 5190)
    ]
    columns = ("name", "host_ns", "self_host_ns", "device_ns")
    assert rows_of(rank.table("reported_framework"), *columns) == [("aten::add", 7250, 1000, 3000)]
    steps = rank.table("reported_steps")
    assert rows_of(steps, "step", "computing_ns", "communication_ns", "not_overlapped_ns") == [
        (None, 231_290_100, 5250, 4250)
    ]


def test_an_iteration_starts_its_time_before_its_end(tmp_path):
    text = f"Iteration ID,Iteration End(us),Iteration Time(us),Model ID\n2,{START_US}.075\t,1.5,7\n"
    steps = only_rank(write(tmp_path / "a.csv", text)).table("steps")
    assert rows_of(steps, "step", "model", "start_ns") == [(2, 7, START_NS + 75 - 1500)]


def test_the_tables_of_2021(tmp_path):
    write(
        tmp_path / "op_summary_3_1.csv",
        "Task ID,Stream ID,Op Name,OP Type,Task Start Time,Task Duration(us)\n"
        "2,281,a,Assign,4127122705680650,3.36\n",
    )
    write(
        tmp_path / "task_time_3_1.csv",
        "kernel_name,kernel_type,stream_id,task_id,task_time(us),task_start(ns)\n"
        ',event record task,9,2,"""0.01""","""1619056986117548000"""\n'
        'a,kernel AI core task,281,2,"""3.36""","""1619056986117548836"""\n',
    )
    write(
        tmp_path / "aicpu_3_1.csv",
        "Timestamp,Node,Compute_time(ms),Task_time(ms)\n4127122706307.72,Normal,0.266,0.34646\n",
    )
    write(
        tmp_path / "fusion_op_3_1.csv",
        'Model ID,Fusion Op,Original Ops,Memory Input(Bytes)\n6,ab,"a,b",64\n',
    )
    rank = only_rank(tmp_path)
    assert rank.device == 3
    assert rows_of(rank.table("tasks"), "name", "start_ns", "duration_ns") == [
        (None, 4127122705680650 - 836, 10),
        ("a", 4127122705680650, 3360),
    ]
    assert rows_of(rank.table("events"), "name", "start_ns", "duration_ns") == [
        ("Normal", 4127122706307720, 346_460)
    ]
    assert rows_of(rank.table("fusions"), "originals", "input_bytes") == [("a;b", 64)]


def test_memory_levels_of_allocators_and_modules(tmp_path):
    write(
        tmp_path / "memory_record.csv",
        "Component,Timestamp(us),Total Allocated(MB),Total Reserved(MB),Device Type\n"
        "PTA,9\t,1.5,2,NPU:0\nAPP,4\t,,3,NPU:0\nPTA,5\t,1,1,CPU\n",
    )
    write(
        tmp_path / "npu_module_mem.csv",
        "Component,Timestamp(us),Total Reserved(KB),Device\nSLOG,6,0,NPU:0\nAPP,6,4,NPU:0\n",
    )
    assert rows_of(only_rank(tmp_path).table("samples"), "time_ns", "series", "value") == [
        (4000, "APP reserved", 3 * 2**20),
        (6000, "APP module reserved", 4096),
        (9000, "PTA allocated", 1.5 * 2**20),
        (9000, "PTA reserved", 2 * 2**20),
    ]


def test_curves_of_another_day_do_not_displace_the_allocators(tmp_path):
    header = "Component,Timestamp(us),Total Allocated(MB),Total Reserved(MB),Device Type\n"
    write(tmp_path / "memory_record.csv", f"{header}APP,1695115378653323,,3,NPU:0\n")
    modules = "".join(f"HCCL,{1724670453385978 + n},4,NPU:0\n" for n in range(5))
    header = "Component,Timestamp(us),Total Reserved(KB),Device\n"
    write(tmp_path / "npu_module_mem.csv", header + modules)
    rank = only_rank(tmp_path)
    assert rows_of(rank.table("samples"), "series") == [("APP reserved",)]
    assert [(n.code, n.file) for n in rank.notices] == [
        ("curves-of-another-run", str(tmp_path / "npu_module_mem.csv"))
    ]


def test_msprof_blocks_are_repeated_for_each_device_and_may_outlive_the_capture(tmp_path):
    header = "Device_id,Name,Size(KB),Allocation Time(us),Duration(us),Release Total Allocated(KB)"
    blocks = ("freed,2,10,5,1,NPU:0", "kept,0.5,11,0,0,NPU:1")
    rows = "".join(f"{device},{block}\n" for device in (0, 1) for block in blocks)
    ranks = only_profile(write(tmp_path / "a.csv", f"{header},Device\n{rows}")).ranks
    columns = ("name", "bytes", "released_ns", "release_total_allocated")
    assert [rows_of(rank.table("allocations"), *columns) for rank in ranks] == [
        [("freed", 2048, 15_000, 1024)],
        [("kept", 512, None, None)],
    ]


def test_collective_times(tmp_path):
    entry = {
        "Communication Time Info": {
            "Start Timestamp(us)": START_US + 0.5,
            "Elapse Time(ms)": 0.80412,
            "Wait Time(ms)": 0.40446,
        },
        "Communication Bandwidth Info": {
            "HCCS": {"Transit Size(MB)": 8.388608},
            "SDMA": {"Transit Size(MB)": 8.388608, "Transit Time(ms)": 0.4},
        },
    }
    steps = {"step13": {"p2p": {f"hcom_send__128_4_1@{GROUP_19}": entry, "Total Op Info": entry}}}
    times = only_rank(write(tmp_path / "a.json", json.dumps(steps))).table("collective_times")
    assert rows_of(times, "name", "step", "start_ns", "wait_ns", "sdma_bytes", "rdma_bytes") == [
        ("hcom_send__128_4_1", 13, START_NS + 500, 404_460, 8_388_608, None)
    ]


def test_link_totals_are_between_the_ranks_of_the_job(tmp_path):
    link = {"1-0": {"Transport Type": "HCCS", "Transit Size(MB)": 2, "Transit Time(ms)": 0.1}}
    entries = {f"send-top1@{GROUP_19}": link, f"send-total@{GROUP_19}": link}
    write(tmp_path / "ASCEND_PROFILER_OUTPUT/m.json", json.dumps({"step1": {"p2p": entries}}))
    groups = {"group_name_19": {"group_name": "pp", "global_ranks": [4, 6]}}
    described = {"distributed_args": {"rank": 6, "world_size": 8}, "parallel_group_info": groups}
    write(tmp_path / "profiler_metadata.json", json.dumps(described))
    rank = only_rank(tmp_path)
    columns = ("source_rank", "target_rank", "link", "bytes", "transit_ns", "is_total")
    assert rows_of(rank.table("transfers"), *columns) == [(6, 4, "HCCS", 2 * 10**6, 10**5, True)]
    facts = rank.facts
    assert (facts.rank, facts.world_size) == (6, 8)
    assert (facts.groups["128"], facts.group_roles["128"]) == ([4, 6], "pp")


def test_a_cut_communication_file_is_a_notice(tmp_path):
    text = '{"step1": {"p2p": {"a@1": {"Communication Time Info": {'
    rank = only_rank(write(tmp_path / "a.json", text))
    assert len(rank.table("collective_times")) == 0
    assert codes_of(rank) == {"source-unreadable": None}


def test_older_mindspore(tmp_path):
    write(
        tmp_path / "aicore_intermediate_1_detail.csv",
        "full_op_name,execution_time\nDefault/Add-op1,0.002\nDefault/Cast-op2,0.5\n",
    )
    write(
        tmp_path / "framework_raw_1.csv",
        "stream_id,full_op_name,op_type,op_info\n"
        '5,Default/Add-op1,TensorAdd,"{""input_0"": {""shape"": ""2,3""}, '
        '""input_1"": {""shape"": ""1""}}"\n',
    )
    write(
        tmp_path / "output_timeline_data_1.txt",
        "op_name, stream_id, start_time(ms), duration(ms)\n"
        "Default/Add-op1,5,9,0.001\nDefault/Cast-op2,5,8,0.5\nDefault/Add-op1,5,7.00001,0.003\n",
    )
    rank = only_rank(tmp_path)
    assert rows_of(rank.operators, "type", "start_ns", "duration_ns", "input_shapes") == [
        ("TensorAdd", 7_000_010, 2000, "2,3;1"),
        ("Cast", 8_000_000, 500_000, None),
    ]
    assert len(rank.table("tasks")) == 3
    assert list(rank.operators["wait_ns"]) == [0, 996_990]  # after the first run, not the mean
    assert "operators-unlisted" not in codes_of(rank)
    write(
        tmp_path / "aicore_intermediate_1_detail.csv",
        "full_op_name,execution_time\nDefault/Cast-op2,0.5\n",
    )
    rank = only_rank(tmp_path)
    assert (len(rank.operators), codes_of(rank)["operators-unlisted"]) == (1, 1)
