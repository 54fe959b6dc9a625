"""Which columns become inputs, how they are encoded, and what the account says."""

import json

import numpy as np
import pandas as pd
import pytest
from frames import prepare_frame

from redescent.config.table import Table
from redescent.errors import InputError

ROWS = 60
RNG = np.random.default_rng(0)
BASE = pd.DataFrame({"a": RNG.normal(size=ROWS), "y": RNG.normal(size=ROWS)})


def prepared(frame, test_frame=None, **settings):
    return prepare_frame(frame, Table(kind="table", file="t", target="y", **settings), test_frame)


def cycle(*values):
    return [values[i % len(values)] for i in range(ROWS)]


def entry(data, name):
    return next(c for c in json.loads(data.account)["columns"] if c["name"] == name)


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("b", [*range(30), *range(30)], "counts the rows"),
        ("patientID", RNG.permutation(ROWS), "ID-like, by its name"),
        ("b", [f"car {i}" for i in range(ROWS)], "60 distinct"),
        ("b", cycle(7.5, None), "constant"),
        ("b", cycle("Adult", "adult"), "constant"),
        ("b", cycle("NA", "", "x", "?", "y"), "mostly missing (36 of 60)"),
        ("b", cycle("31.01.2024", "01.02.2024"), "dates"),
        ("b", pd.to_datetime(cycle("2024-01-31", "2024-02-01")), "dates"),
    ],
)
def test_left_out_by_default(name, values, reason):
    data = prepared(BASE.assign(**{name: values}))
    assert list(data.feature) == ["a"]
    assert reason in entry(data, name)["note"]


@pytest.mark.parametrize(
    ("name", "values"), [("acid", RNG.permutation(ROWS)), ("dose", cycle(*range(12)))]
)
def test_whole_numbers_are_not_ids(name, values):
    np.testing.assert_array_equal(prepared(BASE.assign(**{name: values})).x[:, 1], values)


def test_named_features_override_the_defaults():
    data = prepared(BASE.assign(year=range(ROWS)), features=["year"])
    np.testing.assert_array_equal(data.x, np.arange(ROWS)[:, None])
    assert entry(data, "a")["note"] == "not in `features`"


def test_one_hot():
    data = prepared(BASE.assign(b=cycle("red", "Red ", "1st", None), c=cycle(True, False)))
    assert list(data.feature) == ["a", "b=red", "b=1st", "b=(missing)", "c=False"]
    expected = [[1, 0, 0, 0], [1, 0, 0, 1], [0, 1, 0, 0], [0, 0, 1, 1]]
    np.testing.assert_array_equal(data.x[:4, 1:], expected)


def test_named_categories_are_taken_as_written():
    frame = BASE.assign(b=cycle("AA", "Aa", "aa"), c=cycle(4.0, 6.0, 8.0))
    data = prepared(frame, categories=["b", "c"])
    assert list(data.feature) == ["a", "b=AA", "b=Aa", "b=aa", "c=4", "c=6", "c=8"]


@pytest.mark.parametrize(
    "values",
    [
        cycle("1", "2", "many"),
        cycle("(2.3)", "(5)"),
        cycle("$5", "$7"),
        cycle("5%", "7%"),
        cycle("5 kg", "7 kg"),
        [f"{i}kg" for i in range(ROWS)],
        cycle("1.5", "2.5", "n.d.", "n.d.", "n.d."),
    ],
)
def test_spoilt_numbers_do_not_become_a_category(values):
    with pytest.raises(InputError, match=r"column 'b'.*not a finite number.*`categories:`"):
        prepared(BASE.assign(b=values))


@pytest.mark.parametrize("sentinel", [-999, "-999.00"])
def test_missing_values_are_counted(sentinel):
    frame = BASE.astype(type(sentinel) if isinstance(sentinel, str) else float)
    frame.loc[[0, 1], "y"] = frame.loc[2, "a"] = sentinel
    data = prepared(frame, missing=[-999])
    np.testing.assert_array_equal(data.y, BASE["y"][2:])
    np.testing.assert_array_equal(data.x[:, 0], [np.nan, *BASE["a"][3:]])
    assert json.loads(data.account)["rows"]["missing_target"] == 2
    assert entry(data, "a")["missing"] == 1


def test_added_noise_adds_variance():
    data = prepared(BASE, noise_sd=3, label_noise=4)
    assert data.noise_sd == 5
    assert data.target_variance == pytest.approx(BASE["y"].var(ddof=0) + 16)
    assert np.isnan(prepared(BASE, label_noise=4).noise_sd)


@pytest.mark.parametrize(
    ("frame", "settings", "message"),
    [
        (BASE, {"features": ["a", "y"]}, "both `target` and `features`"),
        (BASE.assign(a=1), {}, r"no input column; 'a' is left out \(constant\)"),
        (BASE.assign(b=b"\xff"), {}, "'b' holds raw bytes"),
        (BASE.assign(y=2), {}, "is 2 in every row"),
        (BASE.assign(g="x"), {"group": "g"}, "cannot be split"),
        (BASE.assign(g=cycle(1, 2, None)), {"group": "g"}, "row 3: the `group` column"),
        (BASE.assign(d="2024-01-31"), {"features": ["d"]}, "holds dates"),
        (BASE, {"test_frame": BASE[["y"]]}, "`test_file`.*no column 'a'"),
        (BASE, {"test_frame": BASE}, "60 rows .* repeat a training row"),
    ],
)
def test_refused(frame, settings, message):
    with pytest.raises(InputError, match=message):
        prepared(frame, **settings)
