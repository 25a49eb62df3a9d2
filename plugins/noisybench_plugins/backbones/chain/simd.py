"""`Vector`, a numba value type for 16 floats, which LLVM keeps in vector registers.

Why it exists: the CRF works on 16 sentences at once, one in each lane of a vector. numba does not vectorise loops
that short by itself. The kernels compile once, to whatever vectors the processor has.

What it depends on: `numba.core.cgutils`, `make_array` and the `_nrt` option, which are private to numba. That is
why pyproject.toml bounds numba's version. To raise the bound, run tests/plugins/test_crf.py, which checks every
kernel against enumeration, and tests/benchmarks/test_crf_speed.py.

To add an operation, write a function that emits its LLVM instructions, as `maximum` does, and decorate it with
`_operation`. Kernels recompile by themselves after any edit in this folder.
"""

import math
import operator
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

import noisybench as nb

LANES = 16
EXP_FLOOR = -60.0
"""Below this, `exp` is exactly 0. That keeps slow denormal numbers out of the kernels."""
FLAGS = ("contract", "nsz")
INT = ir.IntType(32)
FLOATS, INTEGERS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(INT, LANES)
THIS_CODE = nb.digest(*(file.read_text(encoding="utf-8") for file in sorted(Path(__file__).parent.glob("*.py"))))[:8]


def kernel(function: Any, **options: Any) -> Any:
    """Compile a function that uses vectors. It must not allocate, since reference counting is switched off."""
    # numba's disk cache goes by the function's name and notices edits to the function's own file only.
    function.__qualname__ += f"_{THIS_CODE}"
    return nb.compiled(function, nogil=True, _nrt=False, no_cfunc_wrapper=True, **options)


step = partial(kernel, no_cpython_wrapper=True, forceinline=True)
"""A part of a kernel. It compiles sooner, but Python must not call it."""


def zeros(count: int, columns: int = LANES) -> np.ndarray:
    """A float32 array whose rows start on cache lines. `columns` is rounded up to whole vectors."""
    width = -(-columns // LANES) * LANES
    memory = np.zeros(count * width + LANES, dtype=np.float32)
    skip = -memory.ctypes.data % (4 * LANES) // 4
    return memory[skip : skip + count * width].reshape(count, width)


def padded(values: np.ndarray) -> np.ndarray:
    """A matrix as such an array, filled up with zeros."""
    array = zeros(*values.shape)
    array[:, : values.shape[1]] = values
    return array


class Vector(types.Type):
    pass


VECTOR = Vector("Vector")
ADDRESS = types.CPointer(VECTOR)


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        super().__init__(manager, kind, FLOATS)


def _operation(result: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make a numba function of `emit(builder, *arguments)`, whose type is `result`.

    To `emit`, a float is a vector that repeats it, and an array is the address of its first vector.
    """

    def decorate(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return emit(builder, *map(partial(_argument, context, builder), signature.args, values))

        typers = {
            0: lambda _: (result(), generate),
            1: lambda _, a: (result(a), generate),
            2: lambda _, a, b: (result(a, b), generate),
            3: lambda _, a, b, c: (result(a, b, c), generate),
        }
        return intrinsic(typers[emit.__code__.co_argcount - 1])

    return decorate


def _argument(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.Array):
        return builder.bitcast(context.make_array(kind)(context, builder, value).data, FLOATS.as_pointer())
    if isinstance(kind, types.Float):
        scalar = context.cast(builder, value, kind, types.float32)
        first = builder.insert_element(ir.Constant(FLOATS, None), scalar, INT(0))
        return builder.shuffle_vector(first, first, ir.Constant(INTEGERS, None))
    return context.cast(builder, value, kind, types.intp) if isinstance(kind, types.Integer) else value


def _filled(value: float, kind: Any = FLOATS) -> Any:
    return ir.Constant(kind, [value] * LANES)


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@_operation(VECTOR)
def repeat(builder: Any, number: Any) -> Any:
    return number


@_operation(ADDRESS)
def new_square(builder: Any) -> Any:
    """Room for 16 vectors. It is in registers as far as they go, if its indices are known when compiling."""
    return cgutils.alloca_once(builder, FLOATS, size=LANES)


@_operation(ADDRESS)
def row_of(builder: Any, array: Any, row: Any, row_bytes: Any) -> Any:
    """The address of a row, to use like an array. Counting in bytes saves an instruction on each of many rows."""
    as_bytes = builder.bitcast(array, ir.IntType(8).as_pointer())
    return builder.bitcast(builder.gep(as_bytes, [builder.mul(row, row_bytes)]), FLOATS.as_pointer())


@_operation(VECTOR)
def load(builder: Any, array: Any, index: Any) -> Any:
    """`index` counts vectors from the start of a contiguous float32 array, whatever its shape."""
    return builder.load(builder.gep(array, [index]), align=4)


@_operation(types.none)
def store(builder: Any, array: Any, index: Any, vector: Any) -> None:
    builder.store(vector, builder.gep(array, [index]), align=4)


@_operation(types.none)
def add_to(builder: Any, array: Any, index: Any, vector: Any) -> None:
    address = builder.gep(array, [index])
    builder.store(builder.fadd(builder.load(address, align=4), vector, flags=FLAGS), address, align=4)


@_operation(types.none)
def prefetch(builder: Any, array: Any, index: Any) -> None:
    """Start fetching a vector into the cache, without waiting for it."""
    address = builder.gep(array, [index])
    signature = ir.FunctionType(ir.VoidType(), [address.type, INT, INT, INT])
    function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
    for_reading, keep_longest, is_data = INT(0), INT(3), INT(1)
    builder.call(function, [address, for_reading, keep_longest, is_data])


@_operation(types.float32)
def total(builder: Any, vector: Any) -> Any:
    signature = ir.FunctionType(ir.FloatType(), [ir.FloatType(), FLOATS])
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.vector.reduce.fadd.v{LANES}f32")
    return builder.call(function, [ir.FloatType()(-0.0), vector], fastmath=(*FLAGS, "reassoc"))


@_operation(VECTOR)
def maximum(builder: Any, a: Any, b: Any) -> Any:
    return _larger(builder, a, b)


@_operation(VECTOR)
def where_equal(builder: Any, a: Any, b: Any, values: Any) -> Any:
    """The values in the lanes where a equals b, and 0 in the others."""
    return builder.select(builder.fcmp_ordered("==", a, b), values, _filled(0.0))


@_operation(VECTOR)
def exp(builder: Any, vector: Any) -> Any:
    """For values up to 0: 2**n through the exponent bits, times a Taylor series for the remainder."""
    x = _larger(builder, vector, _filled(EXP_FLOOR))
    in_twos = builder.fmul(x, _filled(1 / math.log(2)), flags=FLAGS)
    n = builder.fptosi(builder.fsub(in_twos, _filled(0.5), flags=FLAGS), INTEGERS)
    rest = builder.fsub(x, builder.fmul(builder.sitofp(n, FLOATS), _filled(math.log(2)), flags=FLAGS), flags=FLAGS)
    series = _filled(1 / math.factorial(6))
    for power in reversed(range(6)):
        product = builder.fmul(series, rest, flags=FLAGS)
        series = builder.fadd(product, _filled(1 / math.factorial(power)), flags=FLAGS)
    bits = builder.add(builder.bitcast(series, INTEGERS), builder.shl(n, _filled(23, INTEGERS)))
    above_floor = builder.fcmp_ordered(">", vector, _filled(EXP_FLOOR))
    return builder.select(above_floor, builder.bitcast(bits, FLOATS), _filled(0.0))


@_operation(types.none)
def transpose(builder: Any, square: Any) -> None:
    addresses = [builder.gep(square, [INT(row)]) for row in range(LANES)]
    vectors = [builder.load(address, align=4) for address in addresses]
    # Swap the two corners off the diagonal in each square of 2 × 2, then of 4 × 4, and so on.
    for side in (1, 2, 4, 8):
        upper = [lane + LANES - side if lane & side else lane for lane in range(LANES)]
        lower = [lane + side for lane in upper]
        for row in (row for row in range(LANES) if not row & side):
            pair = vectors[row], vectors[row + side]
            vectors[row] = builder.shuffle_vector(*pair, ir.Constant(INTEGERS, upper))
            vectors[row + side] = builder.shuffle_vector(*pair, ir.Constant(INTEGERS, lower))
    for vector, address in zip(vectors, addresses, strict=True):
        builder.store(vector, address, align=4)


def _define(symbol: Callable[..., Any], instruction: str) -> None:
    """`vector <symbol> vector` and `vector <symbol> float`."""
    apply = _operation(VECTOR)(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=FLAGS))
    overload(symbol)(lambda a, b: (lambda a, b: apply(a, b)) if a == VECTOR else None)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
