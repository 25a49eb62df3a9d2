"""A numba value type for one float32 per label, which LLVM keeps in vector registers.

numba does not vectorise loops as short as a label set by itself. A row's width is part of its array's
dtype, so kernels compile once for each number of labels, to whatever vectors the processor has.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 16
EXP_FLOOR = -60.0
"""Below this, `exp` is exactly 0. That keeps slow denormal numbers out of the kernels."""
FLAGS = ("contract", "reassoc", "nsz")
INT = ir.IntType(32)


def zeros(count: int, labels: int) -> np.ndarray:
    """A (count, width) array whose rows start on cache lines. `width` is `labels`, rounded up."""
    width = -(-labels // LANES) * LANES
    memory = np.zeros(count * width + LANES, dtype=np.float32)
    skip = -memory.ctypes.data % (4 * LANES) // 4
    return memory[skip : skip + count * width].reshape(count, width)


def padded(values: np.ndarray) -> np.ndarray:
    """The values' last axis as rows, filled up with zeros."""
    labels = values.shape[-1]
    array = zeros(values.size // labels, labels)
    array[:, :labels] = values.reshape(-1, labels)
    return array


def rows(array: np.ndarray) -> np.ndarray:
    """The view of such an array that kernels take.

    Rows are byte strings, not records: numba names a record type by a counter, so kernels that two processes
    had cached for different widths could share a symbol.
    """
    return array.view(f"S{4 * array.shape[1]}")[:, 0]


def constant(count: int) -> np.ndarray:
    """A number for a kernel's `unwrap`. It is part of the type, so the compiler unrolls loops over it."""
    return np.empty(0, dtype=f"S{count}")


def _unwrap(_: Any, number: Any) -> Any:
    return types.intp(number), lambda context, *_: context.get_constant(types.intp, number.dtype.count)


unwrap: Any = intrinsic(_unwrap)


class Row(types.Type):
    def __init__(self, width: int) -> None:
        self.vector = ir.VectorType(ir.FloatType(), width)
        super().__init__(f"Row{width}")


@register_model(Row)
class _RowModel(models.PrimitiveModel):
    def __init__(self, manager: Any, row: Row) -> None:
        super().__init__(manager, row, row.vector)


def _operation(result: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    """Make a numba function of `emit(builder, *arguments)`. `result` maps argument types to its type.

    An array reaches `emit` as a pointer to its rows, and a float as a row that repeats it.
    """

    def decorate(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            arguments = []
            for kind, value in zip(signature.args, values, strict=True):
                if isinstance(kind, types.Array):
                    data = context.make_array(kind)(context, builder, value).data
                    value = builder.bitcast(data, _row_of(kind).vector.as_pointer())
                elif isinstance(kind, types.Float):
                    value = _repeat(builder, context.cast(builder, value, kind, types.float32), values[0].type)
                elif isinstance(kind, types.Integer):
                    value = context.cast(builder, value, kind, types.intp)
                arguments.append(value)
            return emit(builder, *arguments)

        typers = {
            1: lambda _, a: (result(a)(a), generate),
            2: lambda _, a, b: (result(a)(a, b), generate),
            3: lambda _, a, b, c: (result(a)(a, b, c), generate),
        }
        return intrinsic(typers[emit.__code__.co_argcount - 1])

    return decorate


def _row_of(array: Any) -> Row:
    return Row(array.dtype.count // 4)


def _address(builder: Any, array: Any, index: Any) -> Any:
    """Counted in floats, since LLVM rounds a vector's own size up to a power of two."""
    floats = builder.bitcast(array, ir.FloatType().as_pointer())
    return builder.bitcast(builder.gep(floats, [builder.mul(index, index.type(array.type.pointee.count))]), array.type)


def _repeat(builder: Any, scalar: Any, vector: Any) -> Any:
    first = builder.insert_element(ir.Constant(vector, None), scalar, INT(0))
    return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(INT, vector.count), None))


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _reduce(builder: Any, name: str, *arguments: Any) -> Any:
    signature = ir.FunctionType(ir.FloatType(), [argument.type for argument in arguments])
    full_name = f"llvm.vector.reduce.{name}.v{arguments[-1].type.count}f32"
    function = cgutils.get_or_insert_function(builder.module, signature, full_name)
    return builder.call(function, arguments, fastmath=(*FLAGS, "nnan"))


@_operation(_row_of)
def load(builder: Any, array: Any, index: Any) -> Any:
    return builder.load(_address(builder, array, index), align=4)


@_operation(lambda _: types.none)
def store(builder: Any, array: Any, index: Any, row: Any) -> None:
    builder.store(row, _address(builder, array, index), align=4)


@_operation(lambda _: types.float32)
def lane(builder: Any, array: Any, index: Any, label: Any) -> Any:
    row = builder.bitcast(_address(builder, array, index), ir.FloatType().as_pointer())
    return builder.load(builder.gep(row, [label]))


@_operation(lambda _: types.float32)
def total(builder: Any, row: Any) -> Any:
    return _reduce(builder, "fadd", ir.FloatType()(-0.0), row)


@_operation(lambda _: types.float32)
def largest(builder: Any, row: Any) -> Any:
    return _reduce(builder, "fmax", row)


@_operation(lambda row: row)
def maximum(builder: Any, a: Any, b: Any) -> Any:
    return _larger(builder, a, b)


@_operation(lambda row: row)
def exp(builder: Any, row: Any) -> Any:
    """For values up to 0: 2**n through the exponent bits, times a Taylor series for the remainder."""

    def filled(value: float, kind: Any = row.type) -> Any:
        return ir.Constant(kind, [value] * kind.count)

    integers = ir.VectorType(INT, row.type.count)
    x = _larger(builder, row, filled(EXP_FLOOR))
    n = builder.fptosi(builder.fsub(builder.fmul(x, filled(1 / math.log(2))), filled(0.5)), integers)
    rest = builder.fsub(x, builder.fmul(builder.sitofp(n, row.type), filled(math.log(2)), flags=FLAGS), flags=FLAGS)
    series = filled(1 / math.factorial(6))
    for power in reversed(range(6)):
        product = builder.fmul(series, rest, flags=("contract",))
        series = builder.fadd(product, filled(1 / math.factorial(power)), flags=("contract",))
    bits = builder.add(builder.bitcast(series, integers), builder.shl(n, filled(23, integers)))
    above_floor = builder.fcmp_ordered(">", row, filled(EXP_FLOOR))
    return builder.select(above_floor, builder.bitcast(bits, row.type), filled(0.0))


def _define(symbol: Callable[..., Any], instruction: str) -> None:
    """`row <symbol> row` and `row <symbol> float`."""
    apply = _operation(lambda row: row)(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=FLAGS))
    overload(symbol)(lambda a, b: (lambda a, b: apply(a, b)) if isinstance(a, Row) else None)


for _symbol, _instruction in ((operator.add, "fadd"), (operator.sub, "fsub"), (operator.mul, "fmul")):
    _define(_symbol, _instruction)
