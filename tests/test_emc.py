import numpy as np
import pytest
from histories import assert_saves, awkward, complete
from scipy import stats

from benchmarks import emc_calibration, simulations
from redescent.analysis import emc
from redescent.analysis.emc import peak
from redescent.figures import emc as figure
from redescent.report.sentences import emc as sentences

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning:(redescent|xarray)")

SIZES = np.array([20, 40, 60, 80])


def study(errors, *, draws=10, inits=1, spread=0.01, **options):
    """One model whose training error and batch loss, over n and epoch, are near `errors`."""
    errors = np.asarray(errors, dtype=float).reshape(1, 4, 1, 1, -1)
    size = 1, 4, draws, inits, errors.shape[-1]
    values = errors * np.random.default_rng(0).lognormal(0, spread, size)
    return simulations.history(train_mse=values, batch_loss=values, n=SIZES, **options)


def rows(history, rule="default", **options):
    table = emc.table(emc.analyse(history, **options))
    return table[table["rule"] == rule]


@pytest.mark.parametrize("case", awkward())
def test_result_saves(case, tmp_path):
    history = awkward()[case]
    result = emc.analyse(history)
    assert_saves(result, tmp_path)
    rules = 1 if case in ("classical", "train only", "test only", "no scale") else 2
    assert len(emc.table(result)) == rules * history.sizes["model"] * history.sizes["epoch"]
    assert (result["status"].sel(rule="default") == "unknown").all() == (case == "test only")


def test_statuses_are_never_numbers():
    errors = np.transpose([[1, 1, 1, 1], [0.2, 0.05, 0.14, 0.185], [0, 0, 0, 0]])
    table = rows(study(errors))
    assert table["status"].tolist() == [emc.NEVER, emc.ESTIMATED, emc.CENSORED]
    # The total error runs from 2 to 8.4 between 40 and 60 rows, and passes 0.1 n at 49.1.
    np.testing.assert_allclose(
        table[["emc", "emc_lower", "emc_upper"]],
        [[np.nan, 0, 20], [49, 48.5, 49.5], [np.nan, 80, np.inf]],
        atol=0.5,
    )


def test_one_draw_has_no_interval():
    row = rows(study([0, 0, 1 / 3, 1 / 2], draws=1)).iloc[0]
    assert row["emc"] == 44
    assert np.isnan([row["emc_lower"], row["emc_upper"]]).all()


def test_size_with_a_diverged_run_does_not_pass():
    history = study([0, 0, 0, 1])
    history["train_mse"][0, 2, 0] = np.inf
    row = rows(history).iloc[0]
    assert row[["emc", "emc_upper", "diverged_runs"]].tolist() == [40, 60, 1]


def test_an_unmeasured_run_is_left_out_and_an_unmeasured_size_bounds_nothing():
    history = study([0, 0, 1 / 3, 1 / 2])
    history["train_mse"][0, 1, 0] = np.nan
    assert rows(history)["emc"].item() == 44
    history["train_mse"][0, 2:] = np.nan
    assert rows(history)["emc_upper"].item() == np.inf


def test_real_least_squares_fits_give_the_closed_form():
    rng, sizes = np.random.default_rng(0), np.arange(4, 25)
    x = rng.standard_normal((2000, 24, 5))
    y = x.sum(axis=-1, keepdims=True) + 0.5 * rng.standard_normal((2000, 24, 1))
    bases = {n: np.linalg.qr(x[:, :n])[0] for n in sizes}
    errors = [((y[:, :n] - q @ (q.mT @ y[:, :n])) ** 2).mean(axis=1) for n, q in bases.items()]
    history = simulations.history(
        train_mse=np.array(errors)[None, ..., None], n=sizes, noise_sd=0.5
    )
    assert rows(history, epsilon=0.41)["emc"].item() == np.floor(5 / (1 - 0.41))


@pytest.mark.parametrize("sizes", [[20, 40, 60], [10, 25, 50, 100], range(20, 50)])
def test_emc_between_the_sizes_tried_follows_its_closed_form_at_any_threshold(sizes):
    """On the first grid, the error leaves zero within the gap that holds most of the EMCs."""
    history = simulations.least_squares_training(
        np.random.default_rng(0), 4000, 25, np.array(sizes)
    )
    found = emc.analyse(history)["emc_by_epsilon"].sel(statistic="estimate").squeeze()
    found = found.sel(epsilon=slice(0.03, 0.45))
    np.testing.assert_allclose(found, np.floor(25 / (1 - found["epsilon"])), atol=1)


@pytest.mark.parametrize("draws", [4, 32])
@pytest.mark.parametrize("setting", emc_calibration.SETTINGS)
def test_interval_covers_the_closed_form_and_is_not_far_too_wide(setting, draws):
    covered = emc_calibration.coverage(setting, draws, studies=1000)
    assert covered["EMC in whole rows"] >= 0.93
    assert 0.93 <= covered["the crossing"] <= 0.995


def test_dead_runs_are_counted_with_their_effect_on_the_mean():
    history = study([0.2, 0.2, 0.2, 1.9], spread=0, target_variance=2.0)
    history["train_mse"][0, 1, :2] = 2.2  # at the last size all runs are poor, and none is dead
    result = emc.analyse(history)
    assert result["dead_runs"].values.tolist() == [[0, 2, 0, 0]]
    assert result["dead_ratio"].item() == pytest.approx(2.9 / 2.5)
    assert "2 died" in sentences.emc(result)[-1]
    assert "16%" in sentences.emc(result)[-1]


def test_each_ensemble_of_ten_draws_gets_the_thesis_rule():
    history = study([0.5, 0.5, 2, 2], draws=25)
    history["batch_loss"][0, 2, 10:20] = 0.5
    assert emc.analyse(history)["thesis_emc"].values.ravel().tolist() == [40, 60]


def test_emc_at_the_peak_depends_on_the_threshold_as_for_least_squares():
    sizes = np.arange(10, 50)
    history = simulations.least_squares_training(np.random.default_rng(0), 200, 20, sizes)
    scatter = np.random.default_rng(1).lognormal(0, 0.01, history["train_mse"].shape)
    history["test_mse"] = (history["train_mse"] * 0 + 1 / (1 + abs(history["n"] - 20))) * scatter
    result = peak.analyse(history)
    ratios = peak.table(result).filter(["ratio_at_0.01", "ratio_at_0.1", "ratio_at_0.5"])
    np.testing.assert_allclose(ratios.iloc[0], 1 / (1 - np.array([0.01, 0.1, 0.5])), rtol=0.05)
    assert "at ε = 0.5" in sentences.emc_peak(result)[1]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", ["complete", "one run", "diverged", "classical", "test only"])
def test_any_result_has_a_figure_and_sentences(case, tmp_path):
    result = emc.analyse(awkward()[case], epsilon=0.5)
    figure.draw(result).savefig(tmp_path / "emc.png", dpi=30)
    assert "nan" not in " ".join(sentences.emc(result))


def test_only_the_thesis_rule_depends_on_the_unit():
    errors = np.array([0.05, 0.5, 2, 20])
    metres, decimetres = study(errors), study(100 * errors, noise_sd=10.0)
    assert 20 < rows(metres)["emc"].item() == rows(decimetres)["emc"].item() < 40
    assert rows(metres, "thesis")["emc"].item() == 40
    assert rows(decimetres, "thesis")["emc"].item() == 20


def test_thesis_rule_passes_what_it_cannot_reject_over_all_runs():
    history = study([0.1, 0.5, 2, 50], draws=4, inits=5, spread=0.5)
    runs = history["batch_loss"].values[0, 2].ravel()
    low = stats.ttest_1samp(runs, 0).confidence_interval(0.99).low
    for noise_sd, expected in (1.001 * low, 60), (0.999 * low, 40):
        assert rows(history.assign_attrs(noise_sd=noise_sd), "thesis")["emc"].item() == expected


def test_growth_has_its_size_and_exact_p_value():
    row = rows(study(np.transpose([[0.05, 1, 1, 1], [0.05, 0.05, 0.05, 1]]))).iloc[0]
    assert (row["growth"], row["growth_status"]) == (40, "estimated")
    assert row["growth_p"] == pytest.approx(0.5**10)


def test_shrinking_from_a_censored_emc_is_not_growth():
    row = rows(study(np.transpose([[0.05] * 4, [0.05, 1, 1, 1]]))).iloc[0]
    assert (row["growth"], row["growth_p"], row["growth_status"]) == (-60, 1, "censored")


def test_surface_may_fall_though_the_threshold_is_never_reached():
    row = rows(study([[8, 4]] * 4)).iloc[0]
    assert row["growth_status"] == "never reached"
    assert np.isnan([row["growth"], row["growth_p"]]).all()
    assert 0.49 < row["error_ratio_lower"] < 0.5 < row["error_ratio_upper"] < 0.51
    assert row["error_ratio_p"] < 1e-6


def test_no_growth_is_found_where_there_is_none():
    rng = np.random.default_rng(0)
    # Initialisations share their draw's trend, which would fool a test over runs.
    errors = SIZES[:, None, None, None] / 500 * rng.lognormal(0, 1, (2000, 4, 10, 1, 4))
    history = simulations.history(train_mse=errors.repeat(3, axis=3), n=SIZES)
    result = emc.analyse(history)
    assert (result["growth_p"] <= 0.05).mean() <= 0.05
    assert (result["error_ratio_p"] <= 0.05).mean() == pytest.approx(0.05, abs=0.02)  # four SEs


def test_threshold_must_be_positive():
    with pytest.raises(ValueError, match="epsilon"):
        emc.analyse(complete(), epsilon=0)
