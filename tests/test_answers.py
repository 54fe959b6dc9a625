"""Peak, no peak or undecided; and when to stop adding draws."""

import numpy as np
import pytest
import xarray as xr
from histories import along, assert_saves
from scipy import stats

import redescent
from benchmarks import calibration, simulations
from redescent.analysis import descent
from redescent.analysis.descent import across_variants
from redescent.report.sentences import descent as sentences

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning:(redescent|xarray)")


def verdict(history, **options):
    (row,) = descent.table(descent.analyse(history, **options)).to_dict("records")
    return row


@pytest.mark.parametrize(
    ("errors", "spread", "margin", "answer"),
    [
        ([4, 2, 3, 1], 0.02, 1.05, "peak"),
        ([1, 1, 1, 1], 0.02, 1.05, "no peak"),
        ([1, 1, 1, 1], 0.02, 1.005, "undecided"),
        ([1, 1, 1, 1], 0.3, 1.05, "undecided"),
        ([64, 16, 4, 1], 0.5, 1.05, "no peak"),
    ],
)
def test_the_answer_leads(errors, spread, margin, answer):
    history = along("model", errors, spread=spread)
    row = verdict(history, margin=margin)
    assert (row["answer"], row["measure"]) == (answer, "test_mse")
    assert (row["missed"] <= margin) == (answer == "no peak")
    assert (row["draws_needed"] > 16) == (answer == "undecided")
    assert row["sentence"].startswith(answer.capitalize())
    assert descent.settled(history, margin=margin) == (answer != "undecided")


def test_the_bound_is_the_lesser_of_two_paired_t_bounds():
    history = along("model", [1, 1.01, 1], spread=0.1)
    first, top, last = np.log(history["test_mse"].values.squeeze())
    ends = [stats.ttest_rel(top, side).confidence_interval(0.975).high for side in (first, last)]
    assert verdict(history)["missed"] == pytest.approx(np.exp(min(ends)))


def test_several_peaks_are_counted_and_placed_along_real_sizes(tmp_path):
    history = along("model", [1, 3, 1, 5, 1], sizes=[0, 0.01, 0.1, 1, 10])
    history.coords["size_label"] = "model", ["Penalty"] * 5
    row = verdict(history)
    assert (row["peaks"], row["peak"], row["peak1_at"], row["peak2_at"]) == (2, 1, 0.01, 1)
    assert row["sentence"].startswith("2 peaks, at penalty 0.01 and penalty 1.")
    assert row["train_jump"] == "not applicable"
    assert redescent.plot(history).axes[0].get_xlim()[0] <= 0
    one = along("model", [1, 3, 1])
    joined = across_variants.analyse({"a": descent.analyse(history), "b": descent.analyse(one)})
    assert_saves(joined, tmp_path)
    assert "Peak at size 2. As the model grows" in sentences.descent(joined)[0]


@pytest.mark.parametrize("epochs", [300, 3000])
def test_a_peak_between_the_bins_of_epochs_is_found(epochs):
    errors, top = np.ones(epochs), int(0.9 * epochs)
    errors[top - 1] = 1.5
    row = verdict(along("epoch", errors, spread=0.01, draws=8))
    assert (row["answer"], row["peak"]) == ("peak", pytest.approx(top, abs=1))


def test_looks_share_the_error_rate(tmp_path):
    history = along("model", [1, 1.1, 1], spread=0.1)
    result = descent.analyse(history.assign_attrs(looks=np.array([16, 32, 64, 128])))
    assert_saves(result, tmp_path)
    assert result.attrs["looks"].tolist() == [16, 32, 64, 128]
    assert result["p_value"].item() == pytest.approx(4 * verdict(history)["p_value"])
    strict = descent.analyse(history, level=1 - 0.05 / 4)
    xr.testing.assert_allclose(result["move_ratio"], strict["move_ratio"])


def test_only_main_curves_must_be_settled_but_all_count_against_a_peak():
    def study(height):
        errors = np.ones((3, 1, 16, 1, 4))
        errors[1] = height
        noise = np.random.default_rng(0).normal(0, 0.2, errors.shape)
        return simulations.history(test_mse=errors * np.exp(noise - noise.mean(2, keepdims=True)))

    outcomes = set()
    for height in np.geomspace(1.1, 1.4, 9):
        *others, main = descent.table(descent.analyse(study(height))).to_dict("records")
        assert {row["answer"] for row in others} == {"undecided"}
        assert descent.settled(study(height)) == (main["p_corrected"] <= 0.05)
        outcomes.add((main["answer"], main["p_corrected"] <= 0.05))
    assert outcomes == {("undecided", False), ("peak", False), ("peak", True)}


def test_a_curve_that_can_never_be_tested_is_settled():
    assert descent.settled(along("model", [2, 1]))
    assert not descent.settled(along("model", [9, 3, 1], draws=4))


def test_no_number_of_draws_settles_a_small_table():
    small, large = (
        simulations.table_study(calibration.stream("settle"), 64, rows, peaked=False)
        for rows in (300, 100_000)
    )
    assert "no number of draws" in verdict(small)["sentence"]
    assert descent.settled(small)
    assert 64 < verdict(large, margin=1.02)["draws_needed"] < np.inf


def test_the_calibration_stops_where_a_study_would():
    rng = np.random.default_rng(0)
    for _ in range(4):
        log_error = simulations.small_peak(12) + simulations.noise(rng, "SD 0.15", 256, 12)
        found, draws = calibration.add_draws("model", log_error)
        history = simulations.history(test_mse=np.exp(log_error.T)[:, None, :, None, None])
        history.attrs["looks"] = calibration.LOOKS
        seen = (history.isel(draw=slice(look)) for look in calibration.LOOKS)
        stopped = next(filter(descent.settled, seen))
        assert (stopped.sizes["draw"], verdict(stopped)["answer"]) == (draws, found.answer)


@pytest.mark.parametrize(
    ("answer", "truth", "noise", "least", "most"),
    [
        ("peak", simulations.null_curve("falling", 12), "smooth", 0, 0.05),
        ("no peak", simulations.peak_at_the_margin(12), "skewed", 0, 0.05),
        ("peak", simulations.small_peak(12), "SD 0.15", 0.9, 1),
    ],
)
def test_error_rates_hold_as_draws_are_added(answer, truth, noise, least, most):
    assert least <= calibration.answered(answer, truth, noise, "model", studies=150) <= most


def test_the_draws_foretold_mostly_suffice():
    assert calibration.settled_as_foretold("SD 0.15", studies=40) > 0.5
