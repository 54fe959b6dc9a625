"""Classes, several targets, and a target's logarithm."""

import json

import numpy as np
import pandas as pd
import pytest
from frames import prepare_frame
from pydantic import ValidationError

from benchmarks.tables import sampled, with_copies
from redescent.api.frames import as_frame
from redescent.config.table import Table
from redescent.data.table.noise_estimate import noise_variance
from redescent.data.table.prepare import holds_classes, prepare
from redescent.errors import InputError

ROWS = 60
CLASSES = {"task": "classification"}


def table(**settings):
    return Table(**{"kind": "table", "file": "t", "target": "y", **settings})


def frame(*labels, rows=ROWS):
    a = np.random.default_rng(0).normal(size=rows)
    return pd.DataFrame({"a": a, "y": [labels[i % len(labels)] for i in range(rows)]})


@pytest.mark.parametrize(
    ("labels", "names", "first"),
    [
        (("wren", " Blue  tit", "Blue tit "), ["Blue tit", "wren"], [1, 0, 0]),
        (("a", "A", "b"), ["A", "a", "b"], [1, 0, 2]),
        (("yes", "Yes", "No", "Yes", "NO.", "No"), ["No", "Yes"], [1, 1, 0]),
        (("0.5", "0.50", "1,0", "1", "0.5"), ["0.5", "1"], [0, 0, 1]),
        ((10, 9, -1), ["-1", "9", "10"], [2, 1, 0]),
        (("10", "9.0", "9"), ["9", "10"], [1, 0, 0]),
        ((1.0, None, 0.0), ["0", "1"], [1, 0, 1]),
        ((True, False), ["False", "True"], [1, 0, 1]),
        (("-", "?", "+"), ["+", "-"], [1, 0, 1]),
        (("1,234", "none"), ["1,234", "none"], [0, 1, 0]),
    ],
)
def test_classes_keep_their_names(labels, names, first):
    data = prepare_frame(frame(*labels), table(**CLASSES))
    assert json.loads(data.class_names) == names
    assert data.y[:3].values.tolist() == first
    assert json.loads(data.class_counts) == np.bincount(data.y).tolist()
    assert data.n_outputs == len(names)
    assert data.target_variance == pytest.approx(np.eye(len(names))[data.y].var(axis=0).mean())


def test_merged_spellings_are_said_and_can_be_kept_apart():
    versions = frame("1.1", "1.1", "1.10", "1.2")
    account = json.loads(prepare_frame(versions, table(**CLASSES)).account)
    assert "'1.10' into '1.1'" in account["columns"][1]["note"]
    data = prepare_frame(versions, table(**CLASSES, categories="y"))
    assert json.loads(data.class_names) == ["1.1", "1.10", "1.2"]
    assert data.feature.values.tolist() == ["a"]


def test_a_missing_code_is_no_class_however_it_is_spelled():
    data = prepare_frame(frame("0.0", "1.0", "-999.0"), table(**CLASSES, missing=-999))
    assert json.loads(data.class_names) == ["0", "1"]
    assert json.loads(data.account)["rows"]["missing_target"] == 20


def test_a_test_file_must_share_the_classes():
    train, test = frame(True, False), frame("TRUE", "FALSE.", rows=90)[ROWS:]
    assert json.loads(prepare_frame(train, table(**CLASSES), test).class_names) == ["False", "True"]
    with pytest.raises(InputError, match=r"none of the classes.*'1' there, and 'True' here"):
        prepare_frame(train, table(**CLASSES), frame(1, 0, rows=90)[ROWS:])


def test_a_class_may_be_spelled_like_a_missing_value():
    with pytest.raises(InputError, match=r"one class 'EU'.*`not_missing:`"):
        prepare_frame(frame("EU", "NA"), table(**CLASSES))
    data = prepare_frame(frame("EU", "NA"), table(**CLASSES, not_missing="NA"))
    assert json.loads(data.class_names) == ["EU", "NA"]


def test_rare_classes_are_kept_unless_asked():
    train, test = frame("a", "b"), frame("a", "new", rows=90)[ROWS:]
    train.loc[0, "y"] = "rare"
    data = prepare_frame(train, table(**CLASSES), test)
    assert json.loads(data.class_counts) == [29, 30, 0, 1]
    data = prepare_frame(train, table(**CLASSES, min_class_rows=2), test)
    assert json.loads(data.class_names) == ["a", "b"]
    assert json.loads(data.account)["rows"]["rare_class"] == 16


@pytest.mark.parametrize(
    ("labels", "settings", "message"),
    [
        (("cat", "dog"), {}, "row 1, column 'y': 'cat' is not a number.*`task: classification`"),
        ((True, False), {}, "`task: classification`"),
        ([f"id{i}" for i in range(ROWS)], CLASSES, "60 distinct values in 60 rows.*ID"),
        (np.arange(ROWS) / 7, CLASSES, "remove `task: classification`"),
        ((None,), CLASSES, "has 0 rows with a value"),
        (("a", "a", "b"), CLASSES | {"min_class_rows": 30}, "'b', has 20 rows"),
        ((3, 0, 1), {"transform": "log"}, r"row 2.*\(20 in all\).*`transform: log1p`"),
        ((3, -1, 1), {"transform": "log1p"}, "above -1.*Remove `transform`"),
        ((1, 2), {"target": ["y", -1]}, "names a column twice"),
    ],
)
def test_refused_targets(labels, settings, message):
    with pytest.raises(InputError, match=message):
        prepare_frame(frame(*labels), table(**settings))


@pytest.mark.parametrize(
    "settings",
    [
        CLASSES | {"label_noise": 1},
        CLASSES | {"noise_sd": 0},
        CLASSES | {"transform": "log"},
        CLASSES | {"target": ["y", "z"]},
        {"label_flips": 0.1},
        {"min_class_rows": 5},
        {"target": []},
        {"test_file": "u", "split": "last"},
    ],
)
def test_settings_that_would_be_ignored_are_refused(settings):
    with pytest.raises(ValidationError, match=list(settings)[-1]):
        table(**settings)


def test_text_without_a_header(tmp_path):
    rows = pd.DataFrame(np.random.default_rng(0).choice(list("abc"), (ROWS, 9)))
    rows.to_csv(file := tmp_path / "t.data", header=False, index=False)
    assert holds_classes(table(file=str(file), target=1))
    data = prepare(table(file=str(file), target=1, **CLASSES))
    assert data.row_number.values.tolist() == list(range(1, ROWS + 1))
    assert np.isnan(data.noise_estimate)
    frame(1, 2).to_csv(file)
    assert not holds_classes(table(file=str(file)))


def test_flips_change_training_labels_only(tmp_path):
    rows = frame(*"aaaaaaabcd", rows=3000)
    clean = sampled(rows, tmp_path, **CLASSES)[0].sample(0, 2000, 500)
    source = sampled(rows, tmp_path, **CLASSES, label_flips=0.4)[0]
    noisy = source.sample(0, 2000, 500)
    assert source.classes == tuple("abcd")
    np.testing.assert_array_equal(noisy.train.x, clean.train.x)
    np.testing.assert_array_equal(noisy.test.y, clean.test.y)
    np.testing.assert_array_equal(noisy.common.y, clean.common.y)
    np.testing.assert_array_equal(source.sample(0, 50, 500).train.y, noisy.train.y[:50])
    became = np.bincount(noisy.train.y[clean.train.y == 0]) / np.sum(clean.train.y == 0)
    np.testing.assert_allclose(became, [0.7, 0.1, 0.1, 0.1], atol=0.035)


def test_copies_stay_together_whatever_the_target(tmp_path):
    rng = np.random.default_rng(0)
    rows = with_copies(frame("a", "b", rows=200).assign(u=rng.random(200), v=rng.random(200)), rng)
    for settings in CLASSES, {"target": ["u", "v"], "drop": "y"}:
        cluster = sampled(rows, tmp_path, **settings)[1].cluster
        np.testing.assert_array_equal(cluster, pd.factorize(rows["a"])[0])


def test_several_targets(tmp_path):
    rows = frame(1, 2, 4).assign(z=lambda f: np.exp(f["a"]).mask(f.index == 0))
    source, data = sampled(rows, tmp_path, target=["z", "y"], transform="log", label_noise=1e-3)
    logs = np.log(rows[["z", "y"]][1:])
    np.testing.assert_allclose(data.y, logs)
    assert (data.n_outputs, json.loads(data.target_names)) == (2, ["z", "y"])
    assert source.target_variance == pytest.approx(logs.var(ddof=0).mean() + 1e-6)
    train = source.sample(0, 30, 10).train
    assert train.y.shape == (30, 2)
    assert np.std(train.y[:, 0] - train.x[:, 0]) == pytest.approx(1e-3, rel=0.4)


def test_the_noise_of_several_targets_is_their_mean():
    rng = np.random.default_rng(0)
    x, cluster = rng.normal(size=(40, 2)), np.arange(40)
    y = x + rng.normal(size=(40, 2)) * [1, 3]
    each = [noise_variance(x, column, cluster) for column in y.T]
    assert noise_variance(x, y, cluster) == pytest.approx(np.mean(each))


def test_targets_beside_a_frame():
    inputs = frame(1, 2).set_axis(np.arange(ROWS) // 2)
    assert as_frame(inputs, ["y", "a"])[1] == ["y", "a"]
    whole, names = as_frame(inputs, np.arange(2 * ROWS).reshape(-1, 2))
    assert names == ["target1", "target2"]
    assert whole["target2"].tolist() == list(range(1, 2 * ROWS, 2))
    labels = ["a", "y"] * (ROWS // 2)
    assert as_frame(inputs, labels)[0]["target"].tolist() == labels
