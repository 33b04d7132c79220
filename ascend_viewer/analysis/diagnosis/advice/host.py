"""What to change about idle time, for the kind of work and the way its kernels are launched."""

import re

from ascend_viewer.analysis.diagnosis.evidence import Sentence
from ascend_viewer.analysis.diagnosis.workload import (
    Workload,
    costly_options,
    is_benchmark,
    is_mindspore,
    workload_of,
)
from ascend_viewer.i18n import N_
from ascend_viewer.model.profile import Rank

PREBUILT_KERNELS = N_(
    "Use prebuilt kernels: torch_npu.npu.set_compile_mode(jit_compile=False) and "
    "torch_npu.npu.config.allow_internal_format = False."
)
FASTER_LOADER = N_(
    "Raise the data loader's num_workers, set pin_memory=True, and keep the data uncompressed "
    "on a local disk."
)
_ASYNC_SCHEDULING = N_("In vLLM, --async-scheduling prepares the next step during this one.")
_BY_CALL = {
    "Synchroniz|_local_scalar|::item|::nonzero": N_(
        "Take what makes the host wait in {call} out of the loop: .item(), printing tensors, and "
        "indexing by a mask."
    ),
    "(?i)dataloader": FASTER_LOADER,
    "Compile": PREBUILT_KERNELS,
    "Malloc|Free|empty_cache": N_(
        "Avoid the calls of {call}: set PYTORCH_NPU_ALLOC_CONF=expandable_segments:True, and drop "
        "empty_cache()."
    ),
    "Memcpy|::copy_|::to$|_to_copy": N_(
        "Shorten the copies in {call}: keep tensors on the device, or copy from pinned memory with "
        "non_blocking=True."
    ),
}


def for_launches(rank: Rank, phase: str | None) -> Sentence:
    """Advice for many short gaps between eager kernels, most of which lie in `phase`."""
    if is_mindspore(rank):
        return Sentence(N_("Launch fewer kernels from Python: compile the network as a graph."))
    if phase == "decode":
        advice = Sentence(
            N_(
                "Run the decode steps as a graph: in vLLM, drop --enforce-eager and set "
                "cudagraph_mode to FULL_DECODE_ONLY."
            )
        )
        otherwise = N_("If they must stay eager, try TASK_QUEUE_ENABLE=2 and CPU_AFFINITY_CONF=1.")
        return _with_options(rank, advice.then(Sentence(otherwise)))
    advice = Sentence(
        N_("Speed up torch_npu's launches with TASK_QUEUE_ENABLE=2 and CPU_AFFINITY_CONF=1.")
    )
    more = N_("Then give each kernel more work, with a larger batch or fused operators.")
    if workload_of(rank) is Workload.MEGATRON:
        more = N_("Then give each kernel more work, with a larger --micro-batch-size.")
    return _with_options(rank, advice.then(Sentence(more)))


def _with_options(rank: Rank, advice: Sentence) -> Sentence:
    """Adds a warning about the profiler's options that slowed the host, if any were on."""
    if not (options := costly_options(rank)):
        return advice
    template = N_("Measure the gain without {options}, which this capture had on.")
    return advice.then(Sentence(template, options=", ".join(options)))


def for_eager_part(rank: Rank) -> Sentence:
    advice = Sentence(
        N_(
            "Shorten the eager part: build constant tensors once, replace loops over requests by "
            "operations on the whole batch, or move that work into the graph."
        )
    )
    return _with_options(
        rank, advice.then(Sentence(N_("CPU_AFFINITY_CONF=1 may also help the host.")))
    )


def for_graph(rank: Rank) -> Sentence:
    advice = Sentence(
        N_(
            "These kernels already run in a graph, so look on the timeline for what holds them up: "
            "waits between streams, or the host between its parts."
        )
    )
    return (
        advice.then(Sentence(_ASYNC_SCHEDULING))
        if workload_of(rank) is Workload.SERVING
        else advice
    )


def for_step_gaps(rank: Rank) -> Sentence:
    if workload_of(rank) is Workload.SERVING:
        advice = N_("Shorten the host's work between steps: scheduling, and preparing the inputs.")
        return Sentence(advice).then(Sentence(_ASYNC_SCHEDULING))
    return Sentence(
        N_(
            "Overlap the host's work between steps with the device: load the next batch ahead, and "
            "log, evaluate and read the loss less often."
        )
    )


def for_pauses(has_calls: bool) -> Sentence:
    if has_calls:
        return Sentence(N_("Look up the host's calls in the longest gaps, on the Host page."))
    return Sentence(
        N_(
            "Capture the host's calls too, with ProfilerActivity.CPU or msprof --runtime-api=on, "
            "to see what it did in the long gaps."
        )
    )


def for_set_up() -> Sentence:
    return Sentence(N_("This is paid only once, so start the capture after the first steps."))


def for_totals() -> Sentence:
    return Sentence(
        N_("Open this rank's kernel_details.csv or trace to see where the idle time lies.")
    )


def for_benchmark() -> Sentence:
    return Sentence(
        N_(
            "With so few kinds of kernel this looks like a benchmark, whose pauses do not slow its "
            "kernels: judge those by their own durations, on the Kernels page."
        )
    )


def for_benchmark_host() -> Sentence:
    return Sentence(
        N_("Time the kernels with the profiler, since a clock on the host counts these gaps too.")
    )


def for_call(call: str | None) -> Sentence:
    """Advice for the host call that fills much of the gaps. None means that no call does."""
    if call is None:
        return Sentence(
            N_(
                "No one call explains the gaps, so launch fewer operators and run less Python "
                "between them."
            )
        )
    other = N_("Shorten {call}, or move it off the thread that launches kernels.")
    advice = (words for pattern, words in _BY_CALL.items() if re.search(pattern, call))
    return Sentence(next(advice, other), call=call)


def for_tiny_kernels(rank: Rank, phase: str | None) -> Sentence:
    if is_benchmark(rank):
        return Sentence(
            N_("Use larger inputs if you want to measure the kernel and not the rate of launches.")
        )
    if phase == "optimizer":
        return Sentence(
            N_(
                "In the optimizer's step, handle all parameters at once, with fused or foreach "
                "operators."
            )
        )
    return Sentence(
        N_(
            "Launch fewer of them: compute constants once, work on whole tensors instead of in "
            "Python loops, and use fused operators."
        )
    )
