import copy

import numpy as np
import pytest
from scipy.stats import norm

from ebmlib._core.mlp import MLP
from ebmlib.continuous._energy_network import EnergyNetwork
from ebmlib.continuous._kernel_density import KernelMixture
from ebmlib.continuous._partition import anneal_particles, integrate_energy
from ebmlib.continuous.denoiser import Denoiser, DenoiserTrainer
from ebmlib.continuous.objectives import TRAINER_CLASSES

POINTS = np.random.default_rng(0).normal(size=(12, 2))


def make_mlp(input_size, output_size):
    rng = np.random.default_rng(1)
    return MLP.initialize((input_size, 5, 4, output_size), rng, activation="silu", dtype=float)


def make_network():
    return EnergyNetwork(make_mlp(2, 1), np.array([[-1.5, -2], [2, 1.5]]))


@pytest.mark.parametrize("objective", [*TRAINER_CLASSES, "diffusion"])
def test_trainer_gradients_match_finite_differences(objective):
    options = {"batch_size": 12, "rng": np.random.default_rng(2)}
    if objective == "diffusion":
        mlp = make_mlp(4, 2)
        trainer = DenoiserTrainer(Denoiser(mlp, np.eye(2), np.array([0.5, 2])), POINTS, **options)
    else:
        mlp, _ = network = make_network()
        trainer = TRAINER_CLASSES[objective](network, POINTS, noise_scale=0.3, **options)
        trainer.advance_chains = lambda _: 2 * POINTS[::-1]  # the chains count as constants

    def compute_loss():
        trainer.rng = copy.deepcopy(options["rng"])
        return trainer.compute_loss(POINTS)

    for parameter, actual in zip(mlp.parameters, compute_loss()[1], strict=True):
        expected = np.zeros_like(parameter)
        for index in np.ndindex(parameter.shape):
            for change, sign in [(1e-6, 1), (-2e-6, -1), (1e-6, 0)]:
                parameter[index] += change
                expected[index] += sign and sign * compute_loss()[0] / 2e-6
        np.testing.assert_allclose(actual, expected, atol=1e-6)


def test_differentiate_along_matches_finite_differences():
    network, directions = make_network(), POINTS[::-1]
    below, center, above = (
        network.compute_energies(POINTS + t * directions) for t in (-1e-4, 0, 1e-4)
    )
    actual, _ = network.differentiate_along(POINTS, directions, order=2)
    expected = [(above - below) / 2e-4, (above + below - 2 * center) / 1e-8]
    np.testing.assert_allclose(actual, expected, atol=1e-5)


def test_kernel_mixture_density_matches_its_samples():
    rng = np.random.default_rng(0)
    mixture = KernelMixture.fit(POINTS, 0.1, make_network().bounds, rng)
    samples = mixture.generate_samples(20_000, rng)
    gaussian = -(samples**2).sum(axis=1) / 2 - np.log(2 * np.pi)
    importance_weights = np.exp(gaussian - mixture.compute_log_densities(samples))
    assert importance_weights.mean() == pytest.approx(1, abs=0.02)


def test_anneal_particles_matches_quadrature():
    network = make_network()
    network.mlp.weights[-1] *= 4
    quadrature = integrate_energy(network)
    log_partition, particles = anneal_particles(network, 1000, np.random.default_rng(0))
    assert log_partition == pytest.approx(quadrature.log_partition, abs=0.1)
    expected = quadrature.probabilities @ quadrature.centers
    np.testing.assert_allclose(particles.mean(axis=0), expected, atol=0.15)


def test_draw_examples_pairs_current_points_with_noise():
    rng = np.random.default_rng(0)
    network = EnergyNetwork.initialize(np.array([[-9.0], [9]]), (4,), rng)
    trainer = TRAINER_CLASSES["nce"](
        network, np.zeros((1, 1)), noise_scale=1e-6, batch_size=8, rng=rng
    )
    trainer.draw_examples()
    trainer.set_points(np.ones((1, 1)))
    (first, log_odds), (second, _) = trainer.draw_examples(), trainer.draw_examples()
    np.testing.assert_allclose([first[:8], second[:8]], 1, atol=1e-4)
    assert (first[8:] != second[8:]).all()
    expected = norm.logpdf(first[:, 0]) - trainer.proposal.compute_log_densities(first)
    np.testing.assert_allclose(log_odds, expected)
