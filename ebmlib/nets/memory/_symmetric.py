"""Symmetric matrices in blocks, so that no temporary array is as large as the weights.

The upper blocks of a matrix are ``matrix[rows, rows.start:]`` for each slice of
`iterate_row_blocks`. They determine it, in little more than half of its memory.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ebmlib._core.typing import Array, FloatArray
from ebmlib.nets._weights import iterate_row_blocks


class Factors(NamedTuple):
    """The matrix ``scale * (leftᵀ right + rightᵀ left) / 2``, with its diagonal cleared."""

    left: Array
    right: Array
    scale: float


def copy_upper_blocks(matrix: Array) -> Iterator[FloatArray]:
    """Yield a float64 copy of each upper block of ``matrix``."""
    for rows in iterate_row_blocks(*matrix.shape):
        yield matrix[rows, rows.start :].astype(float)


def compute_upper_blocks(factors: Factors) -> Iterator[FloatArray]:
    """Yield the upper blocks of the matrix of ``factors``, which is exactly symmetric."""
    left, right, scale = factors
    for rows in iterate_row_blocks(left.shape[1], left.shape[1]):
        columns = slice(rows.start, None)
        block = (left[:, rows].T @ right[:, columns]).astype(float, copy=False)
        if right is not left:
            block += right[:, rows].T @ left[:, columns]
            block /= 2
        block *= scale
        upper = np.triu(block[:, : len(block)], 1)
        block[:, : len(block)] = upper + upper.T
        yield block


def add_upper_blocks(matrix: FloatArray, blocks: Iterable[FloatArray]) -> None:
    """Add to ``matrix`` the symmetric matrix with these upper ``blocks``. Overwrites both."""
    for rows, block in zip(iterate_row_blocks(*matrix.shape), blocks, strict=True):
        block += matrix[rows, rows.start :]
        matrix[rows, rows.start :], matrix[rows.start :, rows] = block, block.T
