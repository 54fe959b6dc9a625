"""SIMD plumbing for Numba: tiles of vector registers, and pointers to load them from.

A tile is a small matrix whose entries are vector registers. Arithmetic on tiles broadcasts as in
NumPy, so a column times a row is an outer product. Shapes are compile-time constants, and every
operation is unrolled.
"""

import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from redescent.engines.compiling import processor
from redescent.engines.fused.layout import BLOCK


def _vector_unit() -> tuple[int, int]:
    """The floats in a register, and the number of registers."""
    if processor().triple.startswith(("aarch64", "arm64")):
        return 4, 32  # NEON
    return (16, 32) if "+avx512f" in processor().features else (8, 16)


LANES, REGISTERS = _vector_unit()
GROUP = LANES // BLOCK
"""Lanes for each of BLOCK units that share a register."""

Pointer = Any  # to float32, in compiled code
_POINTER = types.CPointer(types.float32)
_FLOAT, _INDEX = ir.FloatType(), ir.IntType(32)
intrinsic: Any = extending.intrinsic  # callers do not pass the first argument
_literal = intrinsic(prefer_literal=True)


class Tile(types.Type):
    def __init__(self, rows: int, columns: int, lanes: int = LANES) -> None:
        self.rows, self.columns, self.lanes = rows, columns, lanes
        self.register = ir.VectorType(_FLOAT, lanes)
        self.cells = [(i, j) for i in range(rows) for j in range(columns)]
        super().__init__(f"Tile({rows}, {columns}, {lanes})")


@register_model(Tile)
class _TileModel(models.PrimitiveModel):
    def __init__(self, manager: Any, tile: Tile) -> None:
        super().__init__(manager, tile, ir.ArrayType(tile.register, len(tile.cells)))


def _shuffle(builder: Any, a: Any, b: Any, lanes: Any) -> Any:
    lanes = list(lanes)
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(_INDEX, len(lanes)), lanes))


def _splat(builder: Any, number: Any, tile: Tile) -> Any:
    first = builder.insert_element(tile.register(None), number, _INDEX(0))
    return _shuffle(builder, first, first, [0] * tile.lanes)


def _at(builder: Any, pointer: Any, *steps: tuple[Any, int]) -> Any:
    for step, times in steps:
        if times:
            pointer = builder.gep(pointer, [builder.mul(step, step.type(times))])
    return pointer


def _load(builder: Any, pointer: Any, tile: Tile) -> Any:
    return builder.load(builder.bitcast(pointer, tile.register.as_pointer()), align=4)


def _column(builder: Any, tile: Tile, value: Any, j: int) -> list[Any]:
    return [builder.extract_value(value, i * tile.columns + j) for i in range(tile.rows)]


def _cell_by_cell(tile: Tile, cell: Callable[..., Any]) -> Callable[..., Any]:
    """Code that builds a tile from `cell(builder, i, j, *arguments)`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        cells = [cell(builder, *at, *arguments) for at in tile.cells]
        return cgutils.pack_array(builder, cells, tile.register)

    return generate


# Pointers


@intrinsic
def address(typing: Any, array: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.make_array(array)(context, builder, arguments[0]).data

    return _POINTER(array), generate


@type_callable(operator.add)
def _type_offset(context: Any) -> Any:
    return lambda a, b: _POINTER if a == _POINTER and b == types.int64 else None


@lower_builtin(operator.add, _POINTER, types.int64)
def _offset(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.gep(arguments[0], [arguments[1]])


# Loads and stores


@_literal
def zeros(typing: Any, rows: Any, columns: Any) -> Any:
    tile = Tile(rows.literal_value, columns.literal_value)
    return tile(rows, columns), _cell_by_cell(tile, lambda *_: tile.register(None))


@_literal
def vector(typing: Any, pointer: Any, lanes: Any) -> Any:
    """One register of consecutive floats."""
    tile = Tile(1, 1, lanes.literal_value)
    return tile(pointer, lanes), _cell_by_cell(tile, lambda b, i, j, at, _: _load(b, at, tile))


@_literal
def load(typing: Any, pointer: Any, rows: Any, row_step: Any, columns: Any, step: Any) -> Any:
    """A tile whose rows start `row_step` floats apart, and its columns `step` apart."""
    tile = Tile(rows.literal_value, columns.literal_value)

    def cell(builder: Any, i: int, j: int, at: Any, _: Any, down: Any, __: Any, right: Any) -> Any:
        return _load(builder, _at(builder, at, (down, i), (right, j)), tile)

    return tile(pointer, rows, types.int64, columns, types.int64), _cell_by_cell(tile, cell)


@_literal
def spread(typing: Any, pointer: Any, rows: Any, step: Any, count: Any) -> Any:
    """A column of registers, each filled with repeats of `count` consecutive floats."""
    tile, piece = Tile(rows.literal_value, 1), Tile(1, 1, count.literal_value)

    def cell(builder: Any, i: int, j: int, at: Any, _: Any, down: Any, __: Any) -> Any:
        floats = _load(builder, _at(builder, at, (down, i)), piece)
        return _shuffle(builder, floats, floats, (lane % piece.lanes for lane in range(LANES)))

    return tile(pointer, rows, types.int64, count), _cell_by_cell(tile, cell)


@intrinsic
def store(typing: Any, pointer: Any, tile: Any, row_step: Any = None) -> Any:
    """Write a tile's rows `row_step` floats apart."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        start, value, down = arguments
        for k, (i, j) in enumerate(tile.cells):
            at = _at(builder, start, (down, i), (down.type(tile.lanes), j))
            at = builder.bitcast(at, tile.register.as_pointer())
            builder.store(builder.extract_value(value, k), at, align=4)

    return types.void(pointer, tile, types.int64), generate


@intrinsic
def gathered(typing: Any, pointer: Any, step: Any, rows: Any, first: Any) -> Any:
    """A column whose i-th register holds, in lane k, the float at rows[first + k]·step + i."""
    tile, piece = Tile(BLOCK, 1), Tile(1, 1, BLOCK)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start, down, array, at = arguments
        indices = builder.gep(context.make_array(rows)(context, builder, array).data, [at])

        def joined(lanes: range) -> Any:
            if len(lanes) == 1:
                row = builder.load(builder.gep(indices, [_INDEX(lanes[0])]))
                return _load(builder, builder.gep(start, [builder.mul(row, down)]), piece)
            a, b = joined(lanes[: len(lanes) // 2]), joined(lanes[len(lanes) // 2 :])
            return _shuffle(builder, a, b, range(2 * a.type.count))

        def mixed(a: Any, b: Any, picks: tuple[int, ...]) -> Any:
            """The same picks from each BLOCK lanes, where those of b count from BLOCK."""
            offsets = [pick % BLOCK + pick // BLOCK * LANES for pick in picks]
            return _shuffle(builder, a, b, (g + k for g in range(0, LANES, BLOCK) for k in offsets))

        a, b, c, d = (joined(range(k, LANES, BLOCK)) for k in range(BLOCK))
        columns = [
            mixed(mixed(a, b, pairs), mixed(c, d, pairs), half)
            for pairs in ((0, 4, 1, 5), (2, 6, 3, 7))
            for half in ((0, 1, 4, 5), (2, 3, 6, 7))
        ]
        return cgutils.pack_array(builder, columns, tile.register)

    return tile(pointer, types.int64, rows, types.int64), generate


@intrinsic
def store_signs(typing: Any, pointer: Any, tile: Any) -> Any:
    """A bit for each positive lane. Register (i, j) has the place of the float j·LANES + i."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        for k, (i, j) in enumerate(tile.cells):
            register = builder.extract_value(arguments[1], k)
            positive = builder.fcmp_ordered(">", register, tile.register(None))
            at = builder.gep(arguments[0], [_INDEX(j * LANES + i)])
            bits = builder.bitcast(positive, ir.IntType(LANES))
            builder.store(bits, builder.bitcast(at, bits.type.as_pointer()))

    return types.void(pointer, tile), generate


@intrinsic
def where_signs(typing: Any, pointer: Any, tile: Any) -> Any:
    """A column of one register's copies, each zero but where `store_signs` has set a bit."""

    def cell(builder: Any, i: int, j: int, start: Any, value: Any) -> Any:
        at = builder.gep(start, [_INDEX(i)])
        if LANES == 16:  # AVX-512 loads bits straight into a mask
            bits = builder.load(builder.bitcast(at, ir.IntType(LANES).as_pointer()))
            positive = builder.bitcast(bits, ir.VectorType(ir.IntType(1), LANES))
        else:
            words = ir.VectorType(_INDEX, LANES)
            copies = builder.bitcast(_splat(builder, builder.load(at), tile), words)
            bits = builder.and_(copies, words([1 << k for k in range(LANES)]))
            positive = builder.icmp_unsigned("!=", bits, words(None))
        return builder.select(positive, builder.extract_value(value, 0), tile.register(None))

    return Tile(BLOCK, 1)(pointer, tile), _cell_by_cell(Tile(BLOCK, 1), cell)


@intrinsic
def prefetch(typing: Any, pointer: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [arguments[0].type, _INDEX, _INDEX, _INDEX])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [arguments[0], _INDEX(0), _INDEX(3), _INDEX(1)])  # read, keep, data

    return types.void(pointer), generate


# A register as a small matrix: BLOCK groups of GROUP lanes


@_literal
def fold(typing: Any, pointer: Any, rows: Any, row_step: Any, step: Any) -> Any:
    """A column of registers. The float at i·row_step + j·step fills group j of register i."""
    tile, down, right = Tile(rows.literal_value, 1), row_step.literal_value, step.literal_value
    span = Tile(1, 1, max(tile.rows * down, BLOCK * right))

    def cell(builder: Any, i: int, j: int, at: Any, *_: Any) -> Any:
        floats = _load(builder, at, span)
        lanes = (i * down + lane // GROUP * right for lane in range(LANES))
        return _shuffle(builder, floats, floats, lanes)

    return tile(pointer, rows, row_step, step), _cell_by_cell(tile, cell)


@intrinsic
def unfold(typing: Any, low: Any, high: Any) -> Any:
    """A column whose i-th register holds group i of `low`, group i of `high`, and zeros."""
    tile = Tile(BLOCK, 1)

    def cell(builder: Any, i: int, j: int, *pair: Any) -> Any:
        lanes = [start + i * GROUP + k for start in (0, LANES) for k in range(GROUP)]
        a, b = (builder.extract_value(one, 0) for one in pair)
        half = _shuffle(builder, a, b, lanes)
        return _shuffle(builder, half, half.type(None), range(LANES))

    return tile(low, high), _cell_by_cell(tile, cell)


@intrinsic
def swap_groups(typing: Any, tile: Any) -> Any:
    """Transpose BLOCK registers: group j of register i becomes group i of register j."""

    def cell(builder: Any, i: int, j: int, value: Any) -> Any:
        def take(a: Any, b: Any, groups: list[int]) -> Any:
            return _shuffle(builder, a, b, (g * GROUP + k for g in groups for k in range(GROUP)))

        a, b, c, d = (builder.extract_value(value, k) for k in range(BLOCK))
        half = [i // 2 * 2 + k for k in (0, 1, 4, 5)]
        return take(take(a, b, half), take(c, d, half), [i % 2 + k for k in (0, 2, 4, 6)])

    return tile(tile), _cell_by_cell(tile, cell)


@intrinsic
def append(typing: Any, tile: Any, column: Any) -> Any:
    result = Tile(tile.rows, tile.columns + 1)

    def cell(builder: Any, i: int, j: int, left: Any, right: Any) -> Any:
        source = (left, i * tile.columns + j) if j < tile.columns else (right, i)
        return builder.extract_value(*source)

    return result(tile, column), _cell_by_cell(result, cell)


# Arithmetic


def _broadcast(*operands: Any) -> Tile | None:
    tiles = [operand for operand in operands if isinstance(operand, Tile)]
    if not tiles:
        return None
    rows, columns = np.broadcast_shapes(*((tile.rows, tile.columns) for tile in tiles))
    return Tile(rows, columns, tiles[0].lanes)


def _lanewise(operation: Callable[..., Any]) -> Callable[..., Any]:
    """Code that applies `operation(builder, *registers)` to tiles and numbers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        result = signature.return_type

        def registers(kind: Any, value: Any) -> np.ndarray:
            if isinstance(kind, Tile):
                return np.array([_column(builder, kind, value, j) for j in range(kind.columns)]).T
            number = context.cast(builder, value, kind, types.float32)
            return np.array([[_splat(builder, number, result)]])

        operands = np.broadcast(*map(registers, signature.args, arguments, strict=True))
        cells = [operation(builder, *cell) for cell in operands]
        return cgutils.pack_array(builder, cells, result.register)

    return generate


def _define(function: Callable[..., Any], instruction: str) -> None:
    # `contract` lets a product and a sum become one fused multiply-add, and allows nothing else.
    code = _lanewise(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"]))
    type_callable(function)(lambda context: lambda a, b: _broadcast(a, b))
    for operands in (Tile, Tile), (Tile, types.Number), (types.Number, Tile):
        lower_builtin(function, *operands)(code)


_define(operator.add, "fadd")
_define(operator.iadd, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


def _call(builder: Any, name: str, *registers: Any) -> Any:
    register = registers[0].type
    kind = ir.FunctionType(register, [register] * len(registers))
    name = f"llvm.{name}.v{register.count}f32"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), registers)


def _from_llvm(name: str) -> Any:
    code = _lanewise(lambda builder, x: _call(builder, name, x))
    return intrinsic(lambda typing, tile: (tile(tile), code))


sqrt, log, absolute, rounded = map(_from_llvm, ("sqrt", "log", "fabs", "rint"))


@intrinsic
def with_sign(typing: Any, tile: Any, sign: Any) -> Any:
    return tile(tile, sign), _lanewise(lambda b, x, s: _call(b, "copysign", x, s))


@intrinsic
def power_of_two(typing: Any, tile: Any) -> Any:
    """2ⁿ for whole n from −126 to 127, and zero for −127."""
    bits = ir.VectorType(_INDEX, tile.lanes)

    def power(builder: Any, n: Any) -> Any:
        # This sum's last bits are n + 127, which is how the exponent of 2ⁿ is stored.
        exponent = builder.bitcast(builder.fadd(n, tile.register(2.0**23 + 127)), bits)
        return builder.bitcast(builder.shl(exponent, bits(23)), tile.register)

    return tile(tile), _lanewise(power)


@intrinsic
def polynomial(typing: Any, tile: Any, coefficients: Any) -> Any:
    """c₀ + c₁x + c₂x² + …, by Horner's rule."""

    def cell(builder: Any, i: int, j: int, value: Any, numbers: Any) -> Any:
        x, fused = builder.extract_value(value, i * tile.columns + j), ["contract"]
        singles = (builder.fptrunc(c, _FLOAT) for c in cgutils.unpack_tuple(builder, numbers))
        terms = [_splat(builder, c, tile) for c in singles][::-1]
        return reduce(lambda s, c: builder.fadd(builder.fmul(s, x, "", fused), c, "", fused), terms)

    return tile(tile, coefficients), _cell_by_cell(tile, cell)


@intrinsic
def maximum(typing: Any, floor: Any, tile: Any) -> Any:
    """It keeps the tile's NaN, so that a diverged run shows."""
    return tile(floor, tile), _lanewise(lambda b, f, x: b.select(b.fcmp_ordered(">", f, x), f, x))


@intrinsic
def where_positive(typing: Any, test: Any, tile: Any) -> Any:
    """`tile` where `test` is positive, and zero elsewhere."""
    zero = tile.register(None)
    code = _lanewise(lambda b, t, x: b.select(b.fcmp_ordered(">", t, zero), x, zero))
    return tile(test, tile), code


# Sums


def _merged(builder: Any, registers: list[Any]) -> Any:
    """Add neighbouring lanes, n at a time for n registers. Lane k takes from register k mod n."""
    lanes, bit = registers[0].type.count, 1
    while len(registers) > 1:
        own = [lane + lanes * bool(lane & bit) for lane in range(lanes)]
        other = [lane ^ bit for lane in own]
        registers = [
            builder.fadd(_shuffle(builder, a, b, own), _shuffle(builder, a, b, other))
            for a, b in zip(registers[::2], registers[1::2], strict=True)
        ]
        bit *= 2
    return registers[0]


@intrinsic
def totals(typing: Any, tile: Any) -> Any:
    """For each column, one register whose k-th lane is the sum of the column's k-th register."""

    def cell(builder: Any, i: int, j: int, value: Any) -> Any:
        total = _merged(builder, _column(builder, tile, value, j))
        while (half := total.type.count // 2) >= tile.rows:
            halves = (_shuffle(builder, total, total, range(k, k + half)) for k in (0, half))
            total = builder.fadd(*halves)
        return total

    result = Tile(1, tile.columns, tile.rows)
    return result(tile), _cell_by_cell(result, cell)


@intrinsic
def number(typing: Any, tile: Any) -> Any:
    """A tile's first float."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.extract_element(builder.extract_value(arguments[0], 0), _INDEX(0))

    return types.float32(tile), generate


@intrinsic
def group_totals(typing: Any, tile: Any) -> Any:
    """A row for each column of the tile: the sums of its first register's groups, and so on."""
    result = Tile(tile.columns, tile.rows // GROUP)

    def cell(builder: Any, i: int, j: int, value: Any) -> Any:
        cells = ((j * GROUP + k) * tile.columns + i for k in range(GROUP))
        sums = _merged(builder, [builder.extract_value(value, k) for k in cells])
        return _shuffle(builder, sums, sums, (k % BLOCK * GROUP + k // BLOCK for k in range(LANES)))

    return result(tile), _cell_by_cell(result, cell)


@intrinsic
def sum_rows(typing: Any, tile: Any) -> Any:
    """The sum of each column's registers, lane by lane."""

    def cell(builder: Any, i: int, j: int, value: Any) -> Any:
        add = partial(builder.fadd, flags=["contract"])
        return reduce(add, _column(builder, tile, value, j))

    result = Tile(1, tile.columns)
    return result(tile), _cell_by_cell(result, cell)


# Denormal numbers

FLUSH_DENORMALS = 0x8040
"""x86's flush-to-zero and denormals-are-zero bits. Dead units' moments decay into that range,
where some processors take a hundred times as long."""


@intrinsic
def swap_float_mode(typing: Any, mode: Any) -> Any:
    """Set the FLUSH_DENORMALS bits as in `mode`, and return what they were."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if not processor().triple.startswith("x86"):
            return arguments[0]
        word = cgutils.alloca_once(builder, _INDEX)

        def call(name: str) -> None:
            kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t])
            function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.x86.sse.{name}")
            builder.call(function, [builder.bitcast(word, cgutils.voidptr_t)])

        call("stmxcsr")
        before = builder.load(word)
        others = builder.and_(before, _INDEX(~FLUSH_DENORMALS))
        builder.store(builder.or_(others, arguments[0]), word)
        call("ldmxcsr")
        return builder.and_(before, _INDEX(FLUSH_DENORMALS))

    return types.int32(types.int32), generate
