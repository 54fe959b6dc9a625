"""Copied rows stay together, chance repeats do not, and so test error is that of fresh rows."""

import json

import numpy as np
import pandas as pd
import pytest
from frames import prepare_frame
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression

from benchmarks import table_calibration, table_copies
from benchmarks.tables import sampled, with_copies
from redescent.config.table import Table

TABLE = Table(kind="table", file="t", target="y")


def rows(rng, count, inputs, target="continuous"):
    levels = rng.integers(4, size=(count, {"sparse": 7}.get(inputs, 3)))
    frame = pd.DataFrame(levels * 1.0).add_prefix("x")
    if inputs == "continuous":
        frame += rng.uniform(size=frame.shape)
    if inputs == "mixed":
        frame["x2"] = np.maximum(rng.normal(size=count), 0).round(2)
    y = frame["x0"] + np.sin(2 * frame["x1"] * frame["x2"]) + rng.normal(size=count)
    if inputs in ("categorical", "mixed"):
        frame["x0"] = np.array(list("abcd"))[levels[:, 0]]
    return frame.assign(y=y.round() if target == "discrete" else y.round(3))


@pytest.mark.parametrize("copied", [False, True])
@pytest.mark.parametrize("target", ["continuous", "discrete"])
@pytest.mark.parametrize("inputs", ["continuous", "discrete", "sparse", "categorical", "mixed"])
def test_test_error_is_that_of_fresh_rows(tmp_path, inputs, target, copied):
    rng, errors = np.random.default_rng(0), []
    for _ in range(4):
        frame, fresh = rows(rng, 1000, inputs, target), rows(rng, 2000, inputs, target)
        source, data = sampled(with_copies(frame, rng, 0.5 * copied), tmp_path)
        fresh_x = pd.get_dummies(fresh, prefix_sep="=")[data.feature.values].to_numpy(float)
        for draw in range(2):
            sample = source.sample(draw, 600, 2000)
            for model in LinearRegression(), RandomForestRegressor(3, random_state=draw):
                model.fit(sample.train.x, sample.train.y)
                tests = (sample.test.x, sample.test.y), (fresh_x, fresh["y"])
                errors.append([np.mean((model.predict(x) - y) ** 2) for x, y in tests])
    table, truth = np.reshape(errors, (-1, 2, 2)).mean(axis=0).T
    np.testing.assert_allclose(table, truth, rtol=0.15)


@pytest.mark.parametrize("target", ["continuous", "discrete"])
def test_chance_repeats_are_independent_unless_the_table_was_pasted_twice(target):
    frame = rows(np.random.default_rng(0), 1200, "discrete", target)
    assert prepare_frame(frame, TABLE).cluster.max() > 1190
    twice = prepare_frame(pd.concat([frame, frame]), TABLE).cluster.values
    assert np.bincount(twice).min() == 2
    assert twice.max() > 1190


@pytest.mark.parametrize("inputs", ["grid", "dependent", "indicators", "binary"])
def test_copies_are_told_from_chance_where_the_target_has_two_classes(inputs):
    rng = np.random.default_rng(0)
    frame = table_copies.design(rng, inputs, 1000)
    assert len(frame) - 1 - prepare_frame(frame, table_copies.TABLE).cluster.max() < 20
    copied = pd.concat([frame[:700], frame[:700].sample(300, replace=True, random_state=rng)])
    found = len(copied) - 1 - prepare_frame(copied, table_copies.TABLE).cluster.max()
    assert found == pytest.approx(300, rel=0.25)


def test_draws_from_a_catalogue_are_no_copies():
    frame = table_copies.design(np.random.default_rng(0), "catalogue", 1000)
    assert prepare_frame(frame, table_copies.TABLE).cluster.max() > 950


def test_a_test_file_loses_only_its_copies():
    frame = rows(np.random.default_rng(0), 500, "discrete")
    data = prepare_frame(frame[:400], TABLE, frame[370:])
    assert json.loads(data.account)["rows"]["linked_to_training"] == pytest.approx(31, abs=1)


@pytest.mark.parametrize("inputs", ["continuous", "discrete", "sparse"])
def test_unit_offset_and_last_digit_change_no_cluster(inputs):
    rng = np.random.default_rng(0)
    frame = with_copies(rows(rng, 500, inputs, "discrete"), rng)
    expected = prepare_frame(frame, TABLE).cluster
    for unit, offset in (1e-9, 0), (0.1, 273.15), (1e9, 1e12):
        changed = (unit * frame + offset) * (1 + 3e-16 * rng.integers(-1, 2, frame.shape))
        np.testing.assert_array_equal(prepare_frame(changed, TABLE).cluster, expected)


@pytest.mark.parametrize("kind", table_calibration.KINDS)
def test_false_peaks_are_rare(kind):
    assert table_calibration.peaks(kind, tables=5, draws=16) <= 1 / 5
