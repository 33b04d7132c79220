"""How many tokens and sequences a forward pass holds, and so whether it prefills or decodes."""

import math
from collections.abc import Callable

import numpy as np

from ascend_viewer.analysis.structure.landmarks import Landmark
from ascend_viewer.analysis.structure.phases import Phase
from ascend_viewer.analysis.structure.spine import Spine
from ascend_viewer.columns.frame import UNKNOWN, Frame, integers_of, known
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.model.profile import Rank
from ascend_viewer.model.tensors import Tensor, parse_tensors, plain_type

_MOST_DRAFT_TOKENS = 4
"""A decode step checks up to this many tokens for each sequence."""
_LEAST_PROMPT_TOKENS = 16
_MOST_DECODED_TOKENS = 512
_LEAST_CACHE_FACTOR = 4

Tensors = tuple[Tensor, ...]


def from_tensors(
    rank: Rank, rows: np.ndarray, figure: Callable[[Tensors, Tensors], int | None]
) -> np.ndarray:
    """Applies `figure` to each operator's inputs and outputs, once for equal shapes."""
    names = ("input_shapes", "input_types", "output_shapes")
    cells = rank.operators.select(*names).take(rows)
    groups = group_rows(*cells.columns.values())
    distinct = zip(*(groups.first(cells[name]).tolist() for name in names), strict=True)
    figures = (
        figure(parse_tensors(inputs, types, None), parse_tensors(outputs, None, None))
        for inputs, types, outputs in distinct
    )
    return integers_of(figures)[groups.ids]


def rows_of_first(tensors: Tensors) -> int | None:
    """The product of all dimensions of the first tensor but its last."""
    shape = tensors[0].shape if tensors else None
    is_plain = shape and 2 <= len(shape) <= 3 and all(0 < size < 2**24 for size in shape)
    return math.prod(shape[:-1]) if shape and is_plain else None


def entry_places(spine: Spine, starts: np.ndarray) -> np.ndarray:
    """The first norm or product of each layer. Its input is the hidden state."""
    entries = spine.places(Landmark.NORM, Landmark.PRODUCT, Landmark.PROLOG)
    return np.minimum(entries.after(starts - 1), len(spine) - 1)


def with_tokens(rank: Rank, spine: Spine, passes: Frame) -> Frame:
    """Adds `tokens`, `sequences`, and the `phase_by_shapes` that these suggest."""

    def figure(places: np.ndarray, of: Callable[[Tensors, Tensors], int | None]) -> np.ndarray:
        is_own = (places < passes["tail"]) & ~passes["is_backward"]
        found = from_tensors(rank, spine.rows[np.minimum(places, len(spine) - 1)], of)
        return np.where(is_own, found, UNKNOWN)

    tokens = figure(entry_places(spine, passes["start"]), lambda inputs, _: rows_of_first(inputs))
    attention = spine.places(Landmark.ATTENTION).before(passes["end"])
    sequences = figure(attention, _block_table_rows)
    # A serving engine computes logits for the last token of each sequence alone.
    logits = figure(spine.products.after(passes["end"] - 1), lambda _, out: rows_of_first(out))
    reads_cache = (figure(attention, _reads_a_cache) == 1) & (tokens <= _MOST_DECODED_TOKENS)
    is_telling = ~known(sequences) & known(logits) & ((logits < tokens) | reads_cache)
    sequences = np.where(is_telling, logits, sequences)
    is_known = known(tokens) & known(sequences)
    per_sequence = np.where(is_known, tokens / np.where(is_known, sequences, 1), np.nan)
    phase = np.select(
        [per_sequence <= _MOST_DRAFT_TOKENS, per_sequence >= _LEAST_PROMPT_TOKENS],
        [Phase.DECODE, Phase.PREFILL],
        Phase.FORWARD,
    )
    return passes.assign(tokens=tokens, sequences=sequences, phase_by_shapes=phase)


def _block_table_rows(inputs: Tensors, _outputs: Tensors) -> int | None:
    """Returns the number of sequences, from the rows of a paged cache's block table."""
    tables = (
        tensor.shape[0]
        for tensor in inputs[3:]
        if tensor.shape and len(tensor.shape) == 2 and plain_type(tensor.data_type or "") == "INT32"
    )
    return next((rows for rows in tables if 0 < rows < 2**24), None)


def _reads_a_cache(inputs: Tensors, _outputs: Tensors) -> int | None:
    query, key = (tensor.elements for tensor in inputs[:2]) if len(inputs) > 1 else (None, None)
    return int(key >= _LEAST_CACHE_FACTOR * query) if query and key else None
