"""Pipelines and expert-parallel jobs, simulated: ranks leave a meeting when its last has come."""

from ascend_viewer.model.sources import Facts
from tests.support.build import rank_of
from tests.support.findings import lines

_OPERATORS = "step name type core group input_shapes start_us duration_us"
_TIMES = "name group start_us duration_us wait_us transit_us"


class Simulation:
    """Times are µs."""

    def __init__(self, count):
        self.now, self.step = [0] * count, 1
        self.operators, self.times = [[] for _ in range(count)], [[] for _ in range(count)]

    def compute(self, rank, time_us, kind="MatMul", shapes="8,8"):
        row = f"{self.step} {kind} {kind} AI_CORE - {shapes} {self.now[rank]} {time_us}"
        self.operators[rank].append(row)
        self.now[rank] += time_us

    def meet(self, kinds, group, time_us, stall_us=0):
        """`kinds` has each member's kind of collective. Data moves for `time_us`."""
        end_us = max(self.now[rank] for rank in kinds) + stall_us + time_us
        for rank, kind in kinds.items():
            name = f"hcom_{kind}__{group}_{len(self.times[rank])}_1"
            span = f"{self.now[rank]} {end_us - self.now[rank]}"
            self.operators[rank].append(f"{self.step} {name} hcom_{kind}_ HCCL {group} - {span}")
            self.times[rank].append(f"{name} {group} {span} 0 {time_us}")
            self.now[rank] = end_us

    def fused(self, members, kind, time_us):
        end_us = max(self.now[rank] for rank in members) + time_us
        for rank in members:
            self.compute(rank, end_us - self.now[rank], kind)

    def ranks(self, facts=lambda rank: {}, has_transit=True):
        return [
            rank_of(
                Facts(rank=rank, **facts(rank)),
                operators=lines(_OPERATORS, rows),
                **({"collective_times": lines(_TIMES, times)} if times and has_transit else {}),
            )
            for rank, (rows, times) in enumerate(zip(self.operators, self.times, strict=True))
        ]


def pipeline_job(stage_us=(1000, 2000), copies=2, extra_us=None, steps=1, has_metadata=True):
    """One micro-batch goes forward and back, for `stage_us` each way. An exchange takes 10 µs.

    Then each stage reduces its gradients in 100 µs, and the first and last their embedding in 50.
    `extra_us` is added to the forward pass of some ranks.
    """
    stages, run = len(stage_us), Simulation(len(stage_us) * copies)
    pipelines = [list(range(copy, stages * copies, copies)) for copy in range(copies)]
    copies_of = [list(range(stage * copies, (stage + 1) * copies)) for stage in range(stages)]
    for step in range(1, steps + 1):
        run.step = step
        for copy, ranks in enumerate(pipelines):
            for order, kind in ((ranks, "MatMul"), (ranks[::-1], "SoftmaxGrad")):
                for rank, following in zip(order, [*order[1:], None], strict=True):
                    extra = (extra_us or {}).get(rank, 0) * (kind == "MatMul")
                    run.compute(rank, stage_us[rank // copies] + extra, kind)
                    if following is not None:
                        run.meet({rank: "send", following: "receive"}, 100 + copy, 10)
        for stage, ranks in enumerate(copies_of):
            run.meet(dict.fromkeys(ranks, "allReduce"), 400 + stage, 100)
        for copy, ranks in enumerate(pipelines):
            run.meet(dict.fromkeys((ranks[0], ranks[-1]), "allReduce"), 700 + copy, 50)

    def facts(rank):
        stage, copy = divmod(rank, copies)
        groups = {
            str(100 + copy): pipelines[copy],
            str(400 + stage): copies_of[stage],
            str(700 + copy): [pipelines[copy][0], pipelines[copy][-1]],
        }
        roles = dict(zip(groups, ("pp", "dp", "embd"), strict=True))
        sizes = {"pp": stages, "dp": copies}
        return {"groups": groups, "group_roles": roles, "parallel_sizes": sizes}

    return run.ranks(facts) if has_metadata else run.ranks()


def expert_job(late, how="idle", ranks=4, teams=None, kind="MoeDistributeDispatchV2"):
    """Two steps of four layers: 100 µs of attention, then a dispatch of 40.

    In each step's first layer, rank `late` stands idle or computes for 500 µs more.
    """
    run = Simulation(ranks)
    for step in (1, 2):
        run.step = step
        for layer in range(4):
            for rank in range(ranks):
                run.compute(rank, 100, "FusedInferAttentionScore")
                if rank == late and layer == 0 and how == "idle":
                    run.now[rank] += 500
                elif rank == late and layer == 0:
                    run.compute(rank, 500, "GroupedMatmul")
            for team in teams or [range(ranks)]:
                run.fused(team, kind, 40)
    return run.ranks()
