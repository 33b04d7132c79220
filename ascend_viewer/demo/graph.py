"""A made-up PyPTO function, before and after shape inference: an embedding lookup and a softmax.

The number of tokens is dynamic. Each turn of loop `i` takes 32 of them, as two tiles of 16.
"""

import json
from pathlib import Path
from typing import Any

_FUNCTION = "TENSOR_demo_lookup_8"
_TILE, _TILES, _WIDTH, _VOCABULARY = 16, 2, 64, 1000
_INT32, _FLOAT = 3, 7
_UB, _DEVICE = 0, 15

_Code = list[int | str]


def _number(value: int) -> _Code:
    return [0, value]


def _call(function: str, *arguments: _Code) -> _Code:
    return [2, 16, 1 + len(arguments), 1, function, *(slot for code in arguments for slot in code)]


_TOKENS = _call("RUNTIME_GetInputShapeDim", [1, "ARG_ids"], _number(0))
_FIRST_TOKEN: _Code = [2, 5, 1, "i", *_number(_TILE * _TILES)]
_TOKENS_IN_TURN: _Code = [2, 17, 2, 2, 4, *_TOKENS, *_FIRST_TOKEN, *_number(_TILE * _TILES)]


def write_graph(folder: Path) -> None:
    """Write the pair of dumps below `folder`, named as the compiler names them."""
    pass_folder = folder / "Pass_26_InferDynShape"
    pass_folder.mkdir(parents=True, exist_ok=True)
    for side in ("Before", "After"):
        function = _function(is_inferred=side == "After")
        document = {"entryhash": function["hash"], "functions": [function], "version": "2.0"}
        file = pass_folder / f"{side}_026_InferDynShape_{_FUNCTION}.json"
        file.write_bytes(json.dumps(document, indent=1).encode())


class _Builder:
    def __init__(self, is_inferred: bool) -> None:
        self.operations: list[dict[str, Any]] = []
        self.tensors: list[dict[str, Any]] = []
        self.raw_tensors: list[dict[str, Any]] = []
        self.scope = ""
        self._is_inferred = is_inferred

    def tensor(self, shape: list[int], valid: list[_Code], dtype: int, argument: str = "") -> int:
        """Adds a tensor. Before inference, only the function's arguments have a valid shape."""
        magic = len(self.tensors) + 1
        tensor = {"magic": magic, "rawtensor": magic, "shape": shape, "validshape": shape}
        known = {"dynvalidshape": valid} if argument or self._is_inferred else {}
        self.tensors.append(tensor | known | {"mem_type": {"asis": _DEVICE if argument else _UB}})
        raw = {"rawmagic": magic, "datatype": dtype, "format": 0, "rawshape": shape}
        self.raw_tensors.append(raw | {"symbol": argument})
        return magic

    def operation(
        self, opcode: str, inputs: list[int], output: int, attr: Any = None, **attributes: int
    ) -> int:
        self.operations.append(
            {
                "opmagic": 10_000 + len(self.operations),
                "opcode": opcode,
                "ioperands": inputs,
                "ooperands": [output],
                "op_attr": {f"op_attr_{name}": value for name, value in attributes.items()},
                "attr": attr or [],
                "semantic_label": [self.scope],
            }
        )
        return output


def _function(is_inferred: bool) -> dict[str, Any]:
    build = _Builder(is_inferred)
    ids = build.tensor([-1], [_TOKENS], _INT32, "ids")
    table = build.tensor(
        [_VOCABULARY, _WIDTH], [_number(_VOCABULARY), _number(_WIDTH)], _FLOAT, "table"
    )
    result = build.tensor([-1, _WIDTH], [_TOKENS, _number(_WIDTH)], _FLOAT, "out")
    for tile in range(_TILES):
        _add_tile(build, tile, ids, table, result)
    return {
        "func_magicname": _FUNCTION,
        "hash": "8",
        "graphtype": 1,
        "operations": build.operations,
        "tensors": build.tensors,
        "rawtensors": build.raw_tensors,
    }


def _add_tile(build: _Builder, tile: int, ids: int, table: int, result: int) -> None:
    offset: _Code = [2, 3, *_FIRST_TOKEN, *_number(tile * _TILE)]
    rows = _call(
        "RUNTIME_GetViewValidShapeDim", _TOKENS_IN_TURN, _number(tile * _TILE), _number(_TILE)
    )

    def step(opcode: str, inputs: list[int], width: int = _WIDTH, **attributes: int) -> int:
        output = build.tensor([_TILE, width], [rows, _number(width)], _FLOAT)
        return build.operation(opcode, inputs, output, **attributes)

    build.scope = f"tile{tile}/lookup"
    reading = _copy(False, [offset], [_number(_TILE)], [_TOKENS], [rows])
    some_ids = build.operation("COPY_IN", [ids], build.tensor([_TILE], [rows], _INT32), reading)
    scores = step("GATHER", [table, some_ids], axis=0)
    build.scope = f"tile{tile}/softmax"
    powers = step("EXP", [step("SUB", [scores, step("ROWMAX_SINGLE", [scores], 1, AXIS=1)])])
    shares = step("DIV", [powers, step("ROWSUM_SINGLE", [powers], 1, AXIS=1)])
    build.scope = f"tile{tile}"
    width = _number(_WIDTH)
    writing = _copy(
        True, [offset, _number(0)], [_number(_TILE), width], [_TOKENS, width], [rows, width]
    )
    build.operation("COPY_OUT", [shares], result, writing)


def _copy(
    is_out: bool, offsets: list[_Code], tile: list[_Code], whole: list[_Code], valid: list[_Code]
) -> list[Any]:
    def immediates(codes: list[_Code]) -> list[Any]:
        return [slot for code in codes for slot in (1, code)]

    placement = immediates(offsets + tile + whole)
    return [int(is_out), _UB, len(offsets), *placement, len(valid), *immediates(valid)]
