"""The columns of the frames that pass between this reader's modules.

A *launch* is the host's record of putting a task on a stream. An *execution* is one time that the
task ran on the device; a task in a graph has many. Each producer selects exactly these columns.
A column that holds a row of another frame is `NO_ROW` where there is none.
"""

CALLS = (
    *("level", "type", "thread"),
    *("begin", "end"),  # host ticks
    "item",  # the hash of a node's or a communication task's name, or a model's id
)

TRACKS = (  # the task_track records
    *("thread", "ticks", "device", "stream", "task", "type"),
    "flips",  # the flip count that the record stores
    "kernel",  # the hash of the kernel's name, or 0
    *("has_blocks", "blocks", "mix_ratio"),  # only long records state the last two
    "is_unknown_version",
    "static",  # read from an unaging file, as are the tasks of a graph that was loaded once
)

LAUNCHES = (
    *TRACKS,
    "batch",  # the number of times that its stream's task ids have restarted
)

ENCLOSING_CALLS = (  # a row for each launch of a window
    "model",
    *("node", "outer_node"),  # the innermost and outermost row of `CallTree.nodes` around it
    "communication",  # the row of `CallTree.communications` around it
    "parent_node",  # for a worker thread's launch, the node that its parent thread was in
)

DESCRIPTIONS = (  # a row for each launch of a window
    *("name", "op_type"),  # hashes
    *("core", "blocks", "mix_ratio", "hf32", "static_state"),  # numbers, or `NOT_STATED`
    "model",
    "tensor_list",  # a row of `Host.tensor_lists`
    "in_node",  # a kernel that was launched inside a node call
    "is_bare",  # a kernel that neither a node nor a captured graph describes
    "is_operator",
    "undescribed",  # a kernel whose node_basic_info record is lost, and so is no operator
    "is_on_core",  # a kernel on a cube or vector core
)

LAUNCH_FLAGS = (  # what the checks need to know of every launch, once its window is done
    *("in_node", "is_operator", "undescribed"),
    "in_communication",
    "has_type",  # its node's record states an operator type
)

TASK_LOG = (  # a row for each execution of a task or a context, in order of start
    *("stream", "task", "context", "batch"),
    "kind",  # the scheduler's word for it
    *("ticks", "end"),  # its start and end in device ticks
)

EXECUTIONS = (
    *TASK_LOG,
    *("start_ns", "duration_ns"),
    "exact_ns",  # the duration before rounding
    "launch",  # its row of `Host.launches`; inside a window, of `HostWindow.launches`
    "block_record",  # its row of the block counts that the device logged
    "is_captured",  # it ended after the capture began
    "is_shown",  # captured, and not the dropped first execution of a graph's task
    "is_task",  # shown, and not the wrapper of contexts
)
# A window adds `is_work`: a context that the host listed, or a whole task that has no contexts.

TIMES_AND_IDS = (  # what kernels and tasks take over from their executions
    *("start_ns", "duration_ns", "exact_ns"),
    *("stream", "task", "context", "batch", "launch"),
)

_KERNEL = (
    *("name", "type", "core", "model", "state", "blocks", "mix_blocks", "hf32"),  # as in the model
    "tensor_list",
    "execution",  # its row of the executions; negative for a collective
)

KERNELS = (
    *TIMES_AND_IDS,
    *_KERNEL,
    "is_listed",  # the vendor's op_summary has it
)

COMMUNICATION_TASKS = (
    *("start_ns", "duration_ns", "stream", "context", "launch", "execution", "is_captured"),
    *("name", "model"),
    *("node", "outer_node"),  # as `CallTree.node_ids` numbers them
    *("node_name", "node_type", "group"),  # hashes, or 0
    "info",  # its row of its window's hccl_info records
    "is_master",  # it decides the collective's start and end
    "recovered",  # a worker thread launched it, and Multi_Thread led to its node
)

COLLECTIVES = (
    *("start_ns", "duration_ns", "name", "type", "core", "model", "group"),  # as in the model
    *("launch", "outer_node"),  # those of its first task
)

EXPANDING_KERNELS = (  # a row for each execution of a kernel that queues a collective's tasks
    *("execution", "launch"),
    "occurrence",  # counts its launch's executions from 1
    "group",  # a hash, or 0
    "is_ordinary",  # it recorded a collective, which an MC2 kernel does not
)

EXPANDED_TASKS = (  # the executions that such kernels queued
    *("execution", "stream", "start_ns", "duration_ns", "end", "is_captured", "group"),
    "entry",  # its row of `AicpuRecords.tasks`
    "kernel",  # its row of the expanding kernels
    "is_main",  # it is on its collective's main stream
)

MEMORY_RECORDS = (
    *("time_ns", "device", "name", "address", "total_allocated", "total_reserved"),
    "bytes",  # negative for a release
    "unverified",  # from memory_application, whose layout no hardware capture confirms
)
