import tracemalloc
from itertools import chain, product, repeat
from unittest.mock import DEFAULT, Mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

import ebmlib as ebm
from ebmlib.nets.memory import _logistic, hopfield

RULES = ["hebb", "storkey", "projection", "logistic"]
CONVERTERS = {
    "0/1": np.array,
    "floats": lambda x: np.array(x, dtype=np.float32),
    "bool": lambda x: np.array(x, dtype=bool),
    "uint8": lambda x: np.array(x, dtype=np.uint8),
    "±1": lambda x: 2 * np.array(x, dtype=np.int8) - 1,
    "lists": list,
    "pandas": lambda x: pd.DataFrame(x) if np.ndim(x) == 2 else pd.Series(x),
}


def make_spins(n_patterns, n_units, seed=0):
    return np.random.default_rng(seed).choice([-1, 1], (n_patterns, n_units))


@pytest.mark.parametrize(("stored_as", "cued_as"), list(product(CONVERTERS, CONVERTERS)))
def test_recall_uses_cue_encoding(stored_as, cued_as):
    memory = ebm.HopfieldMemory(4, rule="hebb")
    memory.store(CONVERTERS[stored_as]([[1, 1, 0, 0], [0, 0, 1, 1]]))
    cue = CONVERTERS[cued_as]([1, 1, 0, 0])
    actual = memory.recall(cue)
    assert actual.tolist() == list(cue)
    assert (actual.dtype == bool) == (cued_as == "bool")


def test_recall_all_ones_cue_uses_stored_encoding():
    memory = ebm.HopfieldMemory(5, rule="hebb").store([1, 1, 1, 1, -1]).store([1, 1, 1, 1, 0])
    assert memory.recall([1, 1, 1, 1, 1]).tolist() == [1, 1, 1, 1, -1]


@pytest.mark.parametrize("rule", ["hebb", "storkey"])
@pytest.mark.parametrize("n_patterns", [4, 60])
def test_store_matches_published_rules(rule, n_patterns):
    n, patterns = 7, make_spins(n_patterns, 7)
    weights = np.zeros((n, n))
    for x in patterns:
        old = weights.copy()
        for i, j in product(range(n), repeat=2):
            h_ij, h_ji = (
                sum(old[a, k] * x[k] for k in range(n) if k not in (i, j)) for a in (i, j)
            )
            correction = x[i] * h_ji + h_ij * x[j] if rule == "storkey" else 0
            weights[i, j] += (i != j) * (x[i] * x[j] - correction) / n
    memory = ebm.HopfieldMemory(n, rule=rule).store(patterns)
    np.testing.assert_allclose(memory.network.weights, weights, atol=1e-12)


@given(st.integers(1, 12), st.integers(2, 10), st.integers(0, 100))
def test_store_projection_matches_pseudoinverse(n_patterns, n_units, seed):
    patterns = make_spins(n_patterns, n_units, seed)
    memory = ebm.HopfieldMemory(n_units, rule="projection").store(patterns)
    assert (memory.recall(patterns) == patterns).all()
    expected = np.linalg.pinv(patterns, rcond=1e-10) @ patterns * (1 - np.eye(n_units))
    np.testing.assert_allclose(memory.network.weights, expected, atol=1e-9)


@pytest.mark.parametrize("rule", RULES)
def test_store_incremental_matches_batch(rule):
    patterns = make_spins(3, 60)
    memory = ebm.HopfieldMemory(60, rule=rule)
    for pattern in patterns:
        assert (memory.store(pattern).recall(pattern) == pattern).all()
    batch_memory = ebm.HopfieldMemory(60, rule=rule).store(patterns)
    np.testing.assert_allclose(memory.network.weights, batch_memory.network.weights, atol=1e-12)
    assert (memory.patterns == patterns).all()


def test_store_int8_matches_float():
    patterns = np.where(np.random.default_rng(0).random((600, 20)) < 0.9, 1, -1)
    narrow, wide = (
        ebm.HopfieldMemory(20, rule="hebb").store(patterns.astype(dtype)).network.weights
        for dtype in (np.int8, float)
    )
    assert (narrow == wide).all()
    assert narrow.max() > 255 / 20


def test_recall_preserves_shape():
    images = make_spins(3, 120).reshape(3, 10, 12)
    memory = ebm.HopfieldMemory((10, 12), rule="hebb").store(images)
    for cue in (images, images[0], images[:1], images.reshape(3, -1), images[0].ravel()):
        np.testing.assert_array_equal(memory.recall(cue), cue, strict=True)


@pytest.mark.parametrize("rule", RULES)
def test_recall_corrupted_and_partial_cues(rule):
    patterns, rng = make_spins(5, 200), np.random.default_rng(1)
    memory = ebm.HopfieldMemory(200, rule=rule).store(patterns)
    noisy = patterns * rng.choice([1, -1], patterns.shape, p=[0.85, 0.15])
    known = np.arange(200) < 120
    assert (memory.recall(noisy, rng=rng) == patterns).all()
    assert (memory.recall(np.where(known, patterns, -1), clamp=known, rng=rng) == patterns).all()


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("copies", [1, 7])
def test_recall_tied_units_keep_state(rule, copies):
    memory = ebm.HopfieldMemory(3, rule=rule).store([[1, 1, 1]] * copies)
    assert (memory.recall([[1, -1, 1]] * 50, rng=0) == 1).all()


@pytest.mark.parametrize("rule", RULES)
def test_is_stable_matches_recall_on_digits(rule):
    digits = ebm.datasets.digits()[:10] >= 8
    memory = ebm.HopfieldMemory((8, 8), rule=rule).store(digits)
    is_recalled = (memory.recall(digits, rng=0) == digits).all(axis=(1, 2))
    assert (memory.is_stable() == is_recalled).all()
    assert is_recalled.all() == (rule in ("projection", "logistic"))


def test_unlearn_reverses_hebb_rule():
    memory = ebm.HopfieldMemory(9, rule="hebb").store(make_spins(1, 9))
    before = memory.network.weights
    # One pattern and its inverse are the only minima, so every sampled minimum is one of them.
    np.testing.assert_allclose(memory.unlearn(3, rate=0.1, rng=0).network.weights, 0.7 * before)


@pytest.mark.parametrize(
    ("patterns", "message"),
    [
        ([0, 0.5, 1, 1], "Threshold grey values"),
        ([0, np.nan, 1, 1], "NaN or infinity.*Replace"),
        ([0, np.inf, 1, 1], "NaN or infinity"),
        (np.empty((0, 4)), "empty.*at least one"),
        ([0, 1, 1], "one case has 4 values"),
        ([[0, 1, 1, 0], [1, -1, 1, 1]], "mixes 0 and -1.*clamp"),
        (np.ma.array([0, 1, 1, 0], mask=[0, 0, 1, 0]), "masked"),
    ],
)
def test_store_and_recall_reject_invalid_patterns(patterns, message):
    memory = ebm.HopfieldMemory(4, rule="hebb").store([1, 1, 0, 0])
    for method in (memory.store, memory.recall):
        with pytest.raises(ValueError, match=message):
            method(patterns)
    assert memory.patterns.tolist() == [[1, 1, 0, 0]]


def test_hopfield_memory_rejects_invalid_arguments():
    with pytest.raises(ValueError, match="far too many patterns"):
        ebm.HopfieldMemory(8, rule="storkey").store(make_spins(10_000, 8))
    with pytest.raises(ValueError, match="'hebb', 'storkey', 'projection'"):
        ebm.HopfieldMemory(4, rule="hebbian")
    with pytest.raises(ValueError, match=r"empty\. Call store"):
        ebm.HopfieldMemory(4, rule="hebb").recall([1, 0, 1, 0])
    with pytest.raises(ValueError, match=r"20,000.*shrink pictures"):
        ebm.HopfieldMemory((1000, 1000), rule="hebb")


@pytest.mark.parametrize("rule", RULES)
def test_network_of_empty_memory_has_zero_weights(rule):
    assert ebm.HopfieldMemory(3, rule=rule).network.weights.tolist() == [[0] * 3] * 3


@pytest.mark.parametrize("seed", range(3))
def test_store_logistic_stores_more_patterns_than_units(seed):
    patterns = make_spins(80, 64, seed)
    network = ebm.HopfieldMemory(64, rule="logistic").store(patterns).network
    assert network.is_stable(patterns, strict=True).all()


@pytest.mark.parametrize("variables", ["coefficients", "weights"])
@pytest.mark.parametrize("n_patterns", [5, 14, 40])
def test_store_logistic_matches_general_optimizer(n_patterns, variables, monkeypatch):
    if variables == "weights":
        monkeypatch.setattr(_logistic, "_NEGLIGIBLE_COEFFICIENT_COUNT", 0)
        monkeypatch.setattr(_logistic, "_get_block_size", lambda _: 5)
    patterns, upper = make_spins(n_patterns, 12), np.triu_indices(12, 1)

    def compute_loss(values):
        weights = np.zeros((12, 12))
        weights[upper] = values
        gaps = 2 * patterns * (patterns @ (weights + weights.T))
        return np.logaddexp(0, -gaps).sum() + 4 * 12e-5 * values @ values

    expected = minimize(compute_loss, np.zeros(66), method="L-BFGS-B", tol=1e-10).fun
    weights = ebm.HopfieldMemory(12, rule="logistic").store(patterns).network.weights
    assert compute_loss(weights[upper]) == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("rule", ["projection", "logistic"])
def test_recall_half_digits_from_blank_fill(rule):
    digits, is_known = ebm.datasets.digits()[:20].reshape(20, 64) >= 8, np.arange(64) < 32
    memory = ebm.HopfieldMemory(64, rule=rule).store(digits)
    actual = memory.recall(digits & is_known, clamp=is_known, rng=0)
    assert (actual == digits).all(axis=1).mean() >= 0.9


@pytest.mark.parametrize("rule", ["hebb", "projection", "logistic"])
def test_store_after_save_keeps_unlearning(rule, tmp_path):
    patterns = make_spins(6, 49)
    memory = ebm.HopfieldMemory(49, rule=rule).store(patterns[:4])
    initial = memory.network.weights
    unlearned = memory.unlearn(5, rng=0).network.weights
    ebm.save(memory, tmp_path / "memory.npz")
    restored = ebm.load(tmp_path / "memory.npz")
    assert (restored.network.weights == unlearned).all()
    expected = ebm.HopfieldMemory(49, rule=rule).store(patterns).network.weights
    actual = restored.store(patterns[4:]).network.weights
    np.testing.assert_allclose(actual, expected + unlearned - initial, atol=1e-6)


@pytest.mark.parametrize("rule", ["projection", "logistic"])
@pytest.mark.parametrize("failing_call", [1, 2])
def test_refit_after_interrupt_keeps_unlearning(rule, failing_call, monkeypatch):
    patterns = make_spins(9, 150)
    memory = ebm.HopfieldMemory(150, rule=rule).store(patterns[:4])
    expected = ebm.HopfieldMemory(150, rule=rule).store(patterns).network.weights.copy()
    expected -= memory.network.weights
    expected += memory.unlearn(5, rate=0.1, rng=0).network.weights
    fit = Mock(wraps=hopfield._BATCH_RULES[rule])
    fit.side_effect = chain([DEFAULT] * (failing_call - 1), [KeyboardInterrupt], repeat(DEFAULT))
    monkeypatch.setitem(hopfield._BATCH_RULES, rule, fit)
    with pytest.raises(KeyboardInterrupt):
        memory.store(patterns[4:6]).store(patterns[6]).is_stable()
    np.testing.assert_allclose(memory.store(patterns[7:]).network.weights, expected, atol=1e-12)


@pytest.mark.parametrize(
    ("rule", "patterns_per_unit"),
    [*product(RULES, [0.125, 0.6]), ("hebb", 1), ("projection", 1.5), ("logistic", 1.5)],
)
def test_hopfield_memory_peak_allocation(rule, patterns_per_unit, tmp_path, monkeypatch):
    monkeypatch.setattr(_logistic, "_MAX_ITERATIONS", 2)

    def run_workflow(patterns):
        n_units = patterns.shape[1]
        memory = ebm.HopfieldMemory(n_units, rule=rule).store(patterns[:10])
        memory.recall(patterns[:4], clamp=np.arange(n_units) % 2 == 0, rng=0)
        memory.store(patterns[10:-5]).unlearn(2, rng=0).store(patterns[-5:]).is_stable()
        memory.recall(patterns[:4], rng=0)
        ebm.save(memory, tmp_path / "memory.npz")
        memory.forget(0).recall(patterns[0], rng=0)

    run_workflow(make_spins(20, 320) > 0)  # loads the kernels
    patterns = make_spins(int(patterns_per_unit * 1000), 1000) > 0
    tracemalloc.start()
    try:
        run_workflow(patterns)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes <= 2.5 * 8 * 1000**2


def test_store_logistic_stops_at_float32_precision(monkeypatch):
    patterns = np.random.default_rng(0).random((40_000, 2)) < 0.8
    replace_gradient = Mock(wraps=_logistic._replace_gradient)
    monkeypatch.setattr(_logistic, "_replace_gradient", replace_gradient)
    actual = ebm.HopfieldMemory(2, rule="logistic").store(patterns).network.weights[0, 1]
    agreement = (patterns[:, 0] == patterns[:, 1]).mean()
    assert actual == pytest.approx(np.log(agreement / (1 - agreement)) / 2, rel=1e-4)
    assert replace_gradient.call_count < 50
