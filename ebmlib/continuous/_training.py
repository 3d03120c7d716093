"""Network initialisation and the training loop, for energies and denoisers alike."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ebmlib._core.mlp import MLP
from ebmlib._core.optimizers import Adam
from ebmlib._core.progress import track_progress
from ebmlib._core.typing import Array

CHUNK_SIZE = 512  # rows whose activations stay in the processor's cache
WARMUP_STEPS = 50
MAX_LOSS = 1e15  # the squares of larger gradients overflow float32
FIRST_LAYER_GAIN = 3.0
CHECKPOINT_COUNT, VALIDATION_SIZE, OVERFITTING_RATIO = 16, 1024, 1.03


def initialize_network(
    inputs: Array,
    hidden_sizes: Sequence[int],
    output_size: int,
    activation: str,
    rng: np.random.Generator,
) -> MLP:
    """Return a network with zero output, each of whose first units bends at one of ``inputs``."""
    sizes = (inputs.shape[1], *hidden_sizes, output_size)
    mlp = MLP.initialize(sizes, rng, activation=activation, output_scale=0, dtype=inputs.dtype)
    mlp.weights[0] *= max(1, FIRST_LAYER_GAIN / inputs.shape[1] ** 0.5)
    anchors = inputs[rng.integers(len(inputs), size=sizes[1])]
    mlp.biases[0] -= np.einsum("ui,iu->u", anchors, mlp.weights[0])
    return mlp


def map_chunks(function: Callable[[Array], Array], rows: Array, label: str = "") -> Array:
    """Apply ``function`` to ``rows`` in chunks, to bound memory. A ``label`` shows progress."""
    if len(rows) <= CHUNK_SIZE:
        return function(rows)
    chunks = np.split(rows, range(CHUNK_SIZE, len(rows), CHUNK_SIZE))
    indices = track_progress(len(chunks), label) if label else range(len(chunks))
    return np.concatenate([function(chunks[index]) for index in indices])


class Trainer:
    """Minimises a stochastic loss with Adam, one step at a time or on a schedule."""

    def __init__(self, mlp: MLP, points: Array, batch_size: int, rng: np.random.Generator) -> None:
        self.points, self.batch_size, self.rng = points, batch_size, rng
        self._mlp = mlp
        self._parameters, self._optimizer = mlp.flatten_parameters(), Adam(beta_2=0.99)
        width = max(len(bias) for bias in mlp.biases[:-1])
        self._default_learning_rate = 0.01 * min(1, 64 / width) ** 0.6

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Pickling and deep copying turn the network's views of the vector into separate arrays.
        vars(self).update(state)
        self._parameters = self._mlp.flatten_parameters()

    def compute_loss(self, batch: Array) -> tuple[float, list[Array]]:
        """Return the loss on ``batch``, and its gradient in each of the network's parameters."""
        raise NotImplementedError

    def compute_next_loss(self) -> tuple[float, list[Array]]:
        """Return `compute_loss` of a random batch."""
        return self.compute_loss(self.draw_points(self.batch_size))

    def draw_points(self, *shape: int) -> Array:
        """Return random rows of `points`, as (*shape, values)."""
        indices = self.rng.integers(len(self.points), size=shape).astype(np.intp)
        return self.points.take(indices, axis=0)

    def run_step(self, learning_rate: float) -> float:
        """Update the network on one batch of `points`, and return the loss before the update."""
        loss, gradients = self.compute_next_loss()
        gradient = np.concatenate(gradients, axis=None)
        self._optimizer.update_parameters([self._parameters], [gradient], learning_rate)
        return loss

    def run(
        self, steps: int, learning_rate: float | None, label: str, validation: Array | None = None
    ) -> None:
        """Warm up to ``learning_rate``, then decay linearly to zero over ``steps``.

        If the final loss on the ``validation`` points shows overfitting, go back to the
        checkpoint at which it was lowest.
        """
        best_loss, best_parameters = np.inf, self._parameters
        learning_rate = learning_rate or self._default_learning_rate
        # Once a large block has been freed, glibc stops returning each step's arrays to the
        # system, which would cost a third of the time (mallopt(3), M_MMAP_THRESHOLD).
        np.empty(2**23, np.uint8)
        with np.errstate(all="ignore"):
            for step in track_progress(steps, label):
                if validation is not None and step % max(1, steps // CHECKPOINT_COUNT) == 0:
                    loss = self._compute_validation_loss(validation)
                    if loss < best_loss:
                        best_loss, best_parameters = loss, self._parameters.copy()
                rate = learning_rate * min(1, (step + 1) / WARMUP_STEPS) * (1 - step / steps)
                # Parameters that diverge show in the next step's loss.
                is_finite = abs(self.run_step(rate)) < MAX_LOSS
                if not is_finite or (step == steps - 1 and not np.isfinite(self._parameters).all()):
                    raise ValueError(
                        f"Training diverged at step {step + 1} with "
                        f"learning_rate={learning_rate:g}. Reduce learning_rate."
                    )
        if validation is not None and (
            self._compute_validation_loss(validation) > OVERFITTING_RATIO * best_loss
        ):
            self._parameters[:] = best_parameters

    def _compute_validation_loss(self, points: Array) -> float:
        training_rng, self.rng = self.rng, np.random.default_rng(0)  # the same noise every time
        loss, _ = self.compute_loss(np.resize(points, (VALIDATION_SIZE, points.shape[1])))
        self.rng = training_rng
        return loss
