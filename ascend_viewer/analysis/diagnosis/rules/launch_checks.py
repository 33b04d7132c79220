"""What can be wrong with one launch of a kernel capture. `launches` makes rules of these."""

import math
from typing import NamedTuple

from ascend_viewer.analysis.diagnosis.advice.kernels import (
    BOUND_SENTENCES,
    percent,
    pipe_advice,
    tiling_advice,
    unused_cores_sentence,
)
from ascend_viewer.analysis.diagnosis.evidence import MissingData, Sentence
from ascend_viewer.analysis.diagnosis.rules.pipes import SLOW_CLOCK
from ascend_viewer.analysis.kernels.bounds import BUSY_SHARE, PIPES, Bound
from ascend_viewer.analysis.kernels.chips import Chip
from ascend_viewer.analysis.kernels.launch import UNITS, Cores, Launch
from ascend_viewer.analysis.kernels.launch_counters import TRANSFER_BYTES, transfer_bytes
from ascend_viewer.analysis.kernels.occupancy import LOW_OCCUPANCY
from ascend_viewer.i18n import N_, listed
from ascend_viewer.messages import plural

UNEQUAL = 1.2
MOSTLY = 0.5
_SERIAL_TOTAL = (0.7, 1.15)
"""If the pipes' shares add up to a total in this range, they probably run one at a time."""
_SECOND_PIPE = 0.15
_SMALL_BYTES, _EFFICIENT_BYTES = 4096, 16384
_FEWEST_TRANSFERS = 16
_BUSY_TRANSFERS = 0.2
_CONFLICTS = 0.04
_MOST_LISTED = 4

_NEEDS_PIPES = N_("Needs PipeUtilization.csv, visualize_data.bin or the simulator's trace.json.")
_NEEDS_MEMORY = N_("Needs Memory.csv or visualize_data.bin of a capture on a chip.")
_NEEDS_CONFLICTS = N_(
    "Needs ResourceConflictRatio.csv or visualize_data.bin of a capture on a chip."
)
_NEEDS_BASICS = N_("Needs OpBasicInfo.csv or visualize_data.bin of a capture on a chip.")
_NEEDS_CLOCK = N_("Needs the current and the rated clock, which this capture does not state.")
_NEEDS_BLOCKS = N_("Needs the time of each block, but this chip reports only their mean.")


class Fault(NamedTuple):
    """What one check found in one launch."""

    observed: Sentence
    advice: Sentence
    saving_ns: float
    """The most that a fix can save."""
    rests_on_chip: bool = False


def unused_cores(launch: Launch, chip: Chip) -> Fault | None:
    blocks, cores = launch.facts["blocks"], _core_count(launch, chip)
    if not (blocks and cores and launch.duration_ns):
        raise MissingData(_NEEDS_BASICS)
    waves = math.ceil(blocks / cores)
    if (used := blocks / (cores * waves)) >= LOW_OCCUPANCY:
        return None
    observed = unused_cores_sentence(blocks, cores, used)
    saving_ns = (1 - used) * _on_cores_ns(launch, chip)
    return Fault(observed, tiling_advice(_as_kernel(launch)), saving_ns, rests_on_chip=True)


def unequal_blocks(launch: Launch, chip: Chip) -> Fault | None:
    if launch.cores.rows["core"].isin("mean").any():
        raise MissingData(_NEEDS_BLOCKS)
    time_ns, idle = launch.blocks["time_ns"], launch.idle_blocks
    slowest_ns, mean_ns = int(time_ns.max()), float(time_ns.mean())
    if not idle and slowest_ns <= UNEQUAL * mean_ns:
        return None
    saving_ns = max(slowest_ns - mean_ns, slowest_ns * len(idle) / len(time_ns))
    if not idle:
        template = N_(
            "The slowest block, {block}, takes {slowest_ns}, which is {factor:.2f} times the mean."
        )
        block = int(launch.blocks["block"][time_ns.argmax()])
        observed = Sentence(
            template, block=block, slowest_ns=slowest_ns, factor=slowest_ns / mean_ns
        )
        advice = N_("Split the work evenly: spread the remainder over all blocks, not just one.")
        return Fault(observed, Sentence(advice), saving_ns)
    observed = Sentence(
        plural(
            "{count} of the {total} blocks does almost nothing: block {blocks}.",
            "{count} of the {total} blocks do almost nothing: blocks {blocks}.",
        ),
        count=len(idle),
        total=len(time_ns),
        blocks=_ranges_text(idle),
    )
    advice = N_(
        "Split the work into more pieces, along another axis if need be, so that every block "
        "gets some."
    )
    return Fault(observed, Sentence(advice), saving_ns)


def scalar_bound(launch: Launch, chip: Chip) -> Fault | None:
    if _bound_of(launch) != Bound.SCALAR:
        return None
    others = max(
        share for cores in launch.working.values() for share in _unit_shares(cores).values()
    )
    observed = Sentence(
        N_(
            "The scalar unit works for {busy:g}% of the cores' time, and no other pipe for more "
            "than {others:.1%}."
        ),
        busy=percent(launch.bound["busy"]),
        others=others,
    )
    return Fault(
        observed, pipe_advice(_as_kernel(launch)), (1 - others) * _on_cores_ns(launch, chip)
    )


def idle_pipes(launch: Launch, chip: Chip) -> Fault | None:
    """Finds a launch with no fully used pipe, unless waiting or `serial_pipes` explains that."""
    is_explained = serial_pipes(launch, chip) or waiting_share(launch) >= MOSTLY
    if is_explained or _bound_of(launch) != Bound.LATENCY:
        return None
    busy = launch.bound["busy"]
    template = BOUND_SENTENCES[Bound.LATENCY]
    observed = Sentence(template, pipe=PIPES[launch.bound["busiest"]], busy=percent(busy))
    saving_ns = (1 - busy / BUSY_SHARE) * _on_cores_ns(launch, chip)
    return Fault(observed, pipe_advice(_as_kernel(launch)), saving_ns)


def serial_pipes(launch: Launch, chip: Chip) -> Fault | None:
    """Finds pipes that work one after the other instead of at the same time.

    The simulator measures their overlap. On a chip it is inferred from the sum of their shares.
    """
    if _bound_of(launch) != Bound.LATENCY:
        return None
    kind = max(launch.working, key=lambda kind: sum(_unit_shares(launch.working[kind]).values()))
    cores = launch.working[kind]
    shares = _unit_shares(cores)
    *_rest, second, first = sorted(shares, key=shares.__getitem__)
    total, together = sum(shares.values()), cores.share("work_ns")
    if together is None:
        is_serial = _SERIAL_TOTAL[0] <= total <= _SERIAL_TOTAL[1]
        template = N_(
            "On the {kind} cores, the pipes seem to take turns: {first} works for {most:.0%} of "
            "the time and {second} for {next:.0%}, and all but the scalar unit add up to "
            "{total:.0%}."
        )
    else:
        is_serial = together >= MOSTLY and total <= _SERIAL_TOTAL[1] * together
        template = N_(
            "On the {kind} cores, the pipes take turns: {first} works for {most:.0%} of the time "
            "and {second} for {next:.0%}, but hardly ever both at once."
        )
    if not is_serial or shares[second] < _SECOND_PIPE:
        return None
    observed = Sentence(
        template,
        kind=kind,
        first=first,
        most=shares[first],
        second=second,
        next=shares[second],
        total=total,
    )
    saving_ns = (min(together or total, 1) - launch.bound["busy"]) * _on_cores_ns(launch, chip)
    return Fault(observed, pipe_advice(_as_kernel(launch, takes_turns=True)), max(saving_ns, 0))


def small_transfers(launch: Launch, chip: Chip) -> Fault | None:
    if launch.gm_bytes is None or launch.cores.total("mte2_instructions") is None:
        raise MissingData(_NEEDS_MEMORY)
    templates = {
        "mte2": N_(
            "The {kind} cores load only {size:,.0f} bytes an instruction, and loading takes "
            "{busy:.0%} of their time."
        ),
        "mte3": N_(
            "The {kind} cores store only {size:,.0f} bytes an instruction, and storing takes "
            "{busy:.0%} of their time."
        ),
    }
    advice = N_(
        "Move 16 KiB or more with each DataCopy: use larger tiles, and one strided copy instead of "
        "a loop over rows."
    )
    faults = []
    for kind, cores in launch.working.items():
        for pipe in TRANSFER_BYTES:
            size, busy = transfer_bytes(cores, pipe), cores.share(f"{pipe}_ns") or 0
            is_often = (cores.mean(f"{pipe}_instructions") or 0) >= _FEWEST_TRANSFERS
            if size and size < _SMALL_BYTES and is_often and busy >= _BUSY_TRANSFERS:
                observed = Sentence(templates[pipe], kind=kind, size=size, busy=busy)
                share = _capped_saving(launch, cores, pipe, busy * (1 - size / _EFFICIENT_BYTES))
                faults.append(Fault(observed, Sentence(advice), share * _on_cores_ns(launch, chip)))
    return max(faults, key=lambda fault: fault.saving_ns, default=None)


def bank_conflicts(launch: Launch, chip: Chip) -> Fault | None:
    cores = launch.working.get("vector") or launch.working.get("core")
    if cores is None:
        return None
    if (share := cores.share("bank_conflict_ns", "bank_group_conflict_ns")) is None:
        raise MissingData(_NEEDS_CONFLICTS)
    if share <= _CONFLICTS:
        return None
    template = N_("Bank conflicts in the UB block the vector unit for {share:.1%} of the time.")
    advice = N_(
        "Pad or shift the UB buffers of one instruction by 256 bytes or more, and avoid block "
        "strides that are multiples of 16, so that its operands lie in different banks."
    )
    saving = _capped_saving(launch, cores, "vector", share)
    return Fault(
        Sentence(template, share=share), Sentence(advice), saving * _on_cores_ns(launch, chip)
    )


def slow_clock(launch: Launch, chip: Chip) -> Fault | None:
    mhz, rated = launch.facts["mhz"], launch.facts["rated_mhz"]
    if not (mhz and rated):
        raise MissingData(_NEEDS_CLOCK)
    if mhz > SLOW_CLOCK * rated:
        return None
    template = N_("It ran at {mhz:,.0f} MHz instead of the rated {rated:,.0f} MHz.")
    advice = N_("Capture again with a larger --warm-up, and check the device's power and cooling.")
    saving_ns = (1 - mhz / rated) * _on_cores_ns(launch, chip)
    return Fault(Sentence(template, mhz=mhz, rated=rated), Sentence(advice), saving_ns)


def waiting_share(launch: Launch) -> float:
    """Returns the share of time spent waiting for other cores, on the kind that waits least."""
    return min((cores.share("core_wait_ns") or 0 for cores in launch.working.values()), default=0)


def _bound_of(launch: Launch) -> int:
    if launch.bound["bound"] == Bound.UNKNOWN:
        raise MissingData(_NEEDS_PIPES)
    return launch.bound["bound"]


def _as_kernel(launch: Launch, takes_turns: bool = False) -> dict[str, object]:
    """Returns the launch as the `Kernel` that the advice takes.

    It counts as the user's own kernel, since whoever runs `msprof op` has its source.
    """
    return launch.bound | {"type": launch.title, "is_own": True, "takes_turns": takes_turns}


def _unit_shares(cores: Cores) -> dict[str, float]:
    return {unit: cores.share(f"{unit}_ns") or 0 for unit in UNITS}


def _capped_saving(launch: Launch, cores: Cores, pipe: str, saving: float) -> float:
    """Caps a pipe's saving, a share of the time, at the share that the other units leave free."""
    others = [
        share
        for side in launch.working.values()
        for unit, share in _unit_shares(side).items()
        if side is not cores or unit != pipe
    ]
    return max(min(saving, 1 - max(others)), 0)


def _core_count(launch: Launch, chip: Chip) -> int | None:
    is_vector = launch.facts["type"] == "vector" or (launch.facts["name"] or "").endswith(
        "_mix_aiv"
    )
    return chip.vector_cores if is_vector else chip.cube_cores


def _on_cores_ns(launch: Launch, chip: Chip) -> float:
    """Returns the launch's time on the cores, without the dispatch. Extra blocks run in waves."""
    waves = math.ceil(len(launch.blocks) / (_core_count(launch, chip) or math.inf)) or 1
    return min(waves * (launch.cores.slowest_ns or 0), launch.duration_ns or math.inf)


def _ranges_text(numbers: list[int]) -> str:
    """Formats numbers as ranges, such as `2, 5–8`."""
    present = set(numbers)
    firsts, lasts = ([n for n in numbers if n + step not in present] for step in (-1, 1))
    parts = [f"{a}–{b}" if b > a else str(a) for a, b in zip(firsts, lasts, strict=True)]
    return listed(parts, _MOST_LISTED)
