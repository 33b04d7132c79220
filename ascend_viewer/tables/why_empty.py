"""What would fill an empty table or page. The window needs these before it has loaded NumPy."""

from ascend_viewer.i18n import N_

NO_OPERATORS = N_(
    "This rank has no operator executions. They come from the device data of a raw capture, "
    "op_summary.csv, kernel_details.csv, a trace or a database."
)
NO_START_TIMES = N_(
    "No record of this rank has a start time. A timeline comes from a raw capture, "
    "op_summary.csv, kernel_details.csv, a trace or a database."
)
NO_HOST = N_(
    "This rank has neither host calls nor operators. They come from a raw capture, a trace, a "
    "database, api_statistic.csv or operator_details.csv."
)
NO_MEMORY = N_(
    "This rank has no memory records. Capture with profile_memory=True in torch_npu, or with "
    "msprof --task-memory=on; exports keep them in memory_record.csv and operator_memory.csv."
)
NO_MODULES = N_(
    "No module is recorded. Capture with with_modules=True or with_stack=True in torch_npu, and "
    "open the folder with its trace or database."
)
NO_RANK_TIMES = N_(
    "No rank has operators, step times or transfers. They come from a raw capture, "
    "kernel_details.csv, step_trace_time.csv, communication.json, a trace or a database."
)
NO_GRAPHS = N_(
    "No graph dump is open. Drop a PyPTO output folder (compile_debug_mode=1), a "
    "ge_proto or ge_onnx file (DUMP_GE_GRAPH=2), an .om model or its JSON."
)
NO_PYPTO_TASKS = N_(
    "This is not a PyPTO run. Run a PyPTO kernel with runtime_debug_mode=1, and open its output "
    "folder or its merged_swimlane.json."
)
