"""Equation (1) on tables, against fresh independent samples: python -m benchmarks.shared_rows"""

import numpy as np
import xarray as xr
from scipy.spatial import KDTree
from sklearn.tree import DecisionTreeRegressor

from redescent.analysis.decomposition import bias_variance, estimates, shared_rows

N, DRAWS, POINTS, SIGMA = 60, 16, 100, 0.5


def ridge(penalty):
    return lambda x, y, at: at @ np.linalg.solve(x.T @ x + penalty * np.eye(x.shape[1]), x.T @ y)


def neighbours(k):
    return lambda x, y, at: y[KDTree(x).query(at, list(range(1, k + 1)))[1]].mean(1)


def tree(leaves):
    model = DecisionTreeRegressor(max_leaf_nodes=leaves, random_state=0)
    return lambda x, y, at: model.fit(x, y).predict(at)


MODELS = {
    "least squares, 5 inputs": (5, ridge(0)),
    "least squares, 30 inputs": (30, ridge(0)),
    "ridge, 58 inputs": (58, ridge(0.5)),
    "1 neighbour": (3, neighbours(1)),
    "10 neighbours": (3, neighbours(10)),
    "tree, 4 leaves": (3, tree(4)),
    "tree, fully grown": (3, tree(None)),
}


def fresh(random, rows, inputs):
    x = random.standard_normal((rows, inputs))
    return x, np.sin(2 * x[:, 0]) + x[:, 1] + SIGMA * random.standard_normal(rows)


def truths(model, random, samples=400):
    inputs, fit = MODELS[model]
    x, y = fresh(random, 10_000, inputs)
    fits = np.array([fit(*fresh(random, N, inputs), x) for _ in range(samples)])
    variance = fits.var(0, ddof=1).mean()
    return {"variance": variance, "bias2_and_noise": np.mean((fits - y) ** 2) - variance}


def studies(model, share, random, count):
    """The terms before and after the correction, for `count` tables along `epoch`."""
    inputs, fit = MODELS[model]
    rows, fits, targets = round(N / share), [], []
    for _ in range(count):
        (x, y), (at, target) = fresh(random, rows, inputs), fresh(random, POINTS, inputs)
        chosen = (random.permutation(rows)[:N] for _ in range(DRAWS))
        fits.append([[fit(x[one], y[one], at)] for one in chosen])
        targets.append(target)
    fits = xr.DataArray(fits, dims=("epoch", "draw", "init", "point"))
    found = bias_variance.equation_one(fits, xr.DataArray(targets, dims=("epoch", "point")))
    found |= {"variance_data": found["variance"], "bias2_and_noise": found["bias2"]}
    found["total"] = found["variance"] + found["bias2"]
    geometric = bias_variance.log_variance(fits, 1e-12)
    seen = bias_variance.by_draw_and_part(found, geometric_variance=geometric)
    corrected = shared_rows.as_if_independent(
        seen, xr.DataArray(N / rows), shared_rows.LabelNoise()
    )
    return [estimates.with_intervals(v, bias_variance.POSITIVE, 0.95) for v in (seen, corrected)]


def score(values, truth):
    """The mean estimate over the truth, and how often the interval covers it."""
    estimate, lower, upper = values.transpose("statistic", ...).values
    return estimate.mean() / truth, np.mean((lower <= truth) & (truth <= upper))


if __name__ == "__main__":
    random = np.random.default_rng(0)
    print("Variance over the truth: seen → corrected (coverage of variance, of bias² + noise)")
    for model in MODELS:
        truth, cells = truths(model, random), []
        for share in 0.1, 0.3, 0.5, 0.7, 0.9:
            seen, corrected = studies(model, share, random, 100)
            before, _ = score(seen["variance"], truth["variance"])
            (after, covers), (_, bias_covers) = (score(corrected[k], truth[k]) for k in truth)
            cells.append(f"{before:.2f} → {after:.2f} ({covers:.0%}, {bias_covers:.0%})")
        print("|", " | ".join([model, *cells]), "|", flush=True)
