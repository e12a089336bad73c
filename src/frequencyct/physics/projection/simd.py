"""A SIMD vector of float32 for Numba kernels, with arithmetic and a fast lookup in a table.

Numba cannot vectorise a loop that looks values up, and a processor's own gather is slow. But
neighbouring pixels or rays want neighbouring entries, and those can be loaded as two vectors and
permuted. Arrays are C-ordered float32, and their indices are flat.
"""

import operator
import os
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, models, overload, register_model

_GENERIC = os.environ.get("NUMBA_CPU_NAME", "").lower() == "generic"
_FEATURES = os.environ.get("NUMBA_CPU_FEATURES", "" if _GENERIC else get_host_cpu_features())
_AVX512, _AVX2 = (name in _FEATURES.split(",") for name in ("+avx512f", "+avx2"))
LANES = 16 if _AVX512 else 8

Vector = Any
"""A vector, as a kernel's annotations name it."""

_INT, _FLOATS = ir.IntType(32), ir.VectorType(ir.FloatType(), LANES)
_INTS = ir.VectorType(_INT, LANES)


class _VectorType(types.Type):
    """Numba's type for a vector."""


_VECTOR = _VectorType(f"float32x{LANES}")
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _spread(builder: Any, value: Any) -> Any:
    """Put a number in every lane."""
    one = builder.insert_element(ir.VectorType(value.type, LANES)(ir.Undefined), value, _INT(0))
    return builder.shuffle_vector(one, one, _INTS([0] * LANES))


def _call(builder: Any, name: str, *values: Any) -> Any:
    kind = ir.FunctionType(_FLOATS, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def _operands(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """Turn numbers into vectors."""
    return [
        x if kind == _VECTOR else _spread(builder, context.cast(builder, x, kind, types.float32))
        for x, kind in zip(values, signature.args, strict=True)
    ]


def _unary(build: Callable[[Any, Any], Any]) -> Any:
    def typed(_: Any, x: Any) -> Any:
        return _VECTOR(x), lambda *call: build(call[1], *_operands(*call))

    return intrinsic(typed)


def _binary(build: Callable[[Any, Any, Any], Any]) -> Any:
    def typed(_: Any, x: Any, y: Any) -> Any:
        return _VECTOR(x, y), lambda *call: build(call[1], *_operands(*call))

    return intrinsic(typed)


def _define(operation: Any, instruction: str) -> None:
    compute = _binary(lambda builder, x, y: getattr(builder, instruction)(x, y, flags=["contract"]))
    overload(operation)(lambda x, y: (lambda x, y: compute(x, y)) if _VECTOR in (x, y) else None)


for _name, _instruction in dict(add="fadd", sub="fsub", mul="fmul", truediv="fdiv").items():
    _define(getattr(operator, _name), _instruction)

vector = _unary(lambda _, x: x)
floor, sqrt, absolute = (
    _unary(lambda builder, x, name=name: _call(builder, f"llvm.{name}.v{LANES}f32", x))  # type: ignore[misc]
    for name in ("floor", "sqrt", "fabs")
)
# Both turn NaN into the bound, so that a bounded index is always safe.
at_least = _binary(lambda builder, x, y: builder.select(builder.fcmp_ordered(">", x, y), x, y))
at_most = _binary(lambda builder, x, y: builder.select(builder.fcmp_ordered("<", x, y), x, y))


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    return builder.gep(context.make_array(kind)(context, builder, array).data, [index])


def _loaded(builder: Any, address: Any) -> Any:
    return builder.load(builder.bitcast(address, _FLOATS.as_pointer()), align=4)


def _load(_: Any, array: Any, index: Any) -> Any:
    """Return the vector that starts at this index."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return _loaded(builder, _address(context, builder, array, *values))

    return _VECTOR(array, types.intp), generate


def _store(_: Any, array: Any, index: Any, x: Any) -> Any:
    """Write a vector, starting at this index."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        address = _address(context, builder, array, *values[:2])
        builder.store(values[2], builder.bitcast(address, _FLOATS.as_pointer()), align=4)

    return types.void(array, types.intp, _VECTOR), generate


def _gathered(builder: Any, table: Any, cells: Any) -> Any:
    result = _FLOATS(ir.Undefined)
    for lane in map(_INT, range(LANES)):
        entry = builder.load(builder.gep(table, [builder.extract_element(cells, lane)]))
        result = builder.insert_element(result, entry, lane)
    return result


def _permuted(builder: Any, window: Any, cells: Any) -> Any:
    if not _AVX2:
        return _gathered(builder, window, builder.and_(cells, _INTS([2 * LANES - 1] * LANES)))
    low, high = (_loaded(builder, builder.gep(window, [_INT(at)])) for at in (0, LANES))
    if _AVX512:
        return _call(builder, "llvm.x86.avx512.vpermi2var.ps.512", low, cells, high)
    halves = (_call(builder, "llvm.x86.avx2.permps", half, cells) for half in (low, high))
    return builder.select(builder.icmp_signed("<", cells, _INTS([LANES] * LANES)), *halves)


def _look_up(_: Any, array: Any, start: Any, cells: Any, step: Any, near: Any) -> Any:
    """Return `array[start + cells + step]` for a vector of whole numbers.

    If `near`, only the 2 × LANES entries from `start` on are read, and the array must hold them. A
    cell that lies outside them gets any one of them.
    """

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        table, (cells, step, near) = _address(context, builder, array, *values[:2]), values[2:]
        cells = builder.add(builder.fptosi(cells, _INTS), _spread(builder, step))
        result = cgutils.alloca_once(builder, _FLOATS)
        with builder.if_else(near, likely=True) as branches:
            for branch, fetch in zip(branches, (_permuted, _gathered), strict=True):
                with branch:
                    builder.store(fetch(builder, table, cells), result)
        return builder.load(result)

    return _VECTOR(array, types.intp, _VECTOR, types.int32, types.boolean), generate


load: Any = intrinsic(_load)
store: Any = intrinsic(_store)
look_up: Any = intrinsic(_look_up)
