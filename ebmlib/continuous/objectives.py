"""Four ways to train an energy without computing its partition function."""

from typing import ClassVar

import numpy as np

from ebmlib._core.numerics import sigmoid, softplus
from ebmlib._core.typing import Array
from ebmlib.continuous._energy_network import EnergyNetwork, compute_base_energies
from ebmlib.continuous._kernel_density import LOG_SQRT_2PI, KernelMixture
from ebmlib.continuous._training import Trainer
from ebmlib.continuous.langevin import adapt_step_size, run_mala_step

BACKGROUND_SHARE = 0.1
PREFETCH_SIZE = 2048  # cases


class EnergyTrainer(Trainer):
    """Fits ``network`` to ``points`` blurred by Gaussian noise of deviation ``noise_scale``."""

    # The default noise_scale for many points, as a share of a kernel density estimate's bandwidth.
    MIN_BANDWIDTH_SHARE: ClassVar[float] = 0.0

    def __init__(
        self,
        network: EnergyNetwork,
        points: Array,
        *,
        noise_scale: float,
        batch_size: int,
        rng: np.random.Generator,
    ) -> None:
        super().__init__(network.mlp, points, batch_size, rng)
        self.network, self.noise_scale = network, noise_scale
        self.set_points(points)

    def set_points(self, points: Array) -> None:
        """Replace the training points, and keep what the network has learned."""
        self.points = points
        self.proposal = KernelMixture.fit(
            points, 2 * self.noise_scale, self.network.bounds, self.rng
        )

    def _draw_noise(self, batch: Array) -> Array:
        return self.rng.standard_normal(batch.shape, batch.dtype)

    def _blur(self, batch: Array) -> Array:
        return batch + self.noise_scale * self._draw_noise(batch)

    def _add_background(self, batch: Array) -> Array:
        """Replace a few rows by samples of `proposal`.

        A score is learned only where there are points. Elsewhere the energy could fall without
        penalty, and take nearly all of the probability.
        """
        count = self.rng.binomial(len(batch), BACKGROUND_SHARE)
        return np.vstack([batch[count:], self.proposal.generate_samples(count, self.rng)])


class NoiseContrastiveTrainer(EnergyTrainer):
    """Logistic regression of data against samples of `proposal`, with log odds −E − log q.

    The network's output bias takes the part of log Z.
    """

    def set_points(self, points: Array) -> None:
        super().set_points(points)
        self._examples: list[tuple[Array, Array]] = []

    def compute_loss(self, batch: Array) -> tuple[float, list[Array]]:
        return self._classify_examples(*self._create_examples(batch[None])[0])

    def compute_next_loss(self) -> tuple[float, list[Array]]:
        return self._classify_examples(*self.draw_examples())

    def draw_examples(self) -> tuple[Array, Array]:
        """Return the next step's examples. They are made in advance, which saves many calls."""
        if not self._examples:
            step_count = max(1, PREFETCH_SIZE // self.batch_size)
            self._examples = self._create_examples(self.draw_points(step_count, self.batch_size))
        return self._examples.pop()

    def _create_examples(self, batches: Array) -> list[tuple[Array, Array]]:
        """Return for each batch the inputs of f, data then noise, and their log odds at f = 0."""
        step_count, size, dimension = batches.shape
        noise = self.proposal.generate_samples(step_count * size, self.rng).reshape(batches.shape)
        points = np.hstack([self._blur(batches), noise]).reshape(-1, dimension)
        # The constant makes the initial energy, a standard Gaussian's, normalised.
        log_odds = -compute_base_energies(points) - dimension * LOG_SQRT_2PI
        log_odds -= self.proposal.compute_log_densities(points)
        inputs = self.network.clip_points(points).reshape(step_count, -1, dimension)
        return list(zip(inputs, log_odds.reshape(step_count, -1), strict=True))

    def _classify_examples(self, inputs: Array, log_odds: Array) -> tuple[float, list[Array]]:
        mlp, labels = self.network.mlp, np.array([1, -1], inputs.dtype).repeat(len(inputs) // 2)
        forward = mlp.run_forward(inputs)
        errors = labels * (forward.outputs[:, 0] - log_odds)
        deltas = mlp.backpropagate(forward, (labels * sigmoid(errors) / len(inputs))[:, None])
        loss = float(softplus(errors).sum()) / len(inputs)
        return loss, mlp.compute_parameter_gradients(forward, deltas)


class LikelihoodTrainer(EnergyTrainer):
    """Maximum likelihood: lowers the energy of the data and raises that of persistent chains."""

    chains: Array | None = None
    _step_size = 0.01

    def compute_loss(self, batch: Array) -> tuple[float, list[Array]]:
        self.chains = self.advance_chains(batch if self.chains is None else self.chains)
        points = np.vstack([self._blur(batch), self.chains])
        coefficients = np.repeat(np.array([1, -1], batch.dtype), len(batch)) / len(batch)
        energies, backpropagate = self.network.differentiate_energies(points)
        return float(coefficients @ energies), backpropagate(coefficients)

    def advance_chains(self, points: Array) -> Array:
        """Take an independence Metropolis step, which crosses between modes, then a MALA step."""
        state = self.network.evaluate(points)
        jump = self.network.evaluate(self.proposal.generate_samples(len(points), self.rng))
        log_ratios = state.energies + self.proposal.compute_log_densities(state.points)
        log_ratios -= jump.energies + self.proposal.compute_log_densities(jump.points)
        accepted = -self.rng.standard_exponential(len(points)) < log_ratios
        state = state.replace_accepted(jump, accepted)
        state, accepted = run_mala_step(self.network.evaluate, state, self._step_size, self.rng)
        self._step_size = adapt_step_size(self._step_size, accepted)
        return state.points


class ScoreMatchingTrainer(EnergyTrainer):
    """Hyvärinen's objective |∇E|²/2 − ∇²E, estimated along one random direction for each point."""

    MIN_BANDWIDTH_SHARE = 0.5

    def compute_loss(self, batch: Array) -> tuple[float, list[Array]]:
        directions = np.copysign(1, self._draw_noise(batch))
        derivatives, backpropagate = self.network.differentiate_along(
            self._add_background(self._blur(batch)), directions, order=2
        )
        slopes, curvatures = derivatives
        gradients = backpropagate(np.stack([slopes, np.full_like(slopes, -1)]) / len(batch))
        return float(np.mean(slopes**2 / 2 - curvatures)), gradients


class DenoisingTrainer(EnergyTrainer):
    """Denoising score matching: σ ∇E at a noisy point should equal the noise that was added."""

    MIN_BANDWIDTH_SHARE = 0.7

    def compute_loss(self, batch: Array) -> tuple[float, list[Array]]:
        # Opposite noise on two copies of a point cancels most of the gradient's variance.
        half = self._add_background(batch[: (len(batch) + 1) // 2])
        noise = self._draw_noise(half)
        noise = np.vstack([noise, -noise])
        noisy = np.vstack([half, half]) + self.noise_scale * noise
        errors = self.noise_scale * self.network.evaluate(noisy).gradients - noise
        _, backpropagate = self.network.differentiate_along(noisy, errors, order=1)
        gradients = backpropagate(np.full((1, len(noisy)), self.noise_scale / len(noisy)))
        return float((errors**2).sum() / (2 * len(noisy))), gradients


TRAINER_CLASSES: dict[str, type[EnergyTrainer]] = {
    "nce": NoiseContrastiveTrainer,
    "likelihood": LikelihoodTrainer,
    "score_matching": ScoreMatchingTrainer,
    "denoising": DenoisingTrainer,
}
