"""Equation (1) on a table, against independent samples from the table's population."""

import numpy as np
import pandas as pd
import pytest

from benchmarks import shared_rows as simulation
from tests.studies import build

INPUTS = 10


@pytest.mark.parametrize("model", ["least squares, 30 inputs", "1 neighbour"])
def test_the_variance_is_that_of_independent_samples(model):
    random = np.random.default_rng(0)
    truths = simulation.truths(model, random, samples=200)
    seen, corrected = simulation.studies(model, 0.7, random, 60)
    assert simulation.score(seen["variance"], truths["variance"])[0] < 0.6
    for name, truth in truths.items():
        ratio, coverage = simulation.score(corrected[name], truth)
        assert ratio == pytest.approx(1, abs=0.12), name
        assert coverage >= 0.9, name


def written(path, rows, copies=1, noise_sd=1):
    random = np.random.default_rng(rows)
    x = random.standard_normal((rows, INPUTS))
    frame = pd.DataFrame(x).add_prefix("x").assign(y=x.sum(1) + random.normal(0, noise_sd, rows))
    pd.concat([frame] * copies).to_csv(path, index=False)
    return {"kind": "table", "file": str(path), "target": "y"}


def least_squares(folder, table, sizes):
    models = {"line": {"kind": "least_squares"}}
    study = {"sample_sizes": sizes, "draws": 48, "analyses": ["bias_variance"]}
    return build(folder, "bias_variance", table, models, **study).isel(model=0, epoch=0)


def assert_variance(result, inflation=1):
    truth = inflation * (INPUTS + 1) / (result["n"].item() - INPUTS - 2)
    for name in "variance", "variance_data", "geometric_variance":
        estimate, lower, upper = result[name].values
        assert estimate == pytest.approx(truth, rel=0.25), name
        assert lower < truth < upper, name


@pytest.mark.parametrize("added", [False, True])
def test_a_large_share_of_a_table_whether_its_noise_is_its_own_or_added_to_each_draw(
    tmp_path, added
):
    table = written(tmp_path / "t.csv", 1000, noise_sd=1 - added)
    result = least_squares(tmp_path, table | {"label_noise": int(added), "noise_sd": 0}, [650])
    assert_variance(result.squeeze("n"))


@pytest.mark.parametrize("flips", [0, 0.4])
def test_classes_have_the_variance_of_independent_samples(tmp_path, flips):
    """The labels are independent of the inputs, so each indicator is noise of variance 2/9."""
    table = written(tmp_path / "t.csv", 1000)
    labels = np.random.default_rng(0).choice(list("abc"), 1000)
    pd.read_csv(table["file"]).assign(y=labels).to_csv(table["file"], index=False)
    table |= {"task": "classification", "label_flips": flips}
    result = least_squares(tmp_path, table, [550])
    assert_variance(result.squeeze("n"), inflation=2 / 9)
    assert "true probabilities are unknown" in result["sentence"].item()


def test_copies_of_a_row_count_as_shared(tmp_path):
    """Each of a drawn row's three copies is drawn too, with chance n / the trainable rows."""
    result = least_squares(tmp_path, written(tmp_path / "t.csv", 500, copies=4), [600])
    assert_variance(result.squeeze("n"), inflation=1 + 3 * 600 / 1400)


def test_draws_that_all_take_the_whole_training_file_give_no_variance(tmp_path):
    table = written(tmp_path / "t.csv", 400)
    table["test_file"] = written(tmp_path / "u.csv", 1000)["file"]
    result = least_squares(tmp_path, table, [320, 400])
    assert_variance(result.sel(n=320))
    whole = result.sel(n=400)
    assert all(whole[name].isnull().all() for name in ("variance", "bias2_and_noise"))
    assert whole["total"].notnull().all()
    assert "cannot be told apart" in result["sentence"].item()
