"""Merker and Schuldt's autoencoder and sparse SVM."""

import numpy as np
import pytest
from scipy.optimize import LinearConstraint, minimize

from redescent.analysis.decomposition import autoencoder, differences, sparse_svm
from redescent.config.studies import Autoencoder, SparseSvm
from redescent.figures.examples import draw_autoencoder, draw_sparse_svm
from redescent.models import svm
from redescent.plan.blocks import ENGINES
from tests.histories import assert_saves


def encoded(engine="fused", **settings):
    networks = {"zero": {}, "random": {"init_scale": 1}}
    defaults = {"networks": networks, "dimension": 8, "examples": 2, "steps": 500, "draws": 8}
    example = Autoencoder(kind="autoencoder", **defaults | settings)
    return autoencoder.analyse(example, 0, ENGINES[engine])


def test_both_engines_train_the_same_deep_autoencoder():
    deep = {"deep": {"hidden": [4, 3], "activation": "tanh", "init_scale": 1}}
    fused, other = (encoded(engine, networks=deep, steps=20)["by_draw"] for engine in ENGINES)
    np.testing.assert_allclose(fused, other, atol=2e-5)
    fit = fused.sel(term="train_distance")
    assert (fit.isel(step=-1) < 0.9 * fit.isel(step=0)).all()


def test_from_zero_a_linear_autoencoder_becomes_the_projection(tmp_path):
    result = encoded()
    zero, random = autoencoder.table(result).to_dict("records")
    assert zero["from_minimum_rank"] < 1e-9
    assert zero["from_identity"] == pytest.approx(np.sqrt(1 - 2 / 8), abs=0.02)
    assert zero["verdict"] == "reaches the minimum-rank map"
    assert random["verdict"] == "is near neither map"
    assert random["train_distance"] < 1e-9 < 0.5 < random["from_minimum_rank"]
    assert_saves(result, tmp_path)
    assert len(draw_autoencoder(result).axes) == 3


@pytest.mark.parametrize(
    ("settings", "verdict"),
    [
        ({"examples": 30}, "reaches the identity"),
        ({"steps": 2}, "never interpolated"),
        ({"learning_rate": 50}, "diverged"),
    ],
)
def test_the_autoencoders_other_verdicts(settings, verdict):
    assert set(encoded(**settings)["verdict"].values) == {verdict}


def test_a_distance_that_is_too_uncertain_leaves_the_autoencoder_undecided():
    final = encoded().isel(step=-1).sel(network="random").copy(deep=True)
    final["from_minimum_rank"].loc["lower"] = 0.2
    assert autoencoder._judge(final, 2 / 8) == "is undecided"


@pytest.mark.parametrize(("n", "p", "penalty"), [(30, 8, 2.0), (15, 25, 0.3)])
def test_the_svm_reaches_the_optimum_of_the_papers_constrained_problem(n, p, penalty):
    random = np.random.default_rng(0)
    y = np.where(np.arange(n) % 3, 1.0, -1.0)
    x = random.normal(size=(n, p)) + 3  # off centre, so that the intercept is large
    x[:, 0] += y
    # The unknowns are ω, bounds on |ω|, ξ and β.
    eye, rest = np.eye(p), np.zeros((p, n + 1))
    margins = [y[:, None] * x, np.zeros((n, p)), np.eye(n), y[:, None]]
    matrix = np.block([margins, [eye, eye, rest], [-eye, eye, rest]])
    linear = np.r_[np.zeros(p), np.full(p, penalty), np.zeros(n + 1)]
    squared = np.r_[np.zeros(2 * p), np.ones(n), 0]
    reference = minimize(
        lambda z: (squared @ z**2 / 2 + linear @ z, squared * z + linear),
        np.zeros(len(linear)),
        jac=True,
        method="SLSQP",
        constraints=LinearConstraint(matrix, np.r_[np.ones(n), np.zeros(2 * p)]),
        options={"ftol": 1e-13, "maxiter": 1000},
    )
    weights, intercept = svm.sparse_svm(x, y, penalty)
    slack = np.maximum(0, 1 - y * (x @ weights + intercept))
    reached = slack @ slack / 2 + penalty * np.abs(weights).sum()
    print(
        f"objective {reached - reference.fun:.1e}, ω {np.abs(weights - reference.x[:p]).max():.1e}"
    )
    assert reached == pytest.approx(reference.fun, abs=1e-8)
    np.testing.assert_allclose([*weights, intercept], reference.x[np.r_[:p, -1]], atol=1e-4)
    assert 0 < np.count_nonzero(weights) == np.sum(np.abs(reference.x[:p]) > 1e-6) < p


def test_the_svms_error_rate_is_that_of_a_large_test_set():
    centre, weights = np.array([1.0, 0.5]), np.array([0.7, -0.2])
    x, y = sparse_svm._sample(centre, 0, "test", 0, 200_000)
    counted = np.mean(np.sign(x @ weights + 0.3) != y)
    assert sparse_svm.error_rate(weights, 0.3, centre) == pytest.approx(counted, abs=0.004)
    assert np.mean((y - np.tanh(x @ centre)) * (x @ centre)) == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize(
    ("decay", "separation", "claim"), [(0, 0.4, "supported"), (10, 1, "contradicted")]
)
def test_the_svms_claim_follows_whether_further_inputs_matter(decay, separation, claim, tmp_path):
    settings = {"dimensions": [1, 30], "penalties": [1, 1000], "n": 60, "draws": 8}
    example = SparseSvm(kind="sparse_svm", decay=decay, separation=separation, **settings)
    result = sparse_svm.analyse(example, 0)
    assert set(differences.table(result).query("C == 1")["claim"]) == {claim}
    constant = sparse_svm.table(result).query("penalty == 1000")
    assert constant["nonzero"].tolist() == [0, 0]
    assert constant["error_rate"].tolist() == [0.5, 0.5]
    assert_saves(result, tmp_path)
    assert len(draw_sparse_svm(result).axes) == 6
