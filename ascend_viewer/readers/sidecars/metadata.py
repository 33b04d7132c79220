"""The small descriptions beside an export: rank, level, versions, chip and parallel groups."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from ascend_viewer.i18n import N_
from ascend_viewer.model.progress import Progress
from ascend_viewer.model.sources import Facts, Reading, Source, Wanted
from ascend_viewer.readers.normalise.groups import group_hash, group_key
from ascend_viewer.readers.raw.format.metadata import Metadata
from ascend_viewer.readers.raw.format.platforms import CHIPS
from ascend_viewer.readers.reader import Folder, Reader, head_of, json_text

MAX_METADATA_BYTES = 16 * 2**20
_KIND = "metadata"
_HOST_OPTIONS = ("with_stack", "with_modules", "record_shapes", "profile_memory")
_PROFILER_INFO = re.compile(rb'"(common_config|experimental_config|MonotonicTimeEnd|ms_version)"')
_PROFILER_METADATA = re.compile(rb'"(ENV_VARIABLES|distributed_args|parallel_group_info)"\s*:')
_CAPTURE_INFO = re.compile(r"info\.json(?:\.(\d{1,4}))?")
_METRICS = {
    "ACL_AICORE_PIPE_UTILIZATION": "PipeUtilization",
    "ACL_AICORE_ARITHMETIC_UTILIZATION": "ArithmeticUtilization",
    "ACL_AICORE_MEMORY_BANDWIDTH": "Memory",
    "ACL_AICORE_L0B_AND_WIDTH": "MemoryL0",
    "ACL_AICORE_MEMORY_UB": "MemoryUB",
    "ACL_AICORE_RESOURCE_CONFLICT_RATIO": "ResourceConflictRatio",
    "ACL_AICORE_L2_CACHE": "L2Cache",
    "ACL_AICORE_MEMORY_ACCESS": "MemoryAccess",
}
_SIZES = {
    "pp": "pipeline_model_parallel_size",
    "dp": "data_parallel_size",
    "tp": "tensor_model_parallel_size",
    "cp": "context_parallel_size",
    "ep": "expert_model_parallel_size",
}
_NEARBY_ENTRIES = 2000


def describing(folder: Path, outer: Path) -> Iterator[Source]:
    """The descriptions of an export in `folder`, from there up to its capture's `outer` folder."""
    above = [path for path in (folder, *folder.parents) if path.is_relative_to(outer)]
    sides = [side for side in (outer / "host", *sorted(outer.glob("device_*"))) if side.is_dir()]
    for path in dict.fromkeys([*above, *(sides if len(sides) <= 2 else ())]):
        files = islice(path.iterdir(), _NEARBY_ENTRIES)
        named = [f for f in files if f.name.startswith(("profiler_", "info.json")) and f.is_file()]
        sources = list(_recognise(Folder(path, named)))
        if len(sources) == 1:  # of several ranks' descriptions, any could be the one
            yield sources[0]


def groups_file_near(file: Path) -> Path | None:
    candidates = (folder / "profiler_metadata.json" for folder in file.parents[:2])
    return next((path for path in candidates if _PROFILER_METADATA.search(head_of(path))), None)


def parallel_facts(file: Path) -> Facts:
    """Reads the rank and its groups from `profiler_metadata.json`."""
    return parallel_facts_in(_document(file))


def is_description(head: bytes) -> bool:
    is_object = json_text(head[:64]).lstrip().startswith("{")
    return is_object and bool(_PROFILER_INFO.search(head) or _PROFILER_METADATA.search(head))


def parallel_facts_in(document: dict[str, Any]) -> Facts:
    """Returns the rank and its groups, each listed under its hash and that hash's last digits."""
    groups, roles = {}, {}
    described = _at(document, "parallel_group_info")
    for name, group in described.items() if isinstance(described, dict) else ():
        ranks = _at(group, "global_ranks")
        if isinstance(ranks, list) and all(type(rank) is int and rank >= 0 for rank in ranks):
            groups[group_hash(name)] = ranks
            roles[group_hash(name)] = str(_at(group, "group_name") or name)
    if _at(document, "distributed_args", "context_parallel_size") == 1:  # then dp_cp is just dp
        roles = {key: role.removesuffix("_cp") for key, role in roles.items()}
    endings = Counter(group_key(key) for key in groups)
    for key in [key for key in groups if endings[group_key(key)] == 1]:
        groups[group_key(key)], roles[group_key(key)] = groups[key], roles[key]
    sizes = {role: _count(_at(document, "distributed_args", key)) for role, key in _SIZES.items()}
    return Facts(
        rank=_count(_at(document, "distributed_args", "rank")),
        world_size=_count(_at(document, "distributed_args", "world_size")),
        groups=groups or None,
        group_roles=roles or None,
        parallel_sizes={role: size for role, size in sizes.items() if size} or None,
    )


def _recognise(folder: Folder) -> Iterator[Source]:
    infos: dict[Path, Facts] = {}
    groups: dict[Path, Facts] = {}
    for file in folder.files:
        if name := _CAPTURE_INFO.fullmatch(file.name):
            device = int(name[1]) if name[1] else None
            yield Source(_KIND, file, (file,), {}, (None,), _capture_facts(folder.path, device))
        elif is_description(folder.head(file)) and (document := _document(file)):
            if _PROFILER_INFO.search(folder.head(file)):
                infos[file] = _framework_facts(document)
            else:
                groups[file] = parallel_facts_in(document)
    described = infos | groups
    if len(infos) == len(groups) == 1:
        files = tuple(described)
        yield Source(_KIND, files[0], files, {}, facts=Facts.filled_from(*described.values()))
    else:
        yield from (Source(_KIND, f, (f,), {}, facts=facts) for f, facts in described.items())


def _capture_facts(folder: Path, device: int | None) -> Facts:
    described = Metadata.read(folder)
    chip = CHIPS.get(described.chip_id)
    return Facts(
        rank=described.rank,
        device=device,
        chip=chip.family if chip else None,
        cube_cores=described.cube_cores,
        vector_cores=described.vector_cores,
        core_mhz=described.core_mhz,
        level=described.level,
        metrics=described.setting("ai_core_metrics") or None,
        process=described.process,
        cann_version=described.cann_version,
        capture_start_ns=described.start_ns,
        capture_end_ns=described.end_ns,
    )


def _framework_facts(document: dict[str, Any]) -> Facts:
    options = _at(document, "config", "experimental_config")
    options = options or _at(document, "profiler_parameters")
    level = re.search(
        r"\d$", str(_at(options, "_profiler_level") or _at(options, "profiler_level"))
    )
    versions = {"torch_npu": "torch_npu_version", "MindSpore": "ms_version"}
    frameworks = [f"{name} {document[key]}" for name, key in versions.items() if document.get(key)]
    end_ns = _count(_at(document, "end_info", "collectionTimeEnd"))
    monotonic_end_ns = _count(_at(document, "end_info", "MonotonicTimeEnd"))
    monotonic_start_ns = _count(_at(document, "start_info", "start_monotonic"))
    start_ns = None
    if end_ns and monotonic_end_ns and monotonic_start_ns:
        start_ns = end_ns - (monotonic_end_ns - monotonic_start_ns)
    common = _at(document, "config", "common_config") or options
    switches = {name: _at(common, name) for name in _HOST_OPTIONS}
    is_stated = any(isinstance(value, bool) for value in switches.values())
    turned_on = " ".join(name for name, value in switches.items() if value is True)
    return Facts(
        rank=_count(document.get("rank_id")),
        host_options=turned_on if is_stated else None,
        level=int(level[0]) if level else None,
        metrics=_METRICS.get(str(_at(options, "_aic_metrics"))),
        cann_version=str(document.get("cann_version") or "") or None,
        framework=frameworks[0] if frameworks else None,
        capture_start_ns=start_ns,
        capture_end_ns=end_ns,
        synthetic=document.get("synthetic") is True or None,
    )


def _document(file: Path) -> dict[str, Any]:
    """Reads a JSON object, or returns an empty one if the file is damaged."""
    try:
        with file.open("rb") as stream:
            document = json.loads(stream.read(MAX_METADATA_BYTES))
    except (OSError, ValueError, RecursionError):
        return {}
    return document if isinstance(document, dict) else {}


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _count(value: Any) -> int | None:
    """Parses a number that may be a string. Returns None for -1, which means that there is none."""
    return int(value) if re.fullmatch(r"[0-8]?[0-9]{1,18}", str(value)) else None


def _read(source: Source, wanted: Wanted, progress: Progress) -> list[Reading]:
    return [Reading(facts=source.facts)]


READER = Reader(_KIND, N_("Description of the capture"), _recognise, _read)
