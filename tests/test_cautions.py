"""Cautions name what would mislead, their settings cure it, and clean tables get none."""

import numpy as np
import pandas as pd
import pytest
import yaml
from frames import prepare_frame
from sklearn import datasets
from sklearn.neighbors import KNeighborsRegressor

from benchmarks import table_cautions as made
from benchmarks.table_cautions import given
from redescent.config.table import Table
from redescent.data.table.population import load
from redescent.report.sentences.cautions import cautions


def base(rows=400, seed=0):
    rng = np.random.default_rng(seed)
    a, b, c = rng.normal(size=(3, rows))
    return pd.DataFrame({"a": a, "b": b, "c": c, "y": 20 + a + b + rng.normal(size=rows)}), rng


def advice(frame, **settings):
    return {one.kind: one.settings for one in given(frame, **settings)}


@pytest.mark.parametrize(("make", "kind"), made.TROUBLES.items())
def test_each_trouble_is_named_and_silenced_by_its_setting(make, kind):
    counts = made.tally(make, 400, False, range(2))
    assert counts == {kind: 2, "silenced": 2}


@pytest.mark.parametrize("make", [made.recoded, made.grouped, made.drifting])
def test_classes_get_the_same_cautions(make):
    assert made.tally(make, 1000, True, range(1)) == {made.TROUBLES[make]: 1, "silenced": 1}


@pytest.mark.parametrize("classes", [False, True])
def test_clean_tables_get_none(classes):
    assert not made.tally(made.clean, 200, classes, range(5))


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "diabetes"])
def test_bundled_data_sets_get_none(name):
    frame = getattr(datasets, f"load_{name}")(as_frame=True).frame.rename(columns={"target": "y"})
    assert not given(frame, task="regression" if name == "diabetes" else "classification")


def test_a_grid_in_order_is_no_time_series():
    a, b = np.mgrid[:20, :20].reshape(2, -1) / 3
    noise = np.random.default_rng(0).normal(size=400)
    assert not given(pd.DataFrame({"a": a, "b": b, "y": np.sin(a) * np.cos(b) + noise / 20}))


def test_a_leak_survives_typing_errors_and_its_advice_keeps_other_settings():
    frame, _ = base()
    frame["rest"] = frame["y"] - 3 * frame["c"]
    frame.loc[[5, 50], "rest"] += 4
    assert advice(frame, drop=["A"]) == {"leak": {"drop": ["a", "c", "rest"]}}
    assert advice(frame, features=["a", "c", "rest"]) == {"leak": {"features": ["a"]}}
    assert advice(frame[["c", "rest", "y"]])["leak"] == {}


def test_config_is_yaml_whatever_the_name():
    frame, _ = base()
    name = 'né: "x" #1'
    (caution,) = given(frame.assign(**{name: 2 * frame["y"]}))
    assert yaml.safe_load(caution.config) == {"drop": [name]}


def related_rows(rng, kind, rows=600):
    """A hidden effect that nearby inputs share, so that a model can look it up."""
    if kind == "groups":
        farm = np.arange(rows) // 20
        a, b, hidden = rng.normal(size=(3, rows))[:, farm] + rng.normal(size=(3, rows)) / 30
        return pd.DataFrame({"farm": [f"f{i}" for i in farm], "a": a, "b": b, "y": a + hidden})
    noise = pd.DataFrame(rng.normal(size=(rows + 200, 9))).ewm(alpha=0.03).mean()[200:]
    return noise.iloc[:, 1:].add_prefix("x").assign(y=noise[0])


@pytest.mark.parametrize("kind", ["groups", "time order"])
def test_the_setting_gives_the_error_on_new_groups_or_times(tmp_path, kind):
    rng, errors = np.random.default_rng(0), []
    for index in range(4):
        frame, fresh = related_rows(rng, kind), related_rows(rng, kind)
        inputs = [name for name in frame if name not in ("farm", "y")]
        for step, settings in enumerate([{}, advice(frame)[kind]]):
            table = Table(kind="table", file="t", target="y", features=inputs, **settings)
            prepare_frame(frame, table).to_netcdf(path := tmp_path / f"{index}-{step}.nc")
            sample = load(path, table, 0).sample(0, 350, 500)
            model = KNeighborsRegressor(1).fit(sample.train.x, sample.train.y)
            tests = (sample.test.x, sample.test.y), (fresh[inputs].to_numpy(), fresh["y"])
            errors.append([np.mean((model.predict(x) - y) ** 2) for x, y in tests])
    before, after = np.divide(*np.reshape(errors, (4, 2, 2)).mean(axis=0).T)
    assert before < 0.2
    assert 0.5 < after < 2


def test_a_subject_with_one_class_is_a_group_and_no_leak():
    frame = related_rows(np.random.default_rng(0), "groups")
    frame["y"] = np.where(frame.groupby("farm")["y"].transform("mean") > 0, "rich", "poor")
    assert advice(frame) == {"groups": {"group": "farm"}}


def test_a_dropped_group_is_still_seen():
    frame = related_rows(np.random.default_rng(0), "groups")
    assert advice(frame, drop=["farm"]) == {"groups": {"group": "farm"}}
    assert advice(frame, categories=["farm"]) == {"groups": {"group": "farm", "categories": []}}


@pytest.mark.parametrize(
    "order", [slice(None, None, -1), np.random.default_rng(0).permutation(400)]
)
def test_rows_out_of_order_must_be_sorted_first(order):
    frame = made.drifting(np.random.default_rng(0), 400)
    assert "sort the table" not in given(frame)[0].text
    assert "sort the table by 'when'" in given(frame.iloc[order])[0].text


def test_zeros_need_log1p_and_negative_targets_get_no_logarithm():
    frame, _ = base()
    amounts = np.floor(5 * np.exp(frame["y"] - 20))
    assert advice(frame.assign(y=amounts)) == {"skew": {"transform": "log1p"}}
    assert "skew" not in advice(frame.assign(y=amounts - 1))


@pytest.mark.parametrize("column", ["y", "a"])
def test_a_mistyped_target_or_input_is_named_by_its_row(column):
    frame, _ = base()
    frame.loc[3, "y"], frame.loc[99, column] = np.nan, 4321
    assert advice(frame, skip=[7]) == {"outlier": {"skip": [7, 100]}}


def test_a_rare_class_is_said_with_its_chance_of_absence():
    frame, rng = base(500)
    frame["y"] = rng.permutation(["cat"] * 250 + ["dog"] * 245 + ["yak"] * 5)
    (caution,) = given(frame, n=100)
    absent = np.prod([(495 - i) / (500 - i) for i in range(100)])
    assert f"'yak' (5). A sample of 100 rows lacks it in {absent:.0%}" in caution.text
    assert not given(frame, **caution.settings)
    assert "225 rows or more" in caution.text
    assert given(frame, n=224)
    assert not given(frame, n=225)
    assert advice(frame.replace("dog", "cat")) == {"rare class": {}}


def test_a_class_of_the_test_file_alone_is_said():
    frame, rng = base()
    frame["y"] = [*rng.choice(["cat", "dog"], 390), *["yak"] * 10]
    table = Table(kind="table", file="t", test_file="u", target="y", task="classification")
    (caution,) = cautions(prepare_frame(frame[:300], table, frame[300:]), 100)
    assert "'yak' (0)" in caution.text
    assert caution.settings == {"min_class_rows": 2}
