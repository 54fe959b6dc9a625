"""A column's unit, offset and last digit change no result."""

import numpy as np
import pandas as pd
import pytest
from studies import build

from redescent.analysis import descent
from redescent.data.rounding import merge_rounded

LINEAR = {
    "ridge": {"kind": "ridge"},
    "line": {"kind": "least_squares"},
    "lasso": {"kind": "lasso", "penalty": 0.01},
}


def history(folder, frame, models, standardise="both", **study):
    folder.mkdir()
    frame.to_csv(folder / "table.csv", index=False)
    data = {"kind": "table", "file": str(folder / "table.csv"), "target": "y"}
    settings = {"sample_sizes": [10], "draws": 8, "test_size": 100} | study
    return build(folder, data=data | {"standardise": standardise}, models=models, **settings)


def doses(random, rows=300):
    """Most small samples hold one dose only."""
    frame = pd.DataFrame(random.normal(size=(rows, 2)), columns=["a", "b"])
    frame["dose"] = np.where(random.random(rows) < 0.05, 0.5, 0.3)
    return frame.assign(y=frame.sum(axis=1) + 0.5 * random.normal(size=rows))


def jittered(values, random, precision):
    """Each value, or one of its neighbours in that precision."""
    rounded = np.asarray(values, precision)
    return rounded.astype(float) + np.spacing(rounded) * random.integers(-1, 2, len(rounded))


@pytest.mark.parametrize("precision", [np.float64, np.float32])
@pytest.mark.parametrize(("before", "after"), [(0, 0), (1000, 0), (0, -0.3)])
def test_a_value_in_several_roundings_becomes_one(precision, before, after):
    random = np.random.default_rng(0)
    exact = doses(random)["dose"].to_numpy()
    column = jittered(exact + before, random, precision)[:, None] + after
    merge_rounded(column[:20], column[20:])
    assert len(np.unique(column[exact == 0.3])) == 1
    np.testing.assert_allclose(column[:, 0], exact + before + after, rtol=1e-6, atol=1e-7)


def test_real_differences_are_left_to_the_bit():
    random = np.random.default_rng(0)
    seconds, coin = 1.7e9 + random.integers(300, size=2000), random.integers(2, size=2000)
    columns = [
        seconds,
        np.append(seconds[1:], 0),
        1e9 + coin,
        1e12 + random.normal(size=2000),
        np.append(coin[1:], 1e8),
        coin * random.lognormal(0, 3, 2000),
        *random.normal(size=(50, 2000)),
    ]
    merge_rounded(merged := np.column_stack(columns))
    np.testing.assert_array_equal(merged, np.column_stack(columns))


@pytest.mark.parametrize("seed", range(3))
def test_units_offsets_and_rounding_change_no_linear_fit_and_no_verdict(tmp_path, seed):
    random = np.random.default_rng(seed)
    frame = doses(random)
    frame["site"] = [f"site {level}" for level in random.integers(12, size=len(frame))]
    unit = 10.0 ** random.integers(-9, 9)
    changed = frame.assign(
        a=frame["a"] * 10.0 ** random.integers(-12, 12),
        b=frame["b"] * 100 + 1.7e9,
        dose=jittered(frame["dose"], random, [np.float64, np.float32][seed % 2]),
        y=(frame["y"] + 1000) * unit,
    )
    models = LINEAR | {"wide": {"kind": "random_features", "features": [3, 9, 40]}}
    plain, other = (
        history(tmp_path / name, table, models, draws=12)
        for name, table in {"plain": frame, "changed": changed}.items()
    )
    np.testing.assert_allclose(other["test_mse"] / unit**2, plain["test_mse"], rtol=1e-3)
    np.testing.assert_allclose(other["degrees_of_freedom"], plain["degrees_of_freedom"], rtol=1e-4)
    shapes = [descent.analyse(one)["shape"].values.tolist() for one in (plain, other)]
    assert shapes[0] == shapes[1] != ["inconclusive"]


def test_rounding_under_an_offset_is_not_fitted_in_unscaled_inputs(tmp_path):
    random = np.random.default_rng(0)
    frame, line = doses(random), {"line": LINEAR["line"]}
    changed = frame.assign(dose=jittered(frame["dose"] + 1e6, random, np.float64))
    plain = history(tmp_path / "plain", frame, line, "none")
    other = history(tmp_path / "changed", changed, line, "none")
    np.testing.assert_allclose(other["test_mse"], plain["test_mse"], rtol=1e-6)


def test_a_target_that_is_constant_in_training_may_have_any_unit(tmp_path):
    random = np.random.default_rng(0)
    frame, net = doses(random), {"net": {"kind": "mlp", "width": 8}}
    frame["y"] = np.where(random.random(len(frame)) < 0.06, frame["y"], 0.3)
    changed = frame.assign(y=jittered(frame["y"] * 1e-6, random, np.float64))
    plain, other = history(tmp_path / "a", frame, net), history(tmp_path / "b", changed, net)
    np.testing.assert_allclose(other["test_mse"] * 1e12, plain["test_mse"], rtol=1e-4)
