"""PyPTO's encoding of symbolic sizes: a flat array in prefix order."""

from ascend_viewer.analysis.graphs.dims import (
    MAX_DEPTH,
    MAX_TERMS,
    UNREADABLE,
    Dim,
    Shape,
    UnreadableSize,
    apply,
    dim_text,
    symbol,
)
from ascend_viewer.model.graph import Code

_INTEGER, _SYMBOL, _OPERATION = 0, 1, 2
_PLUS, _MINUS, _NOT = 0, 1, 2
_CALL = 16
_BINARY = dict(
    enumerate(("+", "-", "*", "/", "%", "==", "!=", "<", "<=", ">", ">=", "min", "max"), start=3)
) | {19: "&&", 20: "||"}
_COUNTED = {17: "min", 18: "max"}
_ASSOCIATIVE = ("+", "min", "max")

_VIEW = "RUNTIME_GetViewValidShapeDim"
_INPUT_SIZE = "RUNTIME_GetInputShapeDim"


class Decoder:
    """Decodes each distinct array once, and remembers what it met."""

    def __init__(self) -> None:
        self.symbols: dict[str, str] = {}
        """The name that each symbol is shown under, by how the dump spells it."""
        self.unreadable = 0
        self._dims: dict[Code, Dim] = {}

    def shape(self, codes: tuple[Code, ...]) -> Shape:
        return tuple(map(self.dim, codes))

    def dim(self, code: Code) -> Dim:
        if code not in self._dims:
            try:
                self._dims[code] = _Reader(code, self.symbols).whole()
            except UnreadableSize:
                self._dims[code] = symbol(UNREADABLE)
                self.unreadable += 1
        return self._dims[code]


class _Reader:
    def __init__(self, code: Code, symbols: dict[str, str]) -> None:
        self._code = code
        self._at = 0
        self._symbols = symbols

    def whole(self) -> Dim:
        # A term takes two slots, or three where its operands are counted.
        if len(self._code) > 3 * MAX_TERMS:
            raise UnreadableSize
        dim = self._expression(0)
        if self._at != len(self._code):
            raise UnreadableSize
        return dim

    def _expression(self, depth: int) -> Dim:
        kind = self._integer()
        if kind == _INTEGER:
            unsigned = self._integer()
            return apply("+", unsigned - 2**64 if unsigned >= 2**63 else unsigned)
        if kind == _SYMBOL:
            name = self._name()
            return self._symbol(name, name)
        if kind != _OPERATION or depth >= MAX_DEPTH:
            raise UnreadableSize
        opcode = self._integer()
        if opcode == _CALL:
            return self._call(depth + 1)
        if opcode in (_PLUS, _MINUS, _NOT):
            operand = self._expression(depth + 1)
            return apply({_PLUS: "+", _MINUS: "-", _NOT: "=="}[opcode], 0, operand)
        return self._operation(opcode, depth + 1)

    def _operation(self, opcode: int, depth: int) -> Dim:
        operation = _BINARY.get(opcode) or _COUNTED.get(opcode)
        if operation is None:
            raise UnreadableSize
        wanted = self._operand_count(opcode)
        operands: list[Dim] = []
        while len(operands) < wanted:
            # Older releases chain one `max` for each tile; read as one, it nests no deeper.
            ahead = self._code[self._at : self._at + 2]
            if operation in _ASSOCIATIVE and ahead == (_OPERATION, opcode):
                self._at += 2
                wanted += self._operand_count(opcode) - 1
            else:
                operands.append(self._expression(depth))
        return apply(operation, *operands)

    def _operand_count(self, opcode: int) -> int:
        count = 2 if opcode in _BINARY else self._integer()
        if count < 1:
            raise UnreadableSize
        return count

    def _call(self, depth: int) -> Dim:
        count = self._operand_count(_CALL) - 1
        if self._integer() != _SYMBOL:
            raise UnreadableSize
        function = self._name()
        arguments = [self._expression(depth) for _argument in range(count)]
        if function == _VIEW and count == 3:
            return apply("view", *arguments)
        words = list(map(dim_text, arguments))
        spelling = f"{function}({', '.join(words)})"
        if function == _INPUT_SIZE and count == 2:
            return self._symbol(spelling, f"{words[0].removeprefix('ARG_')}.shape[{words[1]}]")
        return self._symbol(spelling, spelling)

    def _symbol(self, spelling: str, name: str) -> Dim:
        self._symbols[spelling] = name
        return symbol(name)

    def _integer(self) -> int:
        slot = self._next()
        if not isinstance(slot, int):
            raise UnreadableSize
        return slot

    def _name(self) -> str:
        slot = self._next()
        if not isinstance(slot, str) or not slot:
            raise UnreadableSize
        return slot

    def _next(self) -> int | str:
        if self._at >= len(self._code):
            raise UnreadableSize
        self._at += 1
        return self._code[self._at - 1]
