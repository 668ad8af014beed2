"""The compiled training loop: sixteen networks in the lanes of one float32 vector.

Lane `m * n_settings + s` is member m under setting s, and lanes are stored in blocks of
WIDTH. The first layer is (blocks * hidden units, features + 1, WIDTH), padded to a
multiple of GROUP units; the second is (blocks, classes, hidden units + 1, WIDTH). Biases
come last, and X ends in a column of ones.

The vector type is spelt out for LLVM, as loops this short do not vectorise well by
themselves. It uses only correctly rounded operations, with no fast-math and no fused
multiply-add, so every CPU computes the same bits. It shares this file with the loop
because Numba's disk cache notices changes to this file alone.
"""

import math
import operator
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import NDArray

WIDTH = 16
GROUP = 4
Singles = NDArray[np.float32]

_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)
# Adding this to a float32 leaves the nearest integer in its low bits.
_ROUNDER = 1.5 * 2**23
# The sigmoid is within float32 rounding of 1 here; larger values cause slow subnormals.
_SATURATION = 18.0
_LN2 = math.log(2)


class _LanesType(types.Type):
    pass


_lanes = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _as_vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _lanes:
        return value
    scalar = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_FLOATS(None), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INTEGERS(None))


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, args[0])
    index = [
        context.cast(builder, value, kind, types.intp)
        for value, kind in zip(cgutils.unpack_tuple(builder, args[1]), index_type)
    ]
    pointer = cgutils.get_item_pointer(context, builder, array_type, array, index)
    return builder.bitcast(pointer, _FLOATS.as_pointer())


@intrinsic
def _load(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=4, typ=_FLOATS)

    return _lanes(array, index), generate


@intrinsic
def _store(_: Any, array: Any, index: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=4)

    return types.void(array, index, value), generate


def _lanewise(emit: Callable[[Any, Any, Any], Any]) -> Any:
    """Make a compiled function of two vectors, either of which may be a scalar."""

    @intrinsic
    def function(_: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            a, b = (_as_vector(context, builder, *pair) for pair in zip(args, signature.args))
            return emit(builder, a, b)

        return _lanes(left, right), generate

    return function


def _define_operator(symbol: Any, emit: Callable[[Any, Any, Any], Any]) -> None:
    function = _lanewise(emit)
    overload(symbol)(lambda a, b: (lambda a, b: function(a, b)) if _lanes in (a, b) else None)


def _emit_scaling(builder: Any, value: Any, rounded: Any) -> Any:
    exponent = builder.shl(builder.bitcast(rounded, _INTEGERS), _INTEGERS([23] * WIDTH))
    return builder.bitcast(builder.add(builder.bitcast(value, _INTEGERS), exponent), _FLOATS)


_define_operator(operator.add, ir.IRBuilder.fadd)
_define_operator(operator.sub, ir.IRBuilder.fsub)
_define_operator(operator.mul, ir.IRBuilder.fmul)
_define_operator(operator.truediv, ir.IRBuilder.fdiv)
_maximum = _lanewise(
    lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b)
)
_minimum = _lanewise(
    lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b)
)
_times_power_of_two = _lanewise(_emit_scaling)

_ENTRY = {"nogil": True, "error_model": "numpy", "_nrt": False}
_inlined = njit(forceinline=True, error_model="numpy", _nrt=False)


@_inlined
def _exp_fraction(z: Any) -> tuple[Any, Any]:
    """Return exp(z) as a numerator and a denominator: 2^n times a [3/3] Pade fraction."""
    power = _minimum(_maximum(z, -_SATURATION), _SATURATION) * (1 / _LN2)
    rounded = power + _ROUNDER
    rest = power - (rounded - _ROUNDER)
    square = rest * rest
    even = square * (_LN2**2 / 10) + 1
    odd = rest * (square * (_LN2**3 / 120) + _LN2 / 2)
    return _times_power_of_two(even + odd, rounded), even - odd


@_inlined
def _sigmoid(z: Any) -> Any:
    numerator, denominator = _exp_fraction(z)
    return numerator / (numerator + denominator)


@_inlined
def _softmax(values: Singles, lane: int) -> None:
    top = _load(values, (0, lane))
    for c in range(1, len(values)):
        top = _maximum(top, _load(values, (c, lane)))
    total = top * 0
    for c in range(len(values)):
        numerator, denominator = _exp_fraction(_load(values, (c, lane)) - top)
        _store(values, (c, lane), numerator / denominator)
        total = total + numerator / denominator
    for c in range(len(values)):
        _store(values, (c, lane), _load(values, (c, lane)) / total)


@_inlined
def _update_and_weigh(first: Singles, unit: int, k: int, back: Any, old: Any, new: Any) -> Any:
    weight = _load(first, (unit, k, 0)) - back * old
    _store(first, (unit, k, 0), weight)
    return weight * new


@_inlined
def _first_layer(
    first: Singles, back: Singles, hidden: Singles, X: Singles, previous: int, row: int
) -> None:
    """Apply the step left in `back` by the previous row, and compute this row's units.

    Doing both at once reads each weight once. GROUP units share a turn of the loop.
    """
    for u in range(0, len(first), GROUP):
        back0, back1 = _load(back, (u, 0)), _load(back, (u + 1, 0))
        back2, back3 = _load(back, (u + 2, 0)), _load(back, (u + 3, 0))
        z0 = z1 = z2 = z3 = back0 * 0
        for k in range(X.shape[1]):
            old, new = X[previous, k], X[row, k]
            z0 = z0 + _update_and_weigh(first, u, k, back0, old, new)
            z1 = z1 + _update_and_weigh(first, u + 1, k, back1, old, new)
            z2 = z2 + _update_and_weigh(first, u + 2, k, back2, old, new)
            z3 = z3 + _update_and_weigh(first, u + 3, k, back3, old, new)
        _store(hidden, (u, 0), _sigmoid(z0))
        _store(hidden, (u + 1, 0), _sigmoid(z1))
        _store(hidden, (u + 2, 0), _sigmoid(z2))
        _store(hidden, (u + 3, 0), _sigmoid(z3))


@_inlined
def _second_layer(second: Singles, hidden: Singles, out: Singles) -> None:
    """Put the logits in `out`, two classes at a time; an odd last class is done twice."""
    n_hidden = second.shape[2] - 1
    for block in range(len(second)):
        for c0 in range(0, len(out), 2):
            c1 = min(c0 + 1, len(out) - 1)
            z0, z1 = (
                _load(second, (block, c0, n_hidden, 0)),
                _load(second, (block, c1, n_hidden, 0)),
            )
            for h in range(n_hidden):
                unit = _load(hidden, (block * n_hidden + h, 0))
                z0 = z0 + _load(second, (block, c0, h, 0)) * unit
                z1 = z1 + _load(second, (block, c1, h, 0)) * unit
            _store(out, (c0, block * WIDTH), z0)
            _store(out, (c1, block * WIDTH), z1)


@_inlined
def _average_members(out: Singles, mean: Singles, n_members: int, n_settings: int) -> None:
    """Give each lane the mean over its own ensemble."""
    for c in range(len(out)):
        total = _load(out, (c, 0))
        for member in range(1, n_members):
            total = total + _load(out, (c, member * n_settings))
        # Only the first n_settings lanes mean anything; the next store covers the rest.
        total = total / n_members
        for member in range(n_members):
            _store(mean, (c, member * n_settings), total)


@_inlined
def _outputs(
    out: Singles, mean: Singles, n_members: int, n_settings: int, softmax: bool
) -> None:
    """Turn the logits in `out` into outputs, and put the ensemble's output in `mean`."""
    n_lanes = out.shape[1] - WIDTH
    if softmax:
        _average_members(out, mean, n_members, n_settings)
        for lane in range(0, n_lanes, WIDTH):
            _softmax(out, lane)
            _softmax(mean, lane)
    else:
        for c in range(len(out)):
            for lane in range(0, n_lanes, WIDTH):
                _store(out, (c, lane), _sigmoid(_load(out, (c, lane))))
        _average_members(out, mean, n_members, n_settings)


@_inlined
def _update_and_pass_back(second: Singles, at: Any, delta: Any, unit: Any) -> Any:
    weight = _load(second, at)
    _store(second, at, weight - delta * unit)
    return delta * weight


@_inlined
def _backward(second: Singles, hidden: Singles, step: Singles, back: Singles) -> None:
    """Move the second layer by the step at each logit, and leave the first's in `back`."""
    n_hidden = second.shape[2] - 1
    for block in range(len(second)):
        lane = block * WIDTH
        # There are always two classes; with no more, the inner loop costs nothing.
        delta0, delta1 = _load(step, (0, lane)), _load(step, (1, lane))
        for h in range(n_hidden):
            unit = _load(hidden, (block * n_hidden + h, 0))
            total = _update_and_pass_back(second, (block, 0, h, 0), delta0, unit)
            total = total + _update_and_pass_back(second, (block, 1, h, 0), delta1, unit)
            for c in range(2, len(step)):
                delta = _load(step, (c, lane))
                total = total + _update_and_pass_back(second, (block, c, h, 0), delta, unit)
            _store(back, (block * n_hidden + h, 0), total * (unit * (1 - unit)))
        for c in range(len(step)):
            at = (block, c, n_hidden, 0)
            _store(second, at, _load(second, at) - _load(step, (c, lane)))


@_inlined
def _train(
    first: Singles,
    second: Singles,
    hidden: Singles,
    back: Singles,
    out: Singles,
    mean: Singles,
    n_members: int,
    n_settings: int,
    softmax: bool,
    settings: Singles,
    X: Singles,
    y: NDArray[np.intp],
    row_weight: Singles,
    order: NDArray[np.intp],
) -> None:
    """Update every lane once for each row in `order`.

    The rows of `settings` hold each lane's gamma, its rate, and 1/C for the pairwise loss
    or 0 for the others. `hidden`, `back`, `out` and `mean` are scratch space, and `back`
    is zero before and after.
    """
    n_lanes = len(second) * WIDTH
    previous = 0
    for position in range(len(order)):
        row = order[position]
        _first_layer(first, back, hidden, X, previous, row)
        _second_layer(second, hidden, out)
        _outputs(out, mean, n_members, n_settings, softmax)
        # The error signal overwrites `mean`, and then the step overwrites `out`.
        for lane in range(0, n_lanes, WIDTH):
            gamma = _load(settings, (0, lane))
            total = gamma * 0
            for c in range(len(out)):
                f = _load(out, (c, lane))
                signal = (f - (c == y[row])) - gamma * (f - _load(mean, (c, lane)))
                _store(mean, (c, lane), signal)
                total = total + signal
            centre = total * _load(settings, (2, lane))
            rate = _load(settings, (1, lane)) * row_weight[row]
            for c in range(len(out)):
                f = _load(out, (c, lane))
                step = (_load(mean, (c, lane)) - centre) * rate
                _store(out, (c, lane), step if softmax else step * (f * (1 - f)))
        _backward(second, hidden, out, back)
        previous = row
    _first_layer(first, back, hidden, X, previous, previous)
    for unit in range(len(back)):
        for lane in range(WIDTH):
            back[unit, lane] = 0


def _compiled(function: Callable[..., None]) -> Any:
    try:
        return njit(cache=True, **_ENTRY)(function)
    except RuntimeError:
        # Numba found no folder that it may write to.
        return njit(**_ENTRY)(function)


train = _compiled(_train.py_func)


@cache
def train_for(n_inputs: int, n_hidden: int, n_classes: int) -> Any:
    """Return `train` compiled for one shape of network: same results, a fifth faster."""

    @njit(**_ENTRY)
    def train_shape(*args: Any) -> None:
        first, second, hidden, back, out, mean = args[:6]
        # Always true. Knowing the sizes, LLVM unrolls the loops and folds the addresses.
        if (
            first.shape[1] == args[10].shape[1] == n_inputs
            and second.shape[2] == n_hidden + 1
            and second.shape[1] == len(out) == len(mean) == n_classes
            and first.shape[2] == second.shape[3] == hidden.shape[1] == back.shape[1] == WIDTH
        ):
            _train(*args)

    return train_shape


@_compiled
def count_mistakes(
    first: Singles,
    second: Singles,
    hidden: Singles,
    back: Singles,
    out: Singles,
    mean: Singles,
    n_members: int,
    n_settings: int,
    softmax: bool,
    X: Singles,
    y: NDArray[np.intp],
    mistakes: NDArray[np.intp],
) -> None:
    """Add to `mistakes` the rows that each setting's ensemble gets wrong."""
    for row in range(len(X)):
        _first_layer(first, back, hidden, X, row, row)
        _second_layer(second, hidden, out)
        _outputs(out, mean, n_members, n_settings, softmax)
        for setting in range(n_settings):
            winner = 0
            for c in range(1, len(mean)):
                if mean[c, setting] > mean[winner, setting]:
                    winner = c
            mistakes[setting] += winner != y[row]
