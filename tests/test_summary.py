import numpy as np
import pytest
from histories import assert_saves, awkward, complete, diverge
from scipy import stats

from benchmarks import calibration, simulations
from redescent.analysis import summary
from redescent.analysis.overlap import part_deviations

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning:(redescent|xarray)")


@pytest.mark.parametrize("case", awkward())
def test_result_saves_and_has_a_row_per_model_and_size(case, tmp_path):
    history = awkward()[case]
    result = summary.analyse(history)
    assert_saves(result, tmp_path)
    assert len(summary.table(result)) == history.sizes["model"] * history.sizes["n"]
    assert {"n_parameters", "family", "size"} <= set(result.coords)


def test_geometric_mean_has_the_t_interval_over_draws():
    history = complete()
    runs = history["test_mse"].values[1, 2, :, :, -1].astype(float)
    interval = stats.ttest_1samp(np.log(runs).mean(axis=1), 0).confidence_interval(0.9)
    row = summary.table(summary.analyse(history, level=0.9)).iloc[5]
    assert (row["model"], row["n"], row["epoch"]) == ("net[2]", 60, 10)
    assert row["test_mse"] == pytest.approx(stats.gmean(runs, axis=None))
    assert [row["test_mse_lower"], row["test_mse_upper"]] == pytest.approx(np.exp(interval))
    assert row["test_mse_mean"] == pytest.approx(runs.mean())


def test_arithmetic_interval_covers_a_skewed_mean():
    errors = np.random.default_rng(0).chisquare(8, (4000, 1, 8, 1, 1))
    _, lower, upper = summary.analyse(simulations.history(test_mse=errors))["test_mse_mean"].values
    assert np.mean((lower < 8) & (upper > 8)) == pytest.approx(0.95, abs=0.014)  # four SEs


def test_diverged_run_is_counted_and_spoils_its_means():
    table = summary.table(summary.analyse(diverge(complete(), from_epoch=4)))
    assert table["diverged_runs"].tolist() == [1] + [0] * 8
    assert table["runs"].eq(12).all()
    for column in "test_mse", "test_mse_mean":
        assert np.isinf(table[column]).tolist() == [True] + [False] * 8


def test_one_draw_has_estimates_without_intervals():
    table = summary.table(summary.analyse(complete(draws=1)))
    assert table["test_mse"].notna().all()
    assert table.filter(regex="lower|upper").isna().all(axis=None)


def test_exact_zeros():
    history = complete()
    history["train_mse"][:, :, 0] = 0
    result = summary.analyse(history)
    assert (result["train_mse"].sel(statistic="estimate") > 0).all()
    assert (result["second_moment_norm"] == 0).all()


def test_run_that_never_stopped_counts_at_the_last_epoch():
    history = complete()
    history["stop_epoch"][0, 0, :, 0] = np.nan
    row = summary.table(summary.analyse(history)).iloc[0]
    assert row["never_stopped"] == 6
    assert row["stop_epoch"] == pytest.approx(np.sqrt(5 * 10))


def test_part_variance_is_the_jackknife_over_parts():
    table = simulations.table_study(calibration.stream("jackknife"), 8, 2000, peaked=False)
    sums, rows = (table["part_mse"] * table["part_rows"]).fillna(0), table["part_rows"]
    without = np.log((sums.sum("part") - sums) / (rows.sum("part") - rows)).mean(("draw", "init"))
    variance = (part_deviations(table, log=True) ** 2).sum("part")
    assert variance.values == pytest.approx(23 * without.var("part").values, rel=0.05)


def test_overlapping_draws_widen_the_interval():
    table = simulations.table_study(calibration.stream("overlap"), 32, 300, peaked=False)
    allowed, naive = summary.analyse(table), summary.analyse(table[["test_mse"]])
    for name in "test_mse", "test_mse_mean":
        assert (allowed[name][2] - allowed[name][1] > 2 * (naive[name][2] - naive[name][1])).all()
