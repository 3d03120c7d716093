"""The logistic rule: minimise Σ softplus(-ξ_i h_i) + penalty · |W|² / 2, by conjugate gradients.

The variables are a coefficient for each pattern and unit, which is fastest, until those would need
more memory than the weights. Then they are the weights themselves.
"""

from collections.abc import Iterator

import numpy as np

from ebmlib._core.numerics import sigmoid
from ebmlib._core.typing import Array, BoolArray, FloatArray
from ebmlib.nets.memory._symmetric import Factors, compute_upper_blocks, copy_upper_blocks
from ebmlib.nets.memory.base import to_spins

_PENALTY = 1e-5  # for each unit; small enough to give nearly the largest margins
_TOLERANCE = 1e-3
_MIN_CHANGE = 1e-7  # relative; float32 cannot represent a smaller one
_MAX_ITERATIONS = 500
_MAX_COEFFICIENT_LOAD, _NEGLIGIBLE_COEFFICIENT_COUNT = 0.25, 2**16
_STEP_RATIOS = np.geomspace(1 / 4, 4, 5)
_MAX_LINE_SEARCH_PASSES = 10


def fit_logistic(patterns: BoolArray) -> Iterator[FloatArray]:
    """Return the upper blocks of N times the weights.

    The weights are half of the fitted W, so that an energy gap is the log odds of its unit.
    """
    n_units = patterns.shape[1]
    if patterns.size > max(_MAX_COEFFICIENT_LOAD * n_units**2, _NEGLIGIBLE_COEFFICIENT_COUNT):
        weights = _fit_weights(patterns)
        weights *= n_units / 2
        return copy_upper_blocks(weights)
    spins = to_spins(patterns, np.float32)
    return compute_upper_blocks(Factors(spins, _fit_coefficients(spins).copy(), n_units / 2))


def _fit_coefficients(spins: Array) -> Array:
    """Return the coefficients of the optimal W.

    Every gradient has the form of `Factors` with the patterns on the left, so the variables are the
    (patterns, N) coefficients on the right. The inner product of two such matrices is that of one's
    coefficients with the other's inputs h.
    """
    pattern_count, n_units = spins.shape
    gram = spins @ spins.T if 3 * pattern_count < 2 * n_units else None
    penalty = _PENALTY * n_units

    def compute_inputs(coefficients: Array) -> Array:
        if gram is None:
            weights = spins.T @ coefficients
            inputs = spins @ weights + spins @ weights.T
        else:
            inputs = gram @ coefficients + (spins @ coefficients.T) @ spins
        return inputs / 2 - spins * np.einsum("pi,pi->i", spins, coefficients)

    coefficients, inputs, direction, direction_inputs, gradient = np.zeros(
        (5, *spins.shape), np.float32
    )
    previous_norm = np.inf
    for _ in range(_MAX_ITERATIONS):
        new_gradient = penalty * coefficients - spins * sigmoid(-spins * inputs)
        gradient_inputs = compute_inputs(new_gradient)
        norm = float(np.vdot(new_gradient, gradient_inputs))
        # By strong convexity, this bounds the relative distance to the optimum.
        if norm <= _TOLERANCE * penalty**2 * np.vdot(coefficients, inputs):
            break
        momentum = max(0.0, (norm - float(np.vdot(gradient, gradient_inputs))) / previous_norm)
        gradient[:], previous_norm = new_gradient, norm
        del new_gradient
        direction[:] = momentum * direction - gradient
        direction_inputs[:] = momentum * direction_inputs - gradient_inputs
        del gradient_inputs
        step = _search_line(
            spins * inputs,
            spins * direction_inputs,
            penalty * float(np.vdot(direction, inputs)),
            penalty * float(np.vdot(direction, direction_inputs)),
        )
        coefficients += step * direction
        inputs += step * direction_inputs
    return coefficients


def _search_line(
    margins: Array, changes: Array, penalty_slope: float, penalty_curvature: float
) -> float:
    """Minimise Σ softplus(-margins - step · changes) plus a quadratic, by safeguarded Newton."""
    step, lower, upper, initial_slope = 0.0, 0.0, np.inf, 0.0
    for _ in range(20):
        errors = sigmoid(-step * changes - margins)
        slope = penalty_slope + step * penalty_curvature - float(np.vdot(errors, changes))
        initial_slope = initial_slope or slope
        if initial_slope >= 0 or abs(slope) < 0.05 * -initial_slope:
            break
        lower, upper = (step, upper) if slope < 0 else (lower, step)
        errors *= 1 - errors
        errors *= changes
        curvature = penalty_curvature + float(np.vdot(errors, changes))
        if curvature <= 0:
            break
        step -= slope / curvature
        if not lower < step < upper:
            step = (lower + upper) / 2
    return step


def _fit_weights(patterns: BoolArray) -> Array:
    """Return the optimal W. Only it, the gradient and the direction are held whole."""
    n_units = patterns.shape[1]
    weights, direction, gradient = (np.zeros((n_units, n_units), np.float32) for _ in range(3))
    penalty, previous_norm, step = _PENALTY * n_units, np.inf, 1 / len(patterns)
    for _ in range(_MAX_ITERATIONS):
        overlap = _replace_gradient(gradient, patterns, weights, penalty)
        norm = float(np.vdot(gradient, gradient))
        if norm <= _TOLERANCE * penalty**2 * np.vdot(weights, weights):
            break
        direction *= max(0.0, (norm - overlap) / previous_norm)
        direction -= gradient
        if np.vdot(direction, gradient) >= 0:  # an inexact step can leave it pointing uphill
            np.negative(gradient, out=direction)
        step, previous_norm = _interpolate_step(patterns, weights, direction, penalty, step), norm
        # With very many patterns, rounding error in the gradient exceeds the tolerance above.
        if step**2 * np.vdot(direction, direction) <= _MIN_CHANGE**2 * np.vdot(weights, weights):
            break
        for rows in _iterate_slices(n_units):
            weights[rows] += step * direction[rows]
    return weights


def _replace_gradient(
    gradient: Array, patterns: BoolArray, weights: Array, penalty: float
) -> float:
    """Overwrite ``gradient`` with that at ``weights``, and return the two's inner product."""
    overlap = 0.0
    for rows in _iterate_slices(len(weights)):
        block = penalty * weights[rows]
        for spins in _iterate_spins(patterns, _get_block_size(len(weights))):
            targets = spins[:, rows].T
            block -= (targets * sigmoid(-targets * (weights[rows] @ spins.T))) @ spins
        overlap += float(np.vdot(block, gradient[rows]))
        gradient[rows] = block
    for rows in _iterate_slices(len(weights)):
        columns = slice(rows.start, None)
        block = (gradient[rows, columns] + gradient[columns, rows].T) / 2
        gradient[rows, columns], gradient[columns, rows] = block, block.T
    np.fill_diagonal(gradient, 0)
    return overlap


def _interpolate_step(
    patterns: BoolArray, weights: Array, direction: Array, penalty: float, step: float
) -> float:
    """Return the step at which the loss's slope is zero, from its slopes at several near ``step``.

    The margins are not stored, so each pass over the patterns tries several steps.
    """
    block_size = _get_block_size(len(weights)) // 2 + 1  # this has twice as many temporaries
    for _ in range(_MAX_LINE_SEARCH_PASSES):
        steps = step * _STEP_RATIOS
        slopes = penalty * (np.vdot(weights, direction) + steps * np.vdot(direction, direction))
        for spins in _iterate_spins(patterns, block_size):
            margins, changes = spins * (spins @ weights), spins * (spins @ direction)
            slopes -= [np.vdot(sigmoid(-t * changes - margins), changes) for t in steps.tolist()]
        step = float(np.interp(0, slopes, steps))
        if slopes[0] <= 0 <= slopes[-1]:
            break
    return step


def _get_block_size(n_units: int) -> int:
    return max(n_units // 8, 2**15 // n_units)


def _iterate_slices(n_units: int) -> Iterator[slice]:
    size = _get_block_size(n_units)
    return (slice(start, start + size) for start in range(0, n_units, size))


def _iterate_spins(patterns: BoolArray, size: int) -> Iterator[Array]:
    for start in range(0, len(patterns), size):
        yield to_spins(patterns[start : start + size], np.float32)
