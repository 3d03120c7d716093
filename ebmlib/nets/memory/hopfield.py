"""Hopfield's content-addressable memory: patterns stored as energy minima of a ±1 network.

With N units and patterns ξ, the storage rules are::

    hebb        w_ij += ξ_i ξ_j / N
    storkey     w_ij += (ξ_i ξ_j - ξ_i h_ji - h_ij ξ_j) / N,   h_ij = Σ_{k ≠ i,j} w_ik ξ_k
    projection  W = the matrix that projects onto the span of all the patterns
    logistic    W maximises Σ_ξ Σ_i log logistic(2 ξ_i Σ_j w_ij ξ_j), less a small L2 penalty

No unit is connected to itself, and there are no biases.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple, Self, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from ebmlib._core.progress import track_progress
from ebmlib._core.typing import Array, BoolArray, FloatArray, Seed, Shape
from ebmlib._core.validation import (
    check_dense_size,
    check_integer,
    check_option,
    check_positive,
    create_rng,
)
from ebmlib.nets._weights import TrustedWeights, iterate_row_blocks
from ebmlib.nets.dynamics import sampling
from ebmlib.nets.dynamics.recording import Recording
from ebmlib.nets.memory import _rules
from ebmlib.nets.memory._logistic import fit_logistic
from ebmlib.nets.memory._symmetric import add_upper_blocks, copy_upper_blocks
from ebmlib.nets.memory.base import Memory
from ebmlib.nets.network import Network

Rule: TypeAlias = Literal["hebb", "storkey", "projection", "logistic"]

_INCREMENTAL_RULES: dict[str, Callable[[FloatArray, BoolArray], None]] = {
    "hebb": _rules.add_hebb,
    "storkey": _rules.add_storkey,
}
# Rules that depend on all the patterns at once, and so are refitted when one is added.
_BATCH_RULES: dict[str, Callable[[BoolArray], Iterator[FloatArray]]] = {
    "projection": _rules.fit_projection,
    "logistic": fit_logistic,
}
_COMPLETION_GAINS = np.geomspace(1, 2, 12)


class _OutdatedWeights(NamedTuple):
    """N times the weights, as they would be with only the first ``pattern_count`` patterns."""

    upper_blocks: list[FloatArray]
    pattern_count: int


class HopfieldMemory(Memory):
    """Stores binary patterns, and recalls them from corrupted or partial cues.

    The weights take 8 N² bytes. For a large N, the peak is within 2.4 times that, plus two bytes
    for each value of a stored pattern.

    Args:
        shape: The number of units, or a pattern's shape, such as (height, width).
        rule: ``"hebb"`` holds about 0.14 random patterns per unit, and few that resemble each
            other. ``"storkey"`` holds more. ``"projection"`` keeps every pattern stable, and is
            the one to use for real pictures. ``"logistic"`` trains each unit as a logistic
            regression on the others, and holds more than one random pattern per unit.

    Raises:
        ValueError: If ``rule`` is not known, or there are more than 20,000 units.

    >>> memory = HopfieldMemory(8, rule="hebb")
    >>> memory.store([[1, 1, 1, 1, 0, 0, 0, 0], [1, 0, 1, 0, 1, 0, 1, 0]])
    <HopfieldMemory of shape (8,) holding 2 patterns by the hebb rule>
    >>> memory.recall([1, 1, 1, 0, 0, 0, 0, 0], clamp=np.arange(8) < 2)
    array([1, 1, 1, 1, 0, 0, 0, 0])
    """

    def __init__(self, shape: int | Shape, *, rule: Rule) -> None:
        super().__init__(shape)
        self.rule = check_option(rule, "rule", get_args(Rule))
        check_dense_size(self.n_units)
        # The weights are held once: as a network, or as N times the weights. They are rebuilt
        # only when needed, and meanwhile the old ones are kept only if they hold unlearning.
        self._weights: Network | FloatArray | _OutdatedWeights | None = None
        self._has_unlearned = False

    @property
    def network(self) -> Network:
        """The ±1 network that holds the memories. An empty memory has zero weights."""
        if not isinstance(self._weights, Network):
            weights = self._get_scaled_weights() / self.n_units
            self._weights = Network(TrustedWeights(weights), units="spin")
        return self._weights

    def recall(
        self,
        cues: ArrayLike,
        *,
        clamp: ArrayLike | None = None,
        rng: Seed = None,
        record: Recording | None = None,
    ) -> Array:
        """Settle from each cue to a stable state.

        Args:
            cues: One cue of the memory's shape, or many.
            clamp: For partial cues, a mask of the known units: one for all cues, or one for each.
                The values of the others are ignored. They start neutral, at zero, and relax as
                graded units before settling begins.
            rng: A seed or a ``numpy.random.Generator``, for the order of the updates.
            record: A `Recording` that receives the states during settling.

        Returns:
            The final states, in the shape and encoding of ``cues``.

        Raises:
            ValueError: If the memory is empty, or ``cues`` or ``clamp`` does not match it.
        """
        rng = create_rng(rng)
        decoded, mask = self._prepare_cues(cues, clamp, rng)
        return sampling.run_chains(
            self.network,
            decoded.batch.unwrap_single(decoded.batch.rows),
            np.empty(0),
            then_settle=True,
            clamp=mask,
            rng=rng,
            record=record,
            present=decoded.format_like_input,
        )

    def unlearn(self, dreams: int, *, rate: float = 0.01, rng: Seed = None) -> Self:
        """Settle from a random state, then apply Hebb's rule to it in reverse, repeatedly.

        A little evens out the memories and removes spurious minima; too much erases everything.

        Args:
            dreams: The number of repetitions.
            rate: The size of each update, as a fraction of storing one pattern by Hebb's rule.
            rng: A seed or a ``numpy.random.Generator``.

        Returns:
            This memory.

        Raises:
            ValueError: If the memory is empty, ``dreams`` is negative or ``rate`` is not positive.
        """
        dreams, rate = check_integer(dreams, "dreams", minimum=0), check_positive(rate, "rate")
        rng = create_rng(rng)
        self._check_not_empty()
        for _ in track_progress(dreams, "unlearning"):
            previous = self._get_scaled_weights()
            net = Network(TrustedWeights(previous), units="spin")  # scaling moves no minimum
            minimum = sampling.settle(net, net.random_states(rng=rng), rng=rng)
            del net  # and with it the sampler's copy of the weights
            scaled = np.outer(-rate * minimum, minimum.astype(float))
            scaled += previous
            np.fill_diagonal(scaled, 0)
            self._weights, self._has_unlearned = scaled, True
        return self

    def _get_scaled_weights(self) -> FloatArray:
        """Return N times the weights, and release the network. The result must not be modified."""
        if isinstance(self._weights, Network):
            weights = self._weights.weights
            # A new network on the same array frees the sampler's copy before the next allocation.
            self._weights = Network(TrustedWeights(weights), units="spin")
            scaled = weights * self.n_units
            is_integral = self.rule == "hebb" and not self._has_unlearned
            self._weights = np.rint(scaled, out=scaled) if is_integral else scaled
        elif not isinstance(self._weights, np.ndarray):
            self._weights = self._rebuild_scaled_weights()
        return self._weights

    def _rebuild_scaled_weights(self) -> FloatArray:
        if self.rule in _BATCH_RULES and len(self._patterns):
            blocks = self._refit_upper_blocks()  # before the allocation, to keep the peak low
            scaled = np.zeros((self.n_units, self.n_units))
            add_upper_blocks(scaled, blocks)
            return scaled
        scaled = np.zeros((self.n_units, self.n_units))
        if self.rule in _INCREMENTAL_RULES:
            _INCREMENTAL_RULES[self.rule](scaled, self._patterns)
        return scaled

    def _refit_upper_blocks(self) -> Iterable[FloatArray]:
        """Return N times the weights: the batch rule's fit of the patterns, plus any unlearning."""
        fit = _BATCH_RULES[self.rule]
        if not isinstance(self._weights, _OutdatedWeights):
            return fit(self._patterns)
        blocks, pattern_count = self._weights
        if pattern_count:
            blocks = list(map(np.subtract, blocks, fit(self._patterns[:pattern_count])))
            self._weights = _OutdatedWeights(blocks, 0)  # frees the old blocks for the next fit
        return list(map(np.add, blocks, fit(self._patterns)))

    def _learn_patterns(self, new_patterns: BoolArray) -> None:
        if self.rule in _INCREMENTAL_RULES:
            # Updating a copy leaves the memory unchanged after an error.
            scaled = self._get_scaled_weights().copy()
            _INCREMENTAL_RULES[self.rule](scaled, new_patterns)
            self._weights = scaled
        elif not self._has_unlearned:
            self._weights = None
        elif not isinstance(self._weights, _OutdatedWeights):
            blocks = list(copy_upper_blocks(self._get_scaled_weights()))
            self._weights = _OutdatedWeights(blocks, len(self._patterns))

    def _relearn_patterns(self, patterns: BoolArray) -> None:
        self._weights, self._has_unlearned = None, False

    def _compute_energies(self, is_on: BoolArray) -> FloatArray:
        return self.network.energy(is_on)

    def _find_unstable_units(self, is_on: BoolArray) -> BoolArray:
        blocks = iterate_row_blocks(*is_on.shape)
        return np.concatenate([self.network.flip_costs(is_on[rows]) < 0 for rows in blocks])

    def _complete_cues(self, spins: FloatArray, rng: np.random.Generator) -> BoolArray:
        """Relax the unknown units as graded units, whose gain rises until they are binary."""
        weights, is_unknown = self.network.weights, spins == 0
        known_shares = abs(spins) / abs(spins).sum(axis=1, keepdims=True)
        values, active = spins.copy(), np.arange(len(spins))
        for gain in _COMPLETION_GAINS:
            inputs = values[active] @ weights
            # The known units show how large an input is at full strength, whatever the rule.
            scales = (abs(inputs) * known_shares[active]).sum(axis=1, keepdims=True)
            inputs *= gain / np.where(scales > 0, scales, 1)
            updated = np.where(is_unknown[active], inputs.clip(-1, 1), spins[active])
            has_changed = (np.sign(updated) != np.sign(values[active])).any(axis=1)
            values[active], active = updated, active[has_changed]
            if not len(active):
                break
        return np.where(values == 0, rng.random(values.shape) < 0.5, values > 0)

    def to_arrays(self) -> dict[str, Array]:
        """Return the arrays that `ebmlib.save` writes."""
        return super().to_arrays() | {
            "rule": np.array(self.rule),
            "learned": self._get_scaled_weights(),
            "unlearned": np.zeros(()),  # "learned" includes it
            "has_unlearned": np.array(self._has_unlearned),
        }

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array]) -> Self:
        """Invert `to_arrays`."""
        memory = cls(tuple(arrays["shape"]), rule=arrays["rule"].item())
        scaled, unlearned = arrays["learned"], arrays["unlearned"]
        if scaled.shape != (memory.n_units,) * 2:
            raise ValueError(f"learned has shape {scaled.shape}, for {memory.n_units} units.")
        memory._has_unlearned = bool(arrays.get("has_unlearned", unlearned.any()))
        memory._weights = scaled - memory.n_units * unlearned if unlearned.any() else scaled
        return memory._restore_patterns(arrays)

    def __repr__(self) -> str:
        contents = f"holding {len(self._patterns):,} patterns by the {self.rule} rule"
        return f"<HopfieldMemory of shape {self.shape} {contents}>"
