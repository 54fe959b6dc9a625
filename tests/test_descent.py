import tracemalloc

import numpy as np
import pytest
from histories import along, assert_saves, awkward, complete, diverge
from scipy import stats

from benchmarks import calibration, simulations
from redescent.analysis import descent
from redescent.analysis.descent import moves
from redescent.stats.simultaneous import compare, holm

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning:(redescent|xarray)")


def verdicts(history, **options):
    return descent.table(descent.analyse(history, **options))


def verdict(history, **options):
    (row,) = verdicts(history, **options).to_dict("records")
    return row


@pytest.mark.parametrize("case", awkward())
def test_result_saves(case, tmp_path):
    result = descent.analyse(awkward()[case])
    assert_saves(result, tmp_path)
    rows = {"one run": 0, "classical": 6}.get(case, 9 + 3 + 3)
    assert len(descent.table(result)) == rows


@pytest.mark.parametrize(
    ("axis", "errors", "shape", "found"),
    [
        ("model", [4, 2, 3, 1], "double descent", "fall, rise, fall"),
        ("n", [2, 4, 2, 3, 1], "double descent", "rise, fall, rise, fall"),
        ("epoch", [1, 3, 2], "peak", "rise, fall"),
        ("model", [1, 3, 2, 4], "peak", "rise, fall, rise"),
        ("n", [3, 2, 1, 2], "u-shape", "fall, rise"),
        ("epoch", [4, 3, 2, 1], "descent", "fall"),
        ("model", [1, 2, 3], "ascent", "rise"),
        ("n", [1, 1, 1], "inconclusive", ""),
    ],
)
def test_shapes(axis, errors, shape, found):
    row = verdict(along(axis, errors))
    assert (row["axis"], row["shape"], row["moves"]) == (axis, shape, found)


def test_moves_have_their_sizes_and_places_whatever_the_models_order():
    history = along("model", [4, 2, 2.5, 3, 2, 1], sizes=[2, 4, 8, 16, 32, 64])
    row = verdict(history.isel(model=[3, 0, 5, 1, 4, 2]))
    for i, (start, end, ratio) in enumerate([(2, 4, 1 / 2), (4, 16, 3 / 2), (16, 64, 1 / 3)], 1):
        assert (row[f"move{i}_start"], row[f"move{i}_end"]) == (start, end)
        assert row[f"move{i}_ratio"] == pytest.approx(ratio)
        assert 0.9 * ratio < row[f"move{i}_lower"] < ratio < row[f"move{i}_upper"] < 1.1 * ratio
    assert row["peak"] == 16
    assert row["sentence"].startswith("Peak at size 16. ")
    assert "falls by 50% (" in row["sentence"]


def test_peak_one_size_wide_is_found_among_fifty():
    row = verdict(along("model", np.where(np.arange(1, 51) == 41, 1.2, 1), draws=8))
    assert (row["shape"], row["peak"]) == ("peak", 41)


@pytest.mark.parametrize(
    ("history", "reason"),
    [
        (along("n", [1, 9, 1], draws=4), "too few draws"),
        (along("n", [9, 1]), "too few points"),
        (along("n", [1, 9, 1]).rename(test_mse="train_mse"), "not recorded"),
    ],
)
def test_inconclusive_says_why(history, reason):
    row = verdict(history)
    assert row["shape"] == "inconclusive"
    assert reason in row["reason"]
    assert reason in row["sentence"]


def test_constant_curve_and_early_stopping_have_no_epoch_row():
    assert verdicts(along("epoch", [2, 2, 2], spread=0)).empty
    assert set(verdicts(complete(), variable="stopped_test_mse")["axis"]) == {"model", "n"}


def test_diverged_run_is_counted_and_so_are_its_points():
    row = verdicts(diverge(complete(), from_epoch=7)).iloc[0]
    assert (row["diverged_runs"], row["points"], row["points_left_out"]) == (1, 6, 4)
    assert "1 of the runs diverged" in row["sentence"]


def with_gap(errors, draws, points, value):
    history = along("model", errors, draws=12, spread=0.1)
    history["test_mse"][points, :, draws] = value
    return verdict(history)


@pytest.mark.parametrize("value", [np.inf, np.nan])
def test_one_run_without_a_value_hides_no_peak(value):
    row = with_gap([3, 2, 60, 1.5, 1], 0, 2, value)
    assert (row["shape"], row["peak"]) == ("double descent", 3)
    assert row["diverged_runs"] == (value == np.inf)


def test_an_unfinished_draw_hides_no_peak():
    row = with_gap([3, 2, 4, 60, 4, 1.5, 1], 11, slice(3, None), np.nan)
    assert (row["shape"], row["peak"], row["diverged_runs"]) == ("double descent", 4, 0)


@pytest.mark.parametrize(
    ("draws", "value"), [(0, np.inf), (slice(12), np.inf), (slice(9), np.nan), (slice(12), np.nan)]
)
def test_a_gap_is_no_evidence_against_a_peak(draws, value):
    row = with_gap([16, 8, 4, 2, 1], draws, 2, value)
    assert (row["answer"], row["shape"], row["missed"]) == ("undecided", "descent", np.inf)


def test_the_survivors_of_a_divergence_make_no_valley():
    assert with_gap([4, 1, 4, 1], 0, 1, np.inf)["shape"] == "descent"


def test_pairs_with_gaps_are_paired_t_tests_on_the_draws_that_have_both():
    values = np.random.default_rng(0).normal(size=(12, 3)) + np.arange(12)[:, None]
    values[:2, 0] = values[9:, 2] = np.nan
    pairs, expected = compare(values), stats.ttest_rel(values[2:9, 2], values[2:9, 0])
    change, margin = pairs.change[0, 2], pairs.margin(0.95)[0, 2]
    assert (change - margin, change + margin) == pytest.approx(
        expected.confidence_interval(1 - 0.05 / 3)
    )
    assert pairs.p_value(abs(pairs.t[0, 2])) == pytest.approx(min(3 * expected.pvalue, 1))


@pytest.mark.parametrize(
    ("noise_sd", "flag"),
    [(0.5, "never interpolated"), (2.0, "interpolated"), (0.0, "interpolated")],
)
def test_interpolation_is_relative_to_the_noise(noise_sd, flag):
    row = verdict(along("epoch", [3, 2, 1], train=[1, 0.1, 0.01], noise_sd=noise_sd))
    assert row["interpolated"] == flag
    assert ("never interpolated" in row["sentence"]) == (flag == "never interpolated")


@pytest.mark.parametrize(
    ("train", "jump"),
    [([4, 2, 3, 1], "yes"), ([4, 3, 2, 1], "no"), ([4, 3, 1, 2], "no"), ([1, 1e-9, 1e-6, 0], "no")],
)
def test_training_error_jump(train, jump):
    assert verdict(along("epoch", [4, 2, 3, 1], train=train))["train_jump"] == jump


def test_missed_bounds_a_peak_that_noise_hides():
    hidden = verdict(along("model", [30, 1, 1.1, 1], spread=0.3, draws=8))
    precise = verdict(along("model", [30, 1, 1, 1], spread=0.01, draws=8))
    assert hidden["shape"] == precise["shape"] == "descent"
    assert 1 < precise["missed"] < 1.1 < hidden["missed"]


def test_p_value_agrees_with_the_moves():
    rng = np.random.default_rng(0)
    peaks = 0
    for _ in range(300):
        pairs = compare(rng.standard_normal((8, 8)) + 1.5 * rng.standard_normal(8))
        found = moves.chain(pairs.change, pairs.margin(0.95))
        has_peak = "rise, fall" in ", ".join(move.direction for move in found)
        assert has_peak == (pairs.p_value(moves.rise_then_fall(pairs.t, -pairs.t)) <= 0.05)
        peaks += has_peak
    assert 30 < peaks < 270


def test_margin_runs_from_one_t_test_to_bonferroni():
    rng = np.random.default_rng(0)
    one_test, bonferroni = stats.t.isf([0.025, 0.025 / 45], 15)
    in_step = compare(np.outer(rng.standard_normal(16), np.arange(10)))
    apart = compare(rng.standard_normal((16, 10)))
    assert (in_step.margin(0.95) / in_step.error)[0, 1] == pytest.approx(one_test, rel=0.1)
    tukey = stats.studentized_range.isf(0.05, 10, 9 * 15) / np.sqrt(2)  # with a pooled variance
    assert tukey < (apart.margin(0.95) / apart.error)[0, 1] <= bonferroni + 1e-9


def test_correction_across_curves():
    corrected = holm(np.array([0.04, np.nan, 0.01, 0.03, 0.6]))
    assert corrected == pytest.approx([0.09, np.nan, 0.04, 0.09, 0.6], nan_ok=True)
    row = verdicts(complete().assign(test_mse=lambda h: h["test_mse"] * [*[1] * 8, 99, 1]))
    assert row["p_corrected"].min() == pytest.approx(15 * row["p_value"].min())


@pytest.mark.parametrize("noise", simulations.NOISES)
@pytest.mark.parametrize("shape", simulations.NULL_SHAPES)
def test_false_peaks_are_rare(shape, noise):
    assert calibration.false_peaks(shape, noise, draws=8, studies=60) <= 0.05


def test_intervals_hold_together_on_smooth_curves():
    misses = round(400 * calibration.false_moves("smooth", draws=8, studies=400))
    assert stats.binomtest(misses, 400, 0.05, alternative="greater").pvalue > 0.001


def test_rare_spikes_do_not_read_as_a_rise():
    assert calibration.false_moves("spiky", draws=32, studies=100) <= 0.05


@pytest.mark.parametrize("control", calibration.CONTROLS)
def test_controls_peak(control):
    assert calibration.power(control, draws=16, studies=5) == 1


@pytest.mark.parametrize("options", [{"variable": "test_mes"}, {"level": 95}])
def test_bad_option_is_refused(options):
    with pytest.raises(ValueError, match=str(*options.values())):
        descent.analyse(complete(), **options)


def test_a_long_curve_is_compared_a_few_pairs_at_a_time(monkeypatch):
    values = np.random.default_rng(0).normal(size=(16, 150)).cumsum(axis=1)
    tracemalloc.start()
    pieces = compare(values)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10e6  # all pairs at once take 90 MB
    monkeypatch.setattr("redescent.stats.simultaneous.PAIRS_AT_ONCE", pieces.pairs)
    assert pieces.smallest_p == pytest.approx(compare(values).smallest_p, rel=1e-4)
