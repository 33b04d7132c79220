"""The ranges with which a framework or a serving engine marks its steps."""

import re

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN_32, Frame, integers_of, known, take_or_unknown
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.text import Text
from ascend_viewer.model.schema import conform, in_time_order

_STEP_MARK = re.compile(r"ProfilerStep#([0-9]{1,9})")
# Requests and, in brackets, their tokens. The detailed form adds further sums to the brackets.
_VLLM_STEP = re.compile(
    r"execute_(?:[0-9]+_)?context_[0-9]+\((?:sq)?([0-9]{1,9})\w*\)"
    r"_generation_[0-9]+\((?:sq)?([0-9]{1,9})\w*\)"
)
_SGLANG_STEP = re.compile(r"step\[([A-Z_]+)((?: \w+=[0-9]{1,9})+)\]")
_SGLANG_KINDS = {
    "EXTEND": "prefill",
    "DECODE": "decode",
    "TARGET_VERIFY": "decode",
    "MIXED": "mixed",
    "IDLE": None,
}


def with_step_marks(tables: dict[str, Frame]) -> dict[str, Frame]:
    """Flag the marks among the framework's calls, and list each step once in `steps`."""
    tables = dict(tables)
    parts = [tables["steps"]] if tables.get("steps") else []
    batches = Frame()
    for name in ("framework_calls", "events", "calls"):
        if not (calls := tables.get(name)) or "name" not in calls:
            continue
        numbers = _step_numbers(calls["name"])
        is_mark = known(numbers) & (name != "calls")
        is_batch, own_batches = _engine_batches(calls)
        batches = batches or own_batches  # the device's copies of them come later
        if name == "framework_calls":
            tables[name] = calls.assign(is_step=is_mark | is_batch)
        marks = calls.select("start_ns", "duration_ns").assign(step=numbers, on_host=is_mark)
        parts += [marks.take(is_mark)] if is_mark.any() else []
    steps = Frame.concat([conform("steps", part) for part in parts or [Frame()]])
    if steps["on_host"].any() or len(parts) > 1:
        steps = steps.take(group_rows(steps["step"], steps["model"], steps["on_host"]).first_rows)
    if steps := _with_batches(steps, batches) if batches else steps:
        tables["steps"] = steps
    return tables


def _step_numbers(names: Text) -> np.ndarray:
    matches = map(_STEP_MARK.fullmatch, names.labels)
    numbers = np.array([int(match[1]) if match else UNKNOWN_32 for match in matches], np.int32)
    return names.spread(numbers, UNKNOWN_32)


def _engine_batches(calls: Frame) -> tuple[np.ndarray, Frame]:
    """Which calls are a serving engine's batches, and their spans, kinds and tokens."""
    is_batch = calls["name"].matches(r"^(execute_|step\[)")
    is_batch[is_batch] = calls["name"][is_batch].compact().where(_batch_named)
    names = calls["name"][is_batch].compact()
    read = [_batch_named(label) or (None, None) for label in names.labels]
    batches = calls.select("start_ns", "duration_ns").take(is_batch)
    return is_batch, batches.assign(
        kind=Text.coded(names.codes, [kind for kind, _tokens in read]),
        tokens=integers_of(tokens for _kind, tokens in read)[names.codes],
    )


def _batch_named(name: str) -> tuple[str | None, int | None] | None:
    """The kind and tokens that a range's name states, or None if it names no batch."""
    if match := _VLLM_STEP.fullmatch(name):
        prefilled, decoded = int(match[1]), int(match[2])
        kind = "mixed" if prefilled and decoded else "prefill" if prefilled else "decode"
        return kind if prefilled or decoded else None, prefilled + decoded
    if (match := _SGLANG_STEP.fullmatch(name)) and match[1] in _SGLANG_KINDS:
        counts = {key: int(value) for key, value in re.findall(r"(\w+)=([0-9]+)", match[2])}
        tokens = counts.get("toks") or counts.get("c_sq", 0) + counts.get("g_sq", 0)
        return _SGLANG_KINDS[match[1]], tokens or (
            counts.get("bs") if match[1] == "DECODE" else None
        )
    return None


def _with_batches(steps: Frame, batches: Frame) -> Frame:
    """Makes each batch a step. Where the framework marks each one too, its numbers are kept."""
    batches = in_time_order("steps", batches)
    marks = in_time_order("steps", steps.take(steps["on_host"]))
    around = np.searchsorted(marks["start_ns"], batches["start_ns"], "right") - 1
    if around[0] >= 0 and (np.diff(around) > 0).all():
        rows = np.full(len(marks), -1)
        rows[around] = np.arange(len(batches))
        marks = marks.assign(**{k: take_or_unknown(batches[k], rows) for k in ("kind", "tokens")})
    else:
        numbers = np.arange(1, len(batches) + 1, dtype=np.int32)
        marks = conform("steps", batches.assign(step=numbers, on_host=numbers > 0))
    return Frame.concat([steps.take(~steps["on_host"]), marks])
