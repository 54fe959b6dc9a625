"""Logs of runs that were trained elsewhere."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import redescent
from redescent import InputError

COURSE = {4: 1.0, 9: 0.5, 14: 0.8, 19: 0.3, 24: 0.2}


def logger(lengths=(25, 25, 25, 25, 25, 22), run="seed"):
    """Three steps an epoch, and a row of its own for the validation every fifth."""
    rng, rows = np.random.default_rng(0), []
    for seed, length in enumerate(lengths):
        for epoch in range(length):
            at = {run: 100 + seed, "epoch": epoch}
            rows += [at | {"step": 3 * epoch + i, "train_loss": i + 1.0} for i in range(3)]
            if epoch in COURSE:
                loss = COURSE[epoch] * rng.lognormal(0, 0.02)
                rows.append(at | {"step": 3 * epoch + 2, "val_loss": loss})
    return pd.DataFrame(rows)


def verdict(log):
    (row,) = redescent.table(redescent.verdict(log)).to_dict("records")
    return row


def long_form(log):
    rows = log.melt(["seed", "epoch", "step"], var_name="split", value_name="loss").dropna()
    return rows.assign(split=rows["split"].str.removesuffix("_loss"))


def with_other_rows(log):
    others = {"seed": 100, "step": 75, "epoch": [np.nan, 25], "lr": [0.1, np.nan]}
    return pd.concat([log, pd.DataFrame(others | {"test_loss": [np.nan, 0.3]})])


@pytest.mark.parametrize(
    "written",
    [
        lambda log: log,
        lambda log: log.sample(frac=1, random_state=0),
        lambda log: log.rename(columns={"train_loss": "loss", "val_loss": "Eval/Loss"}),
        lambda log: log.groupby(["seed", "epoch"])[["train_loss", "val_loss"]].mean(),
        lambda log: log.drop(columns="train_loss"),
        long_form,
        with_other_rows,
    ],
)
def test_seeds_get_a_verdict_for_their_data_set(written):
    row = verdict(written(logger()))
    assert (row["answer"], row["peak"], row["diverged_runs"]) == ("peak", 14, 0)
    assert "that data set only" in row["sentence"]
    assert pd.isna(row["n"])


def test_a_file_is_read_and_drawn(tmp_path):
    logger(run="draw").to_csv(path := tmp_path / "log.csv", index=False)
    history = redescent.history(str(path))
    xr.testing.assert_allclose(history, redescent.history(logger(run="draw")))
    assert history["train_mse"].mean() == 2
    assert "data set" not in verdict(path)["sentence"]
    figure = redescent.plot(path)
    assert figure.axes[0].lines[-1].get_xdata().tolist() == list(COURSE)
    assert figure.legends[0].texts[0].get_text() == "model: peak (double descent)"


def test_steps_stand_in_for_epochs():
    assert verdict(logger().drop(columns="epoch"))["sentence"].startswith("Peak at step 44.")


def test_a_single_run_is_described():
    row = verdict(logger([25]).drop(columns="seed"))
    assert (row["answer"], row["peaks"]) == ("undecided", 0)
    assert "lowest at epoch 24" in row["sentence"]
    assert "is at epoch 14, and may be chance" in row["sentence"]
    keras = pd.DataFrame({"loss": [3, 2, 1], "val_loss": [3, 2, 2.5]})
    assert "lowest at epoch 2 " in verdict(keras)["sentence"]


def test_losses_that_turn_to_nan_for_good_have_diverged():
    log = logger()
    log.loc[(log["seed"] == 100) & (log["epoch"] > 11), ["train_loss", "val_loss"]] = np.nan
    assert verdict(log)["diverged_runs"] == 1
    errors = redescent.history(log)["test_mse"].isel(init=0).sel(epoch=list(COURSE))
    assert np.isinf(errors).values.ravel().tolist() == [False, False, True, True, True]


def sweep():
    rng, errors = np.random.default_rng(0), {5: 2, 50: 60, 500: 1}
    rows = [(w, d, error * rng.lognormal(0, 0.1)) for w, error in errors.items() for d in range(8)]
    return pd.DataFrame(rows, columns=["width", "draw", "test_mse"]).assign(train_mse=0.1)


def test_nan_in_a_table_of_final_errors_marks_a_diverged_run():
    log = sweep()
    log.loc[8, "test_mse"] = np.nan
    row = verdict(log)
    assert (row["peak"], row["diverged_runs"]) == (50, 1)
    assert row["sentence"].startswith("Peak at width 50.")


def test_sizes_are_compared_where_each_run_ended():
    ends = sweep().assign(epoch=lambda rows: 10 + rows.index % 5)
    starts = sweep().assign(epoch=1, test_mse=100.0)
    log = pd.concat([starts, ends]).assign(run=lambda rows: rows.index.map("run {}".format))
    for rows in log, log.drop(columns="draw"):
        row = redescent.table(redescent.verdict(rows)).iloc[-1]
        assert row["peak_error"] == pytest.approx(verdict(sweep())["peak_error"])


@pytest.mark.parametrize(
    ("log", "message"),
    [
        ("absent.csv", "cannot read absent.csv"),
        ("absent.nc", "cannot read absent.nc"),
        (logger().drop(columns="step"), "two rows"),
        (logger().drop(columns="seed"), "two rows"),
        (logger()[["seed", "epoch"]], "`val_loss`"),
        (logger()[:0], "need rows"),
        (logger().assign(val_loss="low"), "`val_loss` must hold numbers"),
    ],
)
def test_a_log_that_cannot_be_understood_is_refused(log, message):
    with pytest.raises(InputError, match=message):
        redescent.verdict(log)


def with_accuracy(log, whole=1):
    """Its error rate is half the loss."""
    return log.assign(
        val_acc=whole * (1 - log["val_loss"] / 2), acc=whole / (1 + log["train_loss"])
    )


@pytest.mark.parametrize(
    "written",
    [
        lambda log: with_accuracy(log).drop(columns="val_loss"),
        lambda log: with_accuracy(log, 100).drop(columns="val_loss"),
        lambda log: log.assign(val_error_rate=log.pop("val_loss") / 2),
        lambda log: (
            long_form(log)
            .eval("accuracy = 1 - loss / 2")
            .query("split == 'val'")
            .drop(columns="loss")
        ),
    ],
)
def test_error_rates_and_accuracies_are_judged_as_error_rates(written):
    log = logger()
    rates = redescent.history(written(log.copy()))["test_error_rate"].dropna("epoch", how="all")
    np.testing.assert_allclose(2 * rates, redescent.history(log)["test_mse"].sel(epoch=[*COURSE]))


def test_a_log_with_both_is_judged_by_its_loss_unless_the_rate_is_asked_for():
    log = with_accuracy(logger())
    assert verdict(log) == pytest.approx(verdict(logger()), nan_ok=True)
    (row,) = redescent.table(redescent.verdict(log, variable="test_error_rate")).itertuples()
    assert (row.measure, row.answer, row.peak) == ("test_error_rate", "peak", 14)
    assert row.peak_error == pytest.approx(0.4, rel=0.05)
    figure = redescent.plot(log.drop(columns="val_loss"))
    assert "error rate" in figure.axes[0].get_ylabel()
    assert figure._repr_png_().startswith(b"\x89PNG")
