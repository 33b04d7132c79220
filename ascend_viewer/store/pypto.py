"""A PyPTO run joined with the graphs that were opened with it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

from ascend_viewer.analysis.pypto.program import Program, join
from ascend_viewer.analysis.pypto.times import task_times
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.profile import Profile, Rank
from ascend_viewer.model.scope import Scope
from ascend_viewer.readers.graphs.dump_names import in_compilation_order, pass_dump
from ascend_viewer.store.graphs import dump_loader, readable_dumps

_PROGRAM = "program.json"


def program_of(rank: Rank, profiles: Sequence[Profile]) -> Program:
    """Joins a rank's tasks with the graphs in the dumps of these profiles."""

    def joined() -> Program:
        notices: list[Notice] = []
        dumps = chain.from_iterable(
            readable_dumps(_final_dumps(p.graph_files, rank.process.path), notices, dump_loader(p))
            for p in profiles
        )
        program = join(rank.table("pypto_tasks"), dumps)
        program.notices.extend(notices)
        return program

    files = tuple(profile.graph_files for profile in profiles)
    return rank.memo(program_of, keep=2).get(files, joined)


def costliest_graph(scope: Scope, profiles: Sequence[Profile]) -> tuple[Path, str] | None:
    """The file and name of the graph whose tasks take the most time."""
    program = program_of(scope.rank, profiles)
    totals_ns: dict[tuple[Path, str], float] = defaultdict(float)
    times_ns = task_times(scope, program.tasks)["total_ns"]
    for subgraph, time_ns in zip(program.subgraphs, times_ns, strict=True):
        if address := subgraph.address():
            totals_ns[address.file, address.graph] += time_ns
    return max(totals_ns, key=totals_ns.__getitem__, default=None)


def _final_dumps(files: Iterable[Path], near: Path) -> list[Path]:
    """Returns the dumps to search: the whole program first, and the last dump of each root last."""
    ordered = in_compilation_order(files)
    passes = {file: pass_dump(file) for file in ordered}
    roots = {p.function: file for file, p in passes.items() if p and p.function.endswith("_ROOT")}
    others = [
        f for f in ordered if not passes[f] and not f.name.startswith(("Begin_", "End_Tensor"))
    ]
    others.sort(key=lambda file: (file.name != _PROGRAM, not near.is_relative_to(file.parent)))
    return [*others, *roots.values()]
