"""Training the continuous models, against PyTorch on one core.

The peer gets the same initial network, code for batches, steps and Adam schedule. Its weights are
then copied into an ebmlib model, so that one method measures the quality of both.
"""

import copy
from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch.nn import functional

import ebmlib as ebm
from benchmarks.timing import Row, time_interleaved
from ebmlib._core.mlp import MLP
from ebmlib.continuous._training import WARMUP_STEPS
from ebmlib.continuous.denoiser import _append_angles, _draw_angles
from ebmlib.continuous.objectives import TRAINER_CLASSES

BATCH_SIZE, STEPS, LEARNING_RATE, NOISE_SCALE = 128, 2000, 0.01, 0.02
DENSITY = ebm.datasets.make_toy_density("moons")


def train_peer(mlp: MLP, compute_loss: Callable) -> None:
    """Train ``mlp`` in place, through tensors that share its memory."""
    weights, biases = (
        [torch.from_numpy(array).requires_grad_() for array in arrays]
        for arrays in (mlp.weights, mlp.biases)
    )

    def run_network(inputs: torch.Tensor) -> torch.Tensor:
        for weight, bias in zip(weights[:-1], biases[:-1], strict=True):
            inputs = functional.silu(torch.addmm(bias, inputs, weight))
        return torch.addmm(biases[-1], inputs, weights[-1])

    optimizer = torch.optim.Adam(weights + biases, betas=(0.9, 0.99), fused=True)
    for step in range(STEPS):
        rate = LEARNING_RATE * min(1, (step + 1) / WARMUP_STEPS) * (1 - step / STEPS)
        optimizer.param_groups[0]["lr"] = rate
        optimizer.zero_grad()
        compute_loss(run_network).backward()
        optimizer.step()


def fit_peer_energy(initial: ebm.NeuralEnergy, points: np.ndarray) -> ebm.NeuralEnergy:
    """Train a copy of ``initial`` by its objective."""
    model = copy.deepcopy(initial)
    points = model._standardizer.transform(points).astype(np.float32)
    rng = np.random.default_rng(0)
    trainer = TRAINER_CLASSES[model.objective](
        model._network, points, noise_scale=NOISE_SCALE, batch_size=BATCH_SIZE, rng=rng
    )
    low, high = torch.from_numpy(model._network.bounds)
    labels = torch.cat([torch.ones(BATCH_SIZE), torch.zeros(BATCH_SIZE)])

    def compute_nce_loss(run_network):
        inputs, log_odds = map(torch.from_numpy, trainer.draw_examples())
        logits = log_odds - run_network(inputs)[:, 0]
        return functional.binary_cross_entropy_with_logits(logits, labels)

    def compute_score_matching_loss(run_network):
        rows = trainer._add_background(trainer._blur(trainer.draw_points(BATCH_SIZE)))
        x = torch.from_numpy(rows).requires_grad_()
        energies = run_network(x.clamp(low, high))[:, 0] + (x * x).sum(1) / 2
        directions = torch.randn_like(x).sign()
        slopes = (torch.autograd.grad(energies.sum(), x, create_graph=True)[0] * directions).sum(1)
        curvatures = torch.autograd.grad(slopes.sum(), x, create_graph=True)[0] * directions
        return (slopes**2 / 2 - curvatures.sum(1)).mean()

    compute_loss = compute_nce_loss if model.objective == "nce" else compute_score_matching_loss
    train_peer(model._network.mlp, compute_loss)
    return model


def fit_peer_diffusion(initial: ebm.DiffusionModel, points: np.ndarray) -> ebm.DiffusionModel:
    """Train a copy of ``initial``. Whitened points need no Gaussian term, so it is left out."""
    model, rng = copy.deepcopy(initial), np.random.default_rng(0)
    points = model._standardizer.transform(points).astype(np.float32)

    def compute_loss(run_network):
        batch = points.take(rng.integers(len(points), size=BATCH_SIZE), axis=0)
        angles, noise = _draw_angles(batch, rng), rng.standard_normal(batch.shape, np.float32)
        cosines, sines = np.cos(angles), np.sin(angles)
        inputs = torch.from_numpy(_append_angles(cosines * batch + sines * noise, angles))
        targets = torch.from_numpy(cosines * noise - sines * batch)
        return functional.mse_loss(run_network(inputs), targets)

    train_peer(model._denoiser.mlp, compute_loss)
    return model


def measure_rows() -> Iterator[Row]:
    """A row for noise-contrastive estimation, score matching and diffusion."""
    torch.set_num_threads(1)
    torch.manual_seed(0)
    points, held_out = DENSITY.generate_samples(4000, rng=0), DENSITY.generate_samples(4000, rng=1)
    options = {"steps": STEPS, "batch_size": BATCH_SIZE, "rng": 0}
    cases = [
        (
            f'`NeuralEnergy`, "{name}"',
            ebm.NeuralEnergy(objective=name, noise_scale=NOISE_SCALE, **options),
            fit_peer_energy,
        )
        for name in ("nce", "score_matching")
    ]
    cases.append(("`DiffusionModel`", ebm.DiffusionModel(**options), fit_peer_diffusion))
    for label, model, fit_peer in cases:
        initial = copy.deepcopy(model).set_params(steps=1).fit(points)
        ours, peer = time_interleaved(
            lambda model=model: model.fit(points),
            lambda initial=initial, fit_peer=fit_peer: fit_peer(initial, points),
            rounds=2,
        )
        best = DENSITY.log_likelihood(held_out).mean()
        gaps = [best - timing.result.score(held_out) for timing in (ours, peer)]
        quality = "{:.3f} and {:.3f} nats from the true density".format(*gaps)
        work = f"{label}, {STEPS:,} steps on two moons"
        yield Row(work, "PyTorch", ours.seconds, peer.seconds, 2, quality)
