"""The energy E(z) = |z|²/2 + f(z), with f a multilayer perceptron, and its derivatives."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import numpy as np

from ebmlib._core.mlp import MLP
from ebmlib._core.numerics import sigmoid
from ebmlib._core.typing import Array
from ebmlib.continuous._training import initialize_network, map_chunks
from ebmlib.continuous.langevin import ChainState

# How far f extends beyond the training points, in standard deviations.
BOUNDS_MARGIN = 1.5


class EnergyNetwork(NamedTuple):
    """f sees its input clipped to ``bounds``, as (2, values), so E has Gaussian tails."""

    mlp: MLP
    bounds: Array

    @classmethod
    def initialize(
        cls, points: Array, hidden_sizes: Sequence[int], rng: np.random.Generator
    ) -> Self:
        """Return a network for ``points`` whose energy is that of a standard Gaussian."""
        bounds = np.stack([points.min(axis=0) - BOUNDS_MARGIN, points.max(axis=0) + BOUNDS_MARGIN])
        return cls(initialize_network(points, hidden_sizes, 1, "silu", rng), bounds)

    def compute_energies(self, points: Array) -> Array:
        """Return E at each row of ``points``."""
        outputs = map_chunks(self.mlp.compute_outputs, self.clip_points(points))
        return outputs[:, 0] + compute_base_energies(points)

    def evaluate(self, points: Array) -> ChainState:
        """Return E and ∇E at each row of ``points``."""

        def evaluate_chunk(inputs: Array) -> Array:
            forward = self.mlp.run_forward(inputs)
            deltas = self.mlp.backpropagate(forward, np.ones_like(forward.outputs))
            return np.hstack([forward.outputs, self.mlp.compute_input_gradients(deltas)])

        inputs = self.clip_points(points)
        results = map_chunks(evaluate_chunk, inputs)
        energies = results[:, 0] + compute_base_energies(points)
        return ChainState(points, energies, results[:, 1:] * (inputs == points) + points)

    def differentiate_energies(self, points: Array) -> tuple[Array, Callable[[Array], list[Array]]]:
        """Return E, and a function from ∂loss/∂E to the loss's gradient in the parameters."""
        forward = self.mlp.run_forward(self.clip_points(points))

        def backpropagate(energy_gradients: Array) -> list[Array]:
            deltas = self.mlp.backpropagate(forward, energy_gradients[:, None])
            return self.mlp.compute_parameter_gradients(forward, deltas)

        return forward.outputs[:, 0] + compute_base_energies(points), backpropagate

    def differentiate_along(
        self, points: Array, directions: Array, order: int
    ) -> tuple[Array, Callable[[Array], list[Array]]]:
        """Differentiate E along one direction for each point, once or twice.

        Returns the derivatives, as (order, cases), and a function from a loss's gradient in them
        to its gradient in the parameters. A jet stacks a layer's values and their derivatives, as
        (1 + order, cases, units), so that one matrix product moves them all to the next layer.
        """
        weights, biases = self.mlp.weights, self.mlp.biases
        jet = np.zeros((1 + order, *points.shape), weights[0].dtype)
        jet[0] = self.clip_points(points)
        jet[1] = directions * (jet[0] == points)
        input_jets, pullbacks = [jet], []
        for weight, bias in zip(weights[:-1], biases[:-1], strict=True):
            jet = input_jets[-1] @ weight
            jet[0] += bias
            pullbacks.append(_apply_silu_to_jet(jet))
            input_jets.append(jet)
        base = [(points * directions).sum(axis=1), (directions**2).sum(axis=1)][:order]
        derivatives = (jet[1:] @ weights[-1])[..., 0] + base

        def backpropagate(derivative_gradients: Array) -> list[Array]:
            deltas = [np.zeros((1 + order, len(points), 1), jet.dtype)]
            deltas[0][1:, :, 0] = derivative_gradients
            for weight, pullback in zip(weights[:0:-1], pullbacks[::-1], strict=True):
                deltas.insert(0, pullback(np.dot(_stack_rows(deltas[0]), weight.T)))
            pairs = zip(input_jets, deltas, strict=True)
            ones = np.ones(len(points), jet.dtype)
            return [_stack_rows(x).T @ _stack_rows(d) for x, d in pairs] + [
                ones @ delta[0] for delta in deltas
            ]

        return derivatives, backpropagate

    def clip_points(self, points: Array) -> Array:
        """Return the inputs of f."""
        return np.minimum(np.maximum(points, self.bounds[0]), self.bounds[1])


def compute_base_energies(points: Array) -> Array:
    """Return |z|²/2 for each row."""
    return np.einsum("ij,ij->i", points, points) / 2


def _stack_rows(jet: Array) -> Array:
    return jet.reshape(-1, jet.shape[-1])


def _apply_silu_to_jet(jet: Array) -> Callable[[Array], Array]:
    """Apply φ(x) = x·sigmoid(x) in place, by the chain rule. Return the backward pass."""
    x, gate = jet[0], sigmoid(jet[0])
    gate_slope, skew = gate * (1 - gate), 1 - 2 * gate
    first = gate + x * gate_slope
    second = gate_slope * (2 + x * skew)
    mixed = second * jet[1]  # ∂(first · x′)/∂x
    has_curvature = len(jet) == 3
    if has_curvature:
        third = gate_slope * (3 * skew + x * (1 - 6 * gate_slope))
        curvature_slope = third * jet[1] ** 2 + second * jet[2]
        jet[2] = mixed * jet[1] + first * jet[2]
    jet[1] *= first
    jet[0] *= gate

    def pull_back(rows: Array) -> Array:
        gradients = rows.reshape(jet.shape)
        deltas = gradients * first
        deltas[0] += gradients[1] * mixed
        if has_curvature:
            deltas[0] += gradients[2] * curvature_slope
            deltas[1] += 2 * gradients[2] * mixed
        return deltas

    return pull_back
