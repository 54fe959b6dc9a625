"""Config names become readable labels."""

import pytest
from folders import config

from redescent import InputError
from redescent.plan.labels import labels_of
from redescent.plan.planner import make_plan


def labels(own, study="s"):
    return labels_of(make_plan(own), study)


def test_an_entry_without_a_label_gets_its_name_in_words():
    own = config(models=["one_line", "kNN"], ladder={"less_noise": {"data.snr": 9}})
    own["models"] = {"one_line": own["models"]["line"], "kNN": {"kind": "mean"}}
    found = labels(own)
    assert found.model("one_line") == "One line"
    assert found.model("one_line[2]") == "One line, 2 features"
    assert found.model("kNN") == "kNN"
    assert found.variants == {"start": "Start", "less_noise": "Less noise"}
    assert found.study("s.less_noise") == "S: Less noise"
    assert found.model("from_a_log") == "from_a_log"


def test_labels_survive_extends_and_ladders_and_belong_to_one_entry():
    rungs = {"a": {"model.features": [1, 2.0], "label": "Few_er"}, "b": {"data.snr": 9}}
    rungs["start"] = {"label": "First"}
    own = config(label="Parent")
    own["models"]["line"]["label"], own["data"]["d"]["label"] = "Line $", "My data"
    own["studies"]["child"] = {"extends": "s", "ladder": rungs}
    found = labels(own, "child")
    assert (labels(own).study("s"), found.study("child")) == ("Parent", "Child")
    assert [*found.variants.values()] == ["First", "Few_er", "B"]
    assert (found.data("d"), found.model("line[2]")) == ("My data", "Line $, 2 features")


@pytest.mark.parametrize(
    ("sweep", "expected"),
    [
        ({"data.snr": [1, 2.5]}, ["Signal-to-noise ratio: 1", "Signal-to-noise ratio: 2.5"]),
        ({"data": ["d", "gaussian"]}, ["D", "Gaussian features"]),
        ({"models": ["line", "minimum_norm"]}, ["Line", "Least squares"]),
    ],
)
def test_a_swept_value_is_labelled_with_its_setting(sweep, expected):
    assert [*labels(config(sweep=sweep)).variants.values()] == expected


def test_models_that_share_a_label_stay_apart():
    own = config(models=["a", "b"])
    own["models"] = {name: {"kind": "mean", "label": "Same"} for name in "ab"}
    assert labels(own).models == {"a": "Same (a)", "b": "Same (b)"}


@pytest.mark.parametrize("change", [{"model.label": "x"}, {"data": {"label": "x"}}])
def test_a_label_that_a_ladder_would_lose_is_refused(change):
    with pytest.raises(InputError, match="give a rung its own `label`"):
        labels(config(ladder={"a": change}))
