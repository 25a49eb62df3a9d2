"""OWL-QN (Andrew and Gao, 2007): L-BFGS for a smooth function plus an L1 penalty. SciPy has none.

Two changes save half of the iterations. Each weight has a step scale of its own, which is refined along the way, and
only a weight at zero must follow its own slope.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

import noisybench as nb

MEMORY = 12
BACKTRACKS = 20
SUFFICIENT_DECREASE = 1e-4
MAX_MOVE = 3.0
"""No weight moves further in one iteration. Where the objective is flat, one could leap to the edge of overflow."""
PERIOD, MIN_PROGRESS = 10, 1e-5
"""As CRFsuite, stop once PERIOD iterations have improved the objective by less than this share."""
FADING, UNSURE = 0.75, 0.01
"""In refining the scales: what remains of the evidence after an iteration, and how little of it says nothing."""

Array = np.ndarray
vectorised = partial(nb.compiled, nogil=True, no_cfunc_wrapper=True, fastmath={"reassoc", "contract", "nsz"})


@vectorised
def _dot(a: Array, b: Array) -> float:
    """Not BLAS, whose sums depend on its number of threads."""
    result = np.float32(0)
    for i in range(len(a)):
        result += a[i] * b[i]
    return float(result)


@vectorised
def _add(target: Array, factor: np.float32, a: Array) -> None:
    for i in range(len(a)):
        target[i] += factor * a[i]


@vectorised
def _steepest(x: Array, gradient: Array, c1: np.float32, descent: Array) -> None:
    """The negative pseudo-gradient."""
    zero = np.float32(0)
    for i in range(len(x)):
        right, left = gradient[i] + c1, gradient[i] - c1
        descent[i] = -(right if x[i] > 0 else left if x[i] < 0 else min(right, zero) + max(left, zero))


@vectorised
def _step_in_orthant(x: Array, descent: Array, direction: Array, step: np.float32, moved: Array) -> None:
    """A weight leaves zero only downhill, and stops at zero rather than change its sign."""
    zero = np.float32(0)
    for i in range(len(x)):
        value = x[i] + (step * direction[i] if (x[i] != 0) | (direction[i] * descent[i] > 0) else zero)
        moved[i] = zero if value * x[i] < 0 else value


@vectorised
def _accumulate(sums: Array, fading: np.float32, values: Array, factors: Array, divisor: np.float32) -> float:
    """Fade the sums, and add values² × factors / divisor. Returns their mean."""
    total = np.float32(0)
    for i in range(len(sums)):
        sums[i] = fading * sums[i] + values[i] * values[i] * factors[i] / divisor
        total += sums[i]
    return float(total) / len(sums)


class _Scales:
    """Guesses of the inverse curvature along each weight, up to a common factor.

    A weight that has moved far while its gradient changed little lies on a flat slope, so its scale grows. The other
    weights change that gradient too, so only the fourth root of the ratio is believed.
    """

    def __init__(self, guesses: Array) -> None:
        self.guesses = self.current = guesses
        self._inverses = 1 / guesses
        self._moves, self._changes = np.zeros((2, len(guesses)), dtype=np.float32)

    def refine(self, step: Array, change: Array, product: float) -> None:
        """From a step, the change of the gradient over it, and the product of the two."""
        mean_move = _accumulate(self._moves, np.float32(FADING), step, self._inverses, np.float32(product))
        mean_change = _accumulate(self._changes, np.float32(FADING), change, self.guesses, np.float32(product))
        flatness = (self._moves + UNSURE * mean_move) / (self._changes + UNSURE * mean_change)
        self.current = self.guesses * np.sqrt(np.sqrt(flatness * (mean_change / mean_move)))


def _direction(descent: Array, scales: Array, steps: Array, changes: Array, products: Array, stored: int) -> Array:
    """The two-loop recursion over the latest steps, their changes of gradient, and the products of the two.

    These are rings of MEMORY rows, to which `stored` rows have been written.
    """
    newest_first = [k % MEMORY for k in reversed(range(max(0, stored - MEMORY), stored))]
    direction, shares = descent.copy(), np.empty(MEMORY)
    for k in newest_first:
        shares[k] = _dot(steps[k], direction) / products[k]
        _add(direction, np.float32(-shares[k]), changes[k])
    direction *= scales
    for k in newest_first[:1]:
        direction *= np.float32(products[k] / _dot(changes[k], scales * changes[k]))
    for k in newest_first[::-1]:
        _add(direction, np.float32(shares[k] - _dot(changes[k], direction) / products[k]), steps[k])
    return direction


def minimise(smooth: Callable[[Array], tuple[float, Array]], guesses: Array, c1: float, iterations: int) -> Array:
    """Minimise smooth(x) + c1 × ‖x‖₁ from zero. `smooth` returns its value and its float32 gradient.

    `guesses` are of the inverse curvature along each weight, up to a common factor.
    """
    scales = _Scales(guesses)
    x, descent = np.zeros((2, len(guesses)), dtype=np.float32)
    value, gradient = smooth(x)
    values = [value]
    steps, changes = np.empty((2, MEMORY, len(x)), dtype=np.float32)
    products, stored = np.empty(MEMORY), 0
    for _ in range(iterations):
        _steepest(x, gradient, np.float32(c1), descent)
        if not descent.any():
            break
        direction = _direction(descent, scales.current, steps, changes, products, stored)
        step = 1.0 if stored else _dot(direction, direction) ** -0.5
        step = min(step, MAX_MOVE / float(np.abs(direction).max()))
        for _ in range(BACKTRACKS):
            moved = x + np.float32(step) * direction if not c1 else np.empty_like(x)
            if c1:
                _step_in_orthant(x, descent, direction, np.float32(step), moved)
            value, new_gradient = smooth(moved)
            value += c1 * float(np.abs(moved).sum(dtype=np.float64))
            s = moved - x
            if np.isfinite(value + new_gradient.sum()) and value <= values[-1] - SUFFICIENT_DECREASE * _dot(s, descent):
                break
            step /= 2
        else:
            break
        y = new_gradient - gradient
        if (sy := _dot(s, y)) > 0:
            row = stored % MEMORY
            steps[row], changes[row], products[row] = s, y, sy
            stored += 1
            scales.refine(s, y, sy)
        x, gradient = moved, new_gradient
        values.append(value)
        if len(values) > PERIOD and values[-PERIOD - 1] - value < MIN_PROGRESS * abs(value):
            break
    return x
