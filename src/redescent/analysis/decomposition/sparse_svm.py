"""Merker and Schuldt, §4.2: do a sparse SVM's bias² and variance fall as the dimension grows?"""

from functools import partial

import numpy as np
import xarray as xr
from scipy.special import ndtr

from redescent import seeds
from redescent.analysis.decomposition import differences, estimates
from redescent.analysis.decomposition.bias_variance import by_draw_and_part, equation_one
from redescent.config.studies import SparseSvm
from redescent.data.sample import COMMON_ROWS
from redescent.models.svm import sparse_svm
from redescent.report.sentences import decomposition as say

POSITIVE = "nonzero", "train_error_rate", "error_rate", "variance", "bias2_and_variance"


def analyse(example: SparseSvm, seed: int, *, level: float = 0.95) -> xr.Dataset:
    """Per penalty and dimension, with the changes up to the dimension nearest n and past it.

    The squared hinge estimates E(y | u), clipped to ±1. So bias² and variance are those of the
    clipped predictor, against E(y | u) given all inputs.
    """
    centre = example.separation * np.arange(1, example.dimensions[-1] + 1) ** -example.decay
    sample = partial(_sample, centre, seed)
    sets = [sample("train", draw, example.n) for draw in range(example.draws)]
    common, _ = sample("common", 0, COMMON_ROWS)
    cells = [
        [_cell(centre, sets, common, penalty, dimension) for dimension in example.dimensions]
        for penalty in example.penalties
    ]
    values = xr.concat([xr.concat(row, "dimension") for row in cells], "penalty")
    values = values.assign_coords(penalty=example.penalties, dimension=example.dimensions)
    result = estimates.with_intervals(values, POSITIVE, level)
    result = result.assign(_trends(values, example, level))
    bayes_error = ndtr(-np.linalg.norm(centre))
    return result.assign_attrs(draws=example.draws, n=example.n, bayes_error=bayes_error)


def _sample(
    centre: np.ndarray, seed: int, purpose: str, draw: int, rows: int
) -> tuple[np.ndarray, np.ndarray]:
    """Classes ±1 of equal chance, with inputs N(±centre, I). Fewer inputs are a prefix of more."""
    random = seeds.stream(seed, f"svm {purpose}", draw)
    y = random.choice([-1.0, 1.0], rows)
    return random.standard_normal((len(centre), rows)).T + np.outer(y, centre), y


def _cell(
    centre: np.ndarray,
    sets: list[tuple[np.ndarray, np.ndarray]],
    common: np.ndarray,
    penalty: float,
    dimension: int,
) -> xr.Dataset:
    fitted = [sparse_svm(x[:, :dimension], y, penalty) for x, y in sets]
    weights, intercepts = (np.array(column) for column in zip(*fitted, strict=True))
    predictions = np.clip(weights @ common[:, :dimension].T + intercepts[:, None], -1, 1)
    fits = xr.DataArray(predictions[:, None], dims=("draw", "init", "point"))
    found = equation_one(fits, xr.DataArray(np.tanh(common @ centre), dims="point"))
    del found["variance_training"]
    found["bias2_and_variance"] = found["bias2"] + found["variance"]
    missed = [
        np.mean(np.sign(x[:, :dimension] @ w + b) != y)
        for (x, y), (w, b) in zip(sets, fitted, strict=True)
    ]
    return by_draw_and_part(
        found,
        nonzero=xr.DataArray(np.count_nonzero(weights, axis=1).astype(float), dims="draw"),
        train_error_rate=xr.DataArray(missed, dims="draw"),
        error_rate=xr.DataArray(error_rate(weights, intercepts, centre[:dimension]), dims="draw"),
    )


def error_rate(weights: np.ndarray, intercepts: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """Exact, as the classes are Gaussian. A constant classifier has ½."""
    margin, spread = weights @ centre, np.linalg.norm(weights, axis=-1).clip(min=1e-100)
    return (ndtr((intercepts - margin) / spread) + ndtr((-intercepts - margin) / spread)) / 2


def _trends(values: xr.Dataset, example: SparseSvm, level: float) -> xr.Dataset:
    sizes = example.dimensions
    middle = min(sizes, key=lambda size: abs(np.log(size / example.n)))
    spans = [span for span in ((sizes[0], middle), (middle, sizes[-1])) if span[0] != span[1]]
    rows, sentences = [], []
    for penalty in example.penalties:
        for start, end in spans:
            before, after = (values.sel(penalty=penalty, dimension=size) for size in (start, end))
            found = list(differences.compare(before, after, level))
            claim = differences.claim_of_fall(found, "bias2_and_variance")
            span = {"C": penalty, "start": start, "end": end}
            rows += [span | row | {"claim": claim} for row in found]
            sentences.append(say.sparse_svm(span, found, claim))
    return differences.as_result(rows, sentences, {})


table = partial(estimates.table, dims=("penalty", "dimension"))
