"""The kinds of unit: each activation function beside its slope, a vector at a time."""

from tdgammon.jit import inline
from tdgammon.vectors import Vector, bits_as_floats, larger, smaller, to_floats, to_integers, where, zeros

UNITS = ("linear", "threshold", "sigmoid", "tanh", "relu", "squared_relu", "gaussian", "softmax")
# A softmax spans its whole layer, so here it is linear, and `descent.py` normalises it.
LINEAR, THRESHOLD, SIGMOID, TANH, RELU, SQUARED_RELU, GAUSSIAN, SOFTMAX = range(len(UNITS))

_LOG2_E = 1.4426950408889634
_EXPONENT_BIAS = 127
_MANTISSA_BITS = 23


@inline
def exp(x: Vector) -> Vector:
    """e to the x, within a few parts in a million, for x clipped to ±30. The library's `exp` does not vectorise."""
    x = where(x < -30, -30, x)
    power = where(x > 30, 30, x) * _LOG2_E
    exponent = to_integers(power + (_EXPONENT_BIAS + 0.5))
    rest = (power - to_floats(exponent - _EXPONENT_BIAS)) * (1 / _LOG2_E)
    square = rest * rest
    series = 1 + rest + square * (1 / 2 + rest * (1 / 6) + square * (1 / 24 + rest * (1 / 120)))
    return series * bits_as_floats(exponent << _MANTISSA_BITS)


@inline
def rough_sigmoid(net: Vector) -> Vector:
    """The sigmoid to within 0.0003, in a third of the time, as a ratio of polynomials that were fitted to it."""
    net = smaller(larger(net, zeros(net) - 7.7141), zeros(net) + 7.7141)
    square = net * net
    return 0.5 + net * (47.74117 + square) / (190.75935 + square * (19.884752 + square * 0.07952032))


@inline
def activate(unit: int, net: Vector) -> Vector:
    """The units' outputs, given their weighted sums."""
    if unit == SQUARED_RELU:
        return where(net < 0, 0, net * net)
    if unit == SIGMOID:
        return 1 / (1 + exp(0 - net))
    if unit == RELU:
        return where(net < 0, 0, net)
    if unit == TANH:
        return 2 / (1 + exp(-2 * net)) - 1
    if unit == GAUSSIAN:
        return exp(0 - net * net)
    if unit == THRESHOLD:
        return where(net >= 0, 1, zeros(net))
    return net


@inline
def slope(unit: int, net: Vector, output: Vector) -> Vector:
    """The derivative of `activate`. A threshold has none and takes 1, which yields the perceptron rule."""
    if unit == SQUARED_RELU:
        return where(net < 0, 0, 2 * net)
    if unit == SIGMOID:
        return output * (1 - output)
    if unit == RELU:
        return where(net > 0, 1, zeros(net))
    if unit == TANH:
        return 1 - output * output
    if unit == GAUSSIAN:
        return -2 * net * output
    return zeros(net) + 1


@inline
def is_flat_at_zero(unit: int) -> bool:
    """Whether a unit whose output is zero also has no slope, so that the backward pass may skip it."""
    return RELU <= unit <= SQUARED_RELU
