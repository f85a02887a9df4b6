"""Short vectors for compiled code, with one lane per query.

numba keeps an array in memory. These stay in SIMD registers, which makes a sweep several times
faster. LLVM fits them to whatever the processor has.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

_FAST = ("contract", "nsz")


class Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Lanes({dtype}, {width})")


class _InRegisters(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        number = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(number, lanes.width))


register_model(Lanes)(_InRegisters)


def _row(context: Any, builder: Any, array_type: Any, array: Any, row: Any, lanes: Lanes) -> Any:
    start = context.make_array(array_type)(context, builder, array).data
    offset = builder.mul(row, row.type(lanes.width))
    pointer = builder.gep(start, [offset], inbounds=True)
    return builder.bitcast(pointer, context.get_value_type(lanes).as_pointer())


def _scaled(builder: Any, factor: Any, vector: Any) -> Any:
    first = builder.insert_element(vector, factor, ir.IntType(32)(0))
    zeros = ir.VectorType(ir.IntType(32), vector.type.count)(None)
    return builder.fmul(builder.shuffle_vector(first, first, zeros), vector, flags=_FAST)


def _load(_: Any, array: Any, row: Any, width: Any) -> Any:
    """array[row], where the tuple `width` has one item per column: its length is in its type."""
    lanes = Lanes(array.dtype, len(width))

    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        pointer = _row(context, builder, array, values[0], values[1], lanes)
        return builder.load(pointer, align=4, typ=context.get_value_type(lanes))

    return lanes(array, types.uint64, width), build


def _store(_: Any, array: Any, row: Any, lanes: Any) -> Any:
    """array[row] = lanes."""

    def build(context: Any, builder: Any, _: Any, values: Any) -> None:
        pointer = _row(context, builder, array, values[0], values[1], lanes)
        builder.store(values[2], pointer, align=4)

    return types.none(array, types.uint64, lanes), build


def _add_scaled(_: Any, a: Any, factor: Any, b: Any) -> Any:
    """a + factor · b."""

    def build(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return builder.fadd(values[0], _scaled(builder, values[1], values[2]), flags=_FAST)

    return a(a, a.dtype, b), build


def _max_scaled(_: Any, a: Any, factor: Any, b: Any) -> Any:
    """max(a, factor · b), lane by lane."""

    def build(_: Any, builder: Any, __: Any, values: Any) -> Any:
        scaled = _scaled(builder, values[1], values[2])
        return builder.select(builder.fcmp_ordered(">", scaled, values[0]), scaled, values[0])

    return a(a, a.dtype, b), build


load, store, add_scaled, max_scaled = map(intrinsic, (_load, _store, _add_scaled, _max_scaled))
