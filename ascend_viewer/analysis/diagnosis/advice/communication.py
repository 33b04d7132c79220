"""What to change about communication, in the words of the framework that runs the job."""

import re

from ascend_viewer.analysis.diagnosis.evidence import Sentence
from ascend_viewer.analysis.diagnosis.workload import Workload, workload_of
from ascend_viewer.analysis.structure.landmarks import Landmark, landmarks_of
from ascend_viewer.i18n import N_
from ascend_viewer.model.profile import Rank
from ascend_viewer.model.schema import POINT_TO_POINT

_OVERLAP = N_(
    "Overlap communication with computing: start collectives earlier on a stream of their own, or "
    "send less data in larger messages."
)
_MEGATRON_OVERLAPS = {
    "dp": N_(
        "Overlap the gradients' reduction with the backward pass with --overlap-grad-reduce and, "
        "with the distributed optimizer, the weights' all-gather with --overlap-param-gather."
    ),
    "tp": N_(
        "Overlap tensor-parallel communication with the matrix products: --use-ascend-mc2 with "
        "--sequence-parallel, for dense models on A2. Or lower the tensor-parallel size."
    ),
    "ep": N_(
        "Overlap the experts' all-to-all with --moe-alltoall-overlap-comm or --moe-fb-overlap."
    ),
    "cp": N_("Overlap ring attention's exchanges with --use-cp-send-recv-overlap."),
}
_SHORTEN_SMALL = N_(
    "Short collectives are bound by latency. HCCL_OP_EXPANSION_MODE=AIV runs them on the vector "
    "cores, on A2 and A3."
)


def for_transfers(rank: Rank, role: str | None, kind: str | None, are_short: bool) -> Sentence:
    """Advice on hiding transfers. `role` and `kind` are those of the costliest collectives."""
    workload, role = workload_of(rank), (role or "").removesuffix("_cp")
    if re.search("(?i)alltoall", kind or "") and role != "cp":
        role = "ep"
    if workload is Workload.SERVING and are_short and not re.search(POINT_TO_POINT, kind or ""):
        return Sentence(_SHORTEN_SMALL)
    return Sentence(
        _MEGATRON_OVERLAPS.get(role, _OVERLAP) if workload is Workload.MEGATRON else _OVERLAP
    )


def for_small_packets(rank: Rank) -> Sentence:
    workload = workload_of(rank)
    if workload is Workload.SERVING:
        return Sentence(_SHORTEN_SMALL)
    advice = Sentence(
        N_("Send more data at a time: use larger buckets or batches, or accumulate gradients.")
    )
    if workload is Workload.MEGATRON:
        return advice.then(
            Sentence(N_("--ddp-bucket-size sets the size of the gradients' buckets."))
        )
    return advice


def for_bubble(rank: Rank) -> Sentence:
    advice = Sentence(
        N_(
            "Stages wait while the pipeline fills and drains. Twice as many micro-batches halve "
            "that share."
        )
    )
    if workload_of(rank) is Workload.MEGATRON:
        return advice.then(
            Sentence(N_("So does interleaving, with --num-layers-per-virtual-pipeline-stage."))
        )
    return advice


def for_unequal_stages(rank: Rank, stage: int) -> Sentence:
    advice = Sentence(
        N_("Speed up what only stage {stage} runs, or move layers from it to other stages."),
        stage=stage,
    )
    switch = {
        Workload.MEGATRON: N_(
            "Set the layers of each stage with --num-layer-list in MindSpeed-LLM, or with "
            "--pipeline-model-parallel-layout."
        ),
        Workload.SERVING: N_("In vLLM, VLLM_PP_LAYER_PARTITION sets the layers of each stage."),
    }.get(workload_of(rank))
    return advice.then(Sentence(switch)) if switch else advice


def for_starved_device(rank: Rank, late: int | None) -> Sentence:
    advice = Sentence(
        N_(
            "Look at what the host of rank {rank} does in its idle gaps: loading data, collecting "
            "garbage, or sharing its CPU cores."
        ),
        rank=late,
    )
    switch = N_("CPU_AFFINITY_CONF=1 gives each process its own cores.")
    if workload_of(rank) is Workload.SERVING:
        switch = N_(
            "In vLLM, keep enable_cpu_binding on, and try --async-scheduling to prepare the next "
            "step meanwhile."
        )
    return advice.then(Sentence(switch))


def for_overloaded_device(rank: Rank, late: int | None, peer: int | None) -> Sentence:
    advice = Sentence(
        N_(
            "Compare rank {rank} with rank {peer}. Larger shapes mean that it gets more work; "
            "equal shapes that take longer point to its clock or its chip."
        ),
        rank=late,
        peer=peer,
    )
    if workload_of(rank) is Workload.SERVING and landmarks_of(rank).are(Landmark.MOE).any():
        switch = N_(
            "If the experts' times differ, balance their load: in vLLM, with dynamic_eplb or "
            "--enable-eplb."
        )
        return advice.then(Sentence(switch))
    return advice
