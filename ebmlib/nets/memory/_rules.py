"""The closed-form storage rules of a Hopfield memory.

They compute ``scaled``, which is N times the weights, so that Hebb's rule adds integers exactly.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ebmlib._core.typing import BoolArray, FloatArray
from ebmlib.nets._weights import FLOAT64_TOLERANCE
from ebmlib.nets.memory._symmetric import Factors, add_upper_blocks, compute_upper_blocks
from ebmlib.nets.memory.base import to_spins

_STORKEY_BLOCK_SIZE = 50
_MAX_STORKEY_WEIGHT = 1e9  # useful weights are below 1
_RANK_TOLERANCE = 1e-9


def add_hebb(scaled: FloatArray, patterns: BoolArray) -> None:
    """Add each pattern's outer product."""
    step = max(256, len(scaled) // 4)
    for start in range(0, len(patterns), step):
        spins = to_spins(patterns[start : start + step], np.float32)
        add_upper_blocks(scaled, compute_upper_blocks(Factors(spins, spins, 1.0)))


def add_storkey(scaled: FloatArray, patterns: BoolArray) -> None:
    """Add ξ_i u_j + u_i ξ_j for each pattern, with u = ξ / 2 - inputs, and grow by 1 + 2 / N.

    The growth restores the two terms that h_ij and h_ji leave out of the inputs. A block's
    additions are kept as their factors, so the weights are rewritten only once for each block.
    """
    n_units = len(scaled)
    for start in range(0, len(patterns), _STORKEY_BLOCK_SIZE):
        block = to_spins(patterns[start : start + _STORKEY_BLOCK_SIZE])
        earlier_inputs, updates, growth = block @ scaled, np.zeros_like(block), 1.0
        for index, pattern in enumerate(block):
            self_inputs = 2 * (block * updates).sum(axis=0) * pattern
            block_inputs = (updates @ pattern) @ block + (block @ pattern) @ updates - self_inputs
            inputs = growth * (earlier_inputs[index] + block_inputs) / n_units
            growth *= 1 + 2 / n_units
            updates[index] = (pattern / 2 - inputs) / growth
        add_upper_blocks(scaled, compute_upper_blocks(Factors(block, updates, 2.0)))
        scaled *= growth
        if max(scaled.max(), -scaled.min()) > _MAX_STORKEY_WEIGHT * n_units:
            raise ValueError(
                f"These are far too many patterns for {n_units} units: Storkey's weights "
                "diverge. Store fewer, or use a DenseMemory."
            )


def fit_projection(patterns: BoolArray) -> Iterator[FloatArray]:
    """Yield the upper blocks of N times the projection onto the span of ``patterns``."""
    n_units = patterns.shape[1]
    basis = _compute_orthonormal_basis(patterns)
    for block in compute_upper_blocks(Factors(basis, basis, n_units)):
        # A unit that the others cannot predict gets weights of exactly zero.
        block[abs(block) < FLOAT64_TOLERANCE * n_units] = 0
        yield block


def _compute_orthonormal_basis(patterns: BoolArray) -> FloatArray:
    """Return orthonormal rows that span ``patterns``, by block Gram-Schmidt."""
    n_units = patterns.shape[1]
    basis, rank = np.empty((min(patterns.shape), n_units)), 0
    step = int(np.clip(n_units // 16, 8, 64))
    for start in range(0, len(patterns), step):
        if rank == n_units:
            break
        residuals = to_spins(patterns[start : start + step])
        for _ in range(2):  # the second pass removes the rounding error of the first
            residuals -= residuals @ basis[:rank].T @ basis[:rank]
        _, singular_values, directions = np.linalg.svd(residuals, full_matrices=False)
        directions = directions[singular_values > _RANK_TOLERANCE * np.sqrt(n_units)]
        basis[rank : rank + len(directions)] = directions
        rank += len(directions)
    return basis[:rank]
