"""A small vector kernel, and a model of one core that runs it."""

from collections import defaultdict
from typing import NamedTuple

MHZ = 1800
NAME = "swish_custom"
FILE = "/home/demo/swish/swish_custom.cpp"
SOURCE = """\
#include "kernel_operator.h"
using namespace AscendC;

// y = x / (1 + exp(-x))
__aicore__ inline void Swish::CopyIn(int32_t tile)
{
    LocalTensor<float> x = inQueue.AllocTensor<float>();
    DataCopy(x, xGm[tile * tileLength], tileLength);
    inQueue.EnQue(x);
}

__aicore__ inline void Swish::Compute()
{
    LocalTensor<float> x = inQueue.DeQue<float>();
    LocalTensor<float> y = outQueue.AllocTensor<float>();
    Muls(y, x, -1.0f, tileLength);
    Exp(y, y, tileLength);
    Adds(y, y, 1.0f, tileLength);
    Div(y, x, y, tileLength);
    outQueue.EnQue(y);
}

__aicore__ inline void Swish::CopyOut(int32_t tile)
{
    LocalTensor<float> y = outQueue.DeQue<float>();
    DataCopy(yGm[tile * tileLength], y, tileLength);
    outQueue.FreeTensor(y);
}

__aicore__ inline void Swish::Process()
{
    for (int32_t tile = 0; tile < tileCount; tile++) {
        CopyIn(tile);
        Compute();
        CopyOut(tile);
    }
}
"""
_LIBRARY = "/usr/local/Ascend/cann/asc/impl/basic_api/"
_QUEUE, _COPY, _MATH = (
    f"{_LIBRARY}kernel_{name}_impl.h" for name in ("tque", "operator_data_copy", "operator_vec")
)
_FIRST_ADDRESS = 0x1000_0000
_TRANSFER_START_CYCLES, _ISSUE_CYCLES = 260, 6


class Instruction(NamedTuple):
    name: str
    pipe: str
    frames: tuple[str, ...]
    """Its source lines, as `file:line`, the innermost first."""
    bytes_per_cycle: int = 0
    flag: str = ""


class Execution(NamedTuple):
    """One execution of an instruction. Its times are in cycles."""

    instruction: Instruction
    tile: int
    start: int
    end: int

    @property
    def flag(self) -> str:
        return f"{self.instruction.flag}{self.tile}"


def _at(header: str, header_line: int, line: int, caller: int) -> tuple[str, ...]:
    return f"{header}:{header_line}", f"{FILE}:{line}", f"{FILE}:{caller}"


LOOP = (
    Instruction("WAIT_FLAG", "MTE2", _at(_QUEUE, 88, 7, 33), flag="free"),
    Instruction("MADD", "SCALAR", (f"{FILE}:8", f"{FILE}:33")),
    Instruction("MOV_OUT_TO_UB", "MTE2", _at(_COPY, 41, 8, 33), 48),
    Instruction("SET_FLAG", "MTE2", _at(_QUEUE, 131, 9, 33), flag="loaded"),
    Instruction("WAIT_FLAG", "VECTOR", _at(_QUEUE, 176, 14, 34), flag="loaded"),
    Instruction("VMULS", "VECTOR", _at(_MATH, 52, 16, 34), 256),
    Instruction("VEXP", "VECTOR", _at(_MATH, 117, 17, 34), 64),
    Instruction("VADDS", "VECTOR", _at(_MATH, 30, 18, 34), 256),
    Instruction("VDIV", "VECTOR", _at(_MATH, 203, 19, 34), 64),
    Instruction("SET_FLAG", "VECTOR", _at(_QUEUE, 131, 20, 34), flag="computed"),
    Instruction("WAIT_FLAG", "MTE3", _at(_QUEUE, 176, 25, 35), flag="computed"),
    Instruction("MOV_UB_TO_OUT", "MTE3", _at(_COPY, 96, 26, 35), 48),
    Instruction("SET_FLAG", "MTE3", _at(_QUEUE, 214, 27, 35), flag="free"),
    Instruction("ADD_IMM", "SCALAR", (f"{FILE}:32",)),
    Instruction("JUMPCMP", "FLOWCTRL", (f"{FILE}:32",)),
)
ADDRESSES = {one: _FIRST_ADDRESS + 4 * place for place, one in enumerate(LOOP)}


def run_core(tiles: int, tile_bytes: int, buffers: int) -> list[Execution]:
    """Simulates one core. Each pipe runs its instructions in order; a load needs a free buffer."""
    executions: list[Execution] = []
    free_at: dict[str, int] = defaultdict(int)
    set_at: dict[str, int] = {}
    for tile in range(tiles):
        for one in LOOP:
            of_tile = tile - buffers if (one.name, one.flag) == ("WAIT_FLAG", "free") else tile
            if of_tile < 0:
                continue
            queue = "SCALAR" if one.pipe == "FLOWCTRL" else one.pipe
            start = max(free_at[queue], free_at["MTE2"] if queue == "SCALAR" else 0)
            execution = Execution(one, of_tile, start, start + _cycles(one, tile_bytes))
            if one.name == "WAIT_FLAG":
                execution = execution._replace(end=max(start, set_at[execution.flag]) + 1)
            elif one.name == "SET_FLAG":
                set_at[execution.flag] = execution.end
            free_at[queue] = execution.end
            executions.append(execution)
    return executions


def _cycles(one: Instruction, tile_bytes: int) -> int:
    if not one.bytes_per_cycle:
        return 1 if one.flag else _ISSUE_CYCLES
    start = _TRANSFER_START_CYCLES if one.pipe.startswith("MTE") else 4 * _ISSUE_CYCLES
    return start + tile_bytes // one.bytes_per_cycle
