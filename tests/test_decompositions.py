"""The decompositions from a config to their figures, and the verdicts on the paper's claims."""

from itertools import combinations

import numpy as np
import pytest
import xarray as xr

from redescent.analysis.decomposition import (
    bias_variance,
    complexity,
    differences,
    effects,
    estimates,
    second_descent,
)
from redescent.config.config import load
from redescent.errors import InputError
from redescent.figures import error_parts
from redescent.figures.decomposition import draw_second_descent
from redescent.plan.planner import plan_study
from redescent.plan.steps import Plan
from redescent.runtime import serial
from redescent.runtime.imports import locate
from tests.histories import assert_saves

GAUSSIAN = {"kind": "gaussian", "features": 10, "noise_sd": 0.5}
LEAST_SQUARES = {"kind": "least_squares", "intercept": False}
CLASSES = GAUSSIAN | {"classes": 3, "label_flips": 0.2}
BOTH = ["bias_variance", "complexity"]


def build(folder, models, data=GAUSSIAN, **study):
    """A study's results by name. Its figures are drawn, but not saved."""
    study = {"data": "d", "models": list(models), "test_size": 100, "analyses": BOTH} | study
    own = {"results": str(folder), "data": {"d": data}, "models": models, "studies": {"s": study}}
    plan = Plan(load(own))
    for path, step in plan.needed(plan_study(plan, "s")).items():
        if not path.endswith(".pdf"):
            serial.build(plan, [path])
        elif not step.function.startswith(
            ("redescent.figures.curves", "redescent.figures.ladders")
        ):
            datasets = {name: read(folder, paths) for name, paths in step.datasets.items()}
            assert locate(step.function)(**datasets, **step.settings).axes[0].has_data()
    return {file.stem: xr.load_dataset(file) for file in (folder / "studies/s").glob("*.nc")}


def read(folder, paths):
    if isinstance(paths, str):
        return xr.load_dataset(folder / paths)
    return {name: read(folder, path) for name, path in paths.items()}


def covers(values, truth):
    _, lower, upper = values.transpose("statistic", ...).values
    return bool(np.all((lower - 1e-9 <= truth) & (truth <= upper + 1e-9)))


@pytest.fixture(scope="module")
def peaked(tmp_path_factory):
    return build(
        tmp_path_factory.mktemp("peaked"),
        {"first": LEAST_SQUARES | {"features": [10, 30, 60]}},
        GAUSSIAN | {"features": 60},
        sample_sizes=[30],
        draws=31,
        analyses=["second_descent", *BOTH],
    )


def test_least_squares_has_the_known_terms_by_both_routes(peaked, tmp_path):
    four = peaked["complexity"].squeeze(["n", "epoch"])
    for route in "complexity", "complexity_by_df":
        assert covers(four[route], 0.25 * np.array([10, 30, 30]) / 30)
    assert covers(four["route_gap"], 0)
    # Two interpolators agree at a row only if it is the row that they share.
    assert four["variance"].sel(statistic="estimate")[1:].max() < 1e-12 < four["variance"][0, 0]
    one = peaked["bias_variance"].sel(model="first[60]")
    assert covers(one["bias2"], (1 - 30 / 60) ** 2)
    assert covers(one["total"], 1 - 30 / 60 + 0.25 * (1 + 30 / 29))
    assert (one["variance_training"] == 0).all()
    for name in *BOTH, "second_descent":
        assert_saves(peaked[name], tmp_path)


def test_past_the_peak_of_an_interpolator_variance_falls_and_complexity_does_not(peaked):
    rows = second_descent.table(peaked["second_descent"]).set_index("quantity")
    assert set(zip(rows["peak"], rows["end"], rows["claim"], strict=True)) == {
        (30, 60, "contradicted")
    }
    assert rows["verdict"]["complexity"] == "unchanged"
    assert rows["verdict"]["geometric_variance"] == "falls"
    assert rows["verdict"]["geometric_effective_parameters"] == "falls"


def test_the_claim_is_supported_where_complexity_does_fall(peaked):
    planted = peaked["complexity"].copy(deep=True)
    planted["by_draw"].loc[{"term": "complexity", "model": "first[60]"}] *= 0.8
    result = second_descent.analyse(peaked["descent"], peaked["bias_variance"], planted)
    assert set(result["claim"].values) == {"supported"}
    flat = peaked["descent"].assign(peak=peaked["descent"]["peak"] * np.nan)
    result = second_descent.analyse(flat, peaked["bias_variance"], planted)
    assert second_descent.table(result).empty
    assert "any size could have been missed" in result["sentence"].item()


@pytest.mark.parametrize("answer", ["no peak", "undecided"])
def test_a_curve_without_a_significant_peak_is_given_its_bound(peaked, answer):
    flat = peaked["descent"].assign(peak=("curve", [np.nan]), missed=("curve", [1.3]))
    terms = [peaked[name] for name in BOTH]
    result = second_descent.analyse(flat.assign(answer=("curve", [answer])), *terms)
    assert "up to 30% could have been missed" in result["sentence"].item()
    note = draw_second_descent(result, *terms).axes[0].texts[-1].get_text().replace("\n", " ")
    assert note == f"{answer}; a rise and fall of up to 30% could have been missed"


def test_along_a_penalty_the_second_descent_runs_to_the_smallest(peaked):
    terms = [peaked[name].assign_coords(size=("model", [0.1, 0.01, 0])) for name in BOTH]
    result = second_descent.analyse(peaked["descent"].assign(peak=("curve", [0.01])), *terms)
    assert set(zip(result["peak"].values, result["end"].values, strict=True)) == {(0.01, 0)}
    np.testing.assert_array_equal(result["change"], peaked["second_descent"]["change"])
    assert draw_second_descent(result, *terms).axes[0].texts[-1].get_text().startswith("falls")


def test_variants_with_different_numbers_of_draws_are_compared_on_those_they_share(peaked):
    first = [peaked[name].isel(draw=slice(8)) for name in ("history", "predictions")]
    variants = {"many": peaked["bias_variance"], "few": bias_variance.analyse(*first)}
    rows = effects.table(effects.analyse(variants))
    assert set(rows["draws"]) == {8}
    assert set(rows.query("quantity == 'geometric_test_mse'")["change"]) == {1}
    assert not rows["verdict"].isin(["rises", "falls"]).any()
    assert "8 to 31 draws" in error_parts.draw_variants(variants).get_suptitle()


@pytest.mark.parametrize(
    ("shift", "verdict"),
    [(-1, "falls"), (1, "rises"), (0, "inconclusive"), (np.nan, "unknown")],
)
def test_a_change_is_judged_draw_by_draw(shift, verdict):
    before = xr.Dataset({"by_draw": (("term", "draw"), [[0, 9, -9, 4]])}, {"term": ["bias2"]})
    (row,) = differences.compare(
        before, before + shift + [0.1, -0.1, 0.1, -0.1] * xr.ones_like(before["by_draw"]), 0.95
    )
    assert row["verdict"] == verdict


def test_a_diverged_run_is_counted_and_not_skipped(peaked):
    history = peaked["history"].copy(deep=True)
    history["train_mse"][0, 0, 3] = np.inf
    for module in bias_variance, complexity:
        result = module.analyse(history, peaked["predictions"])
        rows = module.table(result)
        assert rows["total"].isna().tolist() == [True, False, False]
        assert rows["diverged_runs"].tolist() == [1, 0, 0]
        assert "1 of the runs diverged" in result["sentence"].item()


def test_refitting_a_linear_network_finds_its_degrees_of_freedom(tmp_path):
    results = build(
        tmp_path,
        {"net": {"kind": "mlp", "hidden": []}, "exact": {"kind": "least_squares"}},
        sample_sizes=[30],
        draws=24,
        inits=2,
        training={"epochs": 300, "optimizer": "sgd", "learning_rate": 0.2},
    )
    four = results["complexity"].squeeze("n")
    assert covers(four["degrees_of_freedom"].isel(epoch=-1), 11)
    assert covers(four["degrees_of_freedom"].sel(model="exact"), 11)
    assert covers(four["route_gap"].isel(epoch=-1), 0)
    training = results["bias_variance"]["variance_training"].sel(
        model="net", n=30, statistic="estimate"
    )
    assert training[-1] < 1e-4 < 0.1 < training[0]  # the start is forgotten


@pytest.mark.parametrize("noise_sd", [None, 50])
def test_a_table_gets_the_terms_that_need_no_true_function(tmp_path, noise_sd):
    table = {"kind": "table", "file": "sklearn:diabetes", "target": "target", "noise_sd": noise_sd}
    results = build(tmp_path, {"ols": {"kind": "least_squares"}}, table, sample_sizes=[100])
    one, four = (results[name].squeeze() for name in BOTH)
    assert covers(one["total"], one["test_mse"][0].item())
    assert one["bias2"].isnull().all() == (noise_sd is None)
    assert covers(four["degrees_of_freedom"], 11)
    np.testing.assert_allclose(four["complexity"], (noise_sd or np.nan) ** 2 * 11 / 100)
    assert four["bias2"].isnull().all()
    assert all("true function" in result["sentence"].item() for result in (one, four))


def directly(runs, shared):
    """Both equations by loops over pairs of draws, with the paper's norm over the outputs."""
    runs, shared = runs.squeeze(["model", "n", "snapshot"]), shared["train_prediction"].squeeze()
    one, f = runs["common_prediction"].squeeze().values, runs["common_f"].values
    fit, y, at_rows = (runs[f"train_{name}"].squeeze().values for name in ("prediction", "y", "f"))
    pairs = list(combinations(range(len(one)), 2))

    def inner(a, b):
        return np.mean(np.vecdot(a, b)) / f.shape[1]

    apart = [one[i] - one[j] for i, j in pairs]
    at_shared_row = [shared.values[i, j - 1] - shared.values[j, i] for i, j in pairs]
    return {
        "bias2": np.mean([inner(one[i] - f, one[j] - f) for i, j in pairs]),
        "variance": inner(apart, apart) / 2,
        "geometric_variance": np.exp(np.mean([np.log(inner(d, d) / 2) for d in apart])),
    }, {
        "train_mse": inner(fit - y, fit - y),
        "complexity": inner(fit - at_rows, y - at_rows),
        "variance": inner(at_shared_row, at_shared_row) / 2,
        "noise": inner(y - at_rows, y - at_rows),
    }


def three_targets(x):
    return x[:, :3] * [1, 2, 3]


TARGETS = {"kind": "function", "path": f"{__name__}:three_targets", "features": 10, "outputs": 3}


@pytest.mark.parametrize("data", [CLASSES, TARGETS | {"noise_sd": 0.5}])
def test_vectors_have_the_terms_of_the_papers_inner_product(tmp_path, data):
    model = {"kind": "sklearn", "path": "sklearn.linear_model:LinearRegression"}
    results = build(tmp_path, {"line": model}, data, sample_sizes=[30], draws=12)
    one, four = (results[name].squeeze() for name in BOTH)
    expected = directly(results["predictions"], results["shared_predictions"])
    for result, terms in zip((one, four), expected, strict=True):
        assert {name: result[name][0].item() for name in terms} == pytest.approx(terms, rel=1e-5)
    assert one["total"][0] == pytest.approx(one["test_mse"][0].item(), rel=0.05)
    if data is CLASSES:
        assert one["noise"][0] < four["noise"][1]  # only training labels are flipped
        assert "Equation (5) needs Gaussian noise" in four["sentence"].item()
    else:
        assert covers(four["degrees_of_freedom"], 11)
        assert covers(four["complexity"], 0.25 * 11 / 30)


def test_a_sweep_compares_its_values_with_the_first(tmp_path):
    results = build(
        tmp_path,
        {"ridge": {"kind": "ridge", "penalty": 1}},
        sample_sizes=[20],
        complexity={"refit": False},
        sweep={"model.penalty": [1, 30]},
    )
    verdicts = effects.table(results["effects"]).set_index("quantity")["verdict"]
    assert verdicts[["bias2", "variance", "complexity"]].tolist() == ["rises", "falls", "falls"]


def test_least_squares_has_the_known_ratio_of_complexity_to_emc(tmp_path):
    """EMC is p / (1 − ε) between the sizes tried, and df is p."""
    results = build(
        tmp_path,
        {"exact": LEAST_SQUARES},
        sample_sizes=[17, 24],
        draws=64,
        analyses=["emc_complexity"],
        emc={"epsilon": 0.5},
        complexity={"refit": False},
    )
    found = results["emc_complexity"]
    assert covers(found["emc"], 20)
    assert covers(found["df_per_emc"], 0.5)
    assert found["claim"].item() == "untestable"


@pytest.mark.parametrize(
    ("study", "message"),
    [
        ({"draws": 2}, "at least 3 draws"),
        ({"draws": 12}, "at most n \\+ 1 = 11 draws"),
        ({"draws": 4, "analyses": ["emc_complexity"]}, "several sample sizes"),
        ({"data": {"kind": "mnist1d"}, "analyses": ["second_descent"]}, "a known function"),
        ({"data": CLASSES, "draws": 4, "analyses": ["emc_complexity"]}, "numeric targets"),
    ],
)
def test_planning_refuses_what_cannot_be_estimated(tmp_path, study, message):
    with pytest.raises(InputError, match=message):
        build(tmp_path, {"exact": LEAST_SQUARES}, sample_sizes=[10], **study)


def test_how_many_models_are_read_at_once_changes_nothing(tmp_path, monkeypatch):
    """One model is deterministic and has no perturbed refits, and the other is neither."""
    models = {"line": LEAST_SQUARES, "forest": {"kind": "forest", "leaves": 4}}
    together = build(tmp_path, models, sample_sizes=[12, 20], draws=4, inits=2)
    monkeypatch.setattr(estimates, "VALUES_AT_ONCE", 1)
    runs = together["history"], together["predictions"]
    refits = together["shared_predictions"], together["perturbed_predictions"]
    apart = bias_variance.analyse(*runs, deterministic=["line"]), complexity.analyse(*runs, *refits)
    for name, result in zip(BOTH, apart, strict=True):
        xr.testing.assert_allclose(result["by_draw"], together[name]["by_draw"], atol=1e-12)
