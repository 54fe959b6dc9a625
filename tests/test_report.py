"""The report's words, and a table's answers against scikit-learn."""

import html
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from histories import along
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score, root_mean_squared_error

import redescent
from redescent.analysis import descent
from redescent.config.config import load as load_config
from redescent.data.table.population import load
from redescent.labels import Labels
from redescent.plan.planner import make_plan
from redescent.report import numbers
from redescent.report.findings import labelled
from redescent.report.next_study import next_study
from redescent.report.sentences.accuracy import Accuracy
from redescent.report.sentences.cautions import Caution
from redescent.report.sentences.descent import headline


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (numbers.change(0.531, 0.412, 0.684), "falls by 47% (32 to 59%)"),
        (numbers.change(1.5, 0.9, 2.5), "rises by 50% (−10 to 150%)"),
        (numbers.change(0.02, 0.01, 0.04), "falls by a factor of 50 (25 to 100)"),
        (numbers.number(1.209e9), "1.21 billion"),
        (numbers.number(-1.2e-7), "−1.2×10⁻⁷"),
        (numbers.percent(100 / 9568), "1%"),
    ],
)
def test_numbers_are_written_plainly(text, expected):
    assert text == expected


def test_only_names_get_labels():
    labels = Labels(models={"net": "Network", "net[2]": "Network, width 2"})
    assert labelled("`net[2]` of `net` needs `inits: 2`", labels) == (
        "Network (width 2) of Network needs `inits: 2`"
    )


@pytest.mark.parametrize(
    ("curve", "pattern"),
    [
        ([3, 1, 4, 1], r"Yes: .* falls, peaks at size \d+ and falls again\.$"),
        ([1, 2, 4, 1], r"Partly: .* no clear descent before\.$"),
        ([8, 4, 2, 1], r"No: .* has no peak"),
    ],
)
def test_the_headline_is_the_answer(curve, pattern):
    assert re.match(pattern, headline(descent.analyse(along("model", curve))))


@pytest.fixture(scope="module")
def houses(tmp_path_factory):
    """The price is linear in the first three of six inputs, with noise of SD 10,000."""
    folder, rng = tmp_path_factory.mktemp("houses"), np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(600, 6)), columns=list("abcdef"))
    frame["<price>"] = 1e4 * (frame["a"] + frame["b"] + frame["c"] + rng.normal(size=600))
    frame.to_csv(folder / "houses.csv", index=False)
    study = {"data": "d", "models": ["line"], "sample_sizes": [10, 60], "draws": 12}
    own = {
        "results": str(folder / "results"),
        "run": ["s"],
        "data": {"d": {"kind": "table", "file": str(folder / "houses.csv"), "target": "<price>"}},
        "models": {"line": {"kind": "least_squares", "features": [1, 2, 3]}},
        "studies": {"s": study | {"analyses": ["accuracy", "descent"]}},
    }
    return own, redescent.run(own, report=True)["s"]


def test_only_the_full_reproduction_writes_its_report(houses):
    assert "reproduction.html" in make_plan({}).to_build()
    assert [file.name for file in Path(houses[0]["results"]).glob("*.html")] == ["report.html"]


def test_the_scores_are_those_of_scikit_learn(houses):
    own, results = houses
    (prepared,) = Path(own["results"], "prepared").glob("*.nc")
    table = load(prepared, make_plan(own).config.data["d"], 0)
    scores = []
    for sample in (table.sample(draw, 60, 2000) for draw in range(12)):
        model = LinearRegression().fit(sample.train.x[:, :3], sample.train.y)
        pair = sample.test.y, model.predict(sample.test.x[:, :3])
        scores.append([root_mean_squared_error(*pair), r2_score(*pair)])
    rmse, r2 = np.mean(scores, axis=0)
    row = redescent.table(results["accuracy"]).query("model == 'line[3]' and n == 60").iloc[0]
    assert row["rmse"] == pytest.approx(rmse, rel=1e-5)
    # scikit-learn's R² is against the test rows' own mean, which no model can know.
    assert row["r2"] == pytest.approx(r2, abs=0.02)
    assert row["rmse_lower"] < 1e4 * np.sqrt(1 + 4 / 55) < row["rmse_upper"]


def test_the_answers_are_those_that_the_table_was_made_to_have(houses):
    found = Accuracy(houses[1]["accuracy"])
    assert found.of(found.best, "model") == "line[3]"
    assert re.match(r"Probably\. .* from 2 features to 3 features", found.larger())
    assert re.match(r"Probably\. .* from 10 to 60 rows", found.more_rows())


def test_the_report_names_the_table_and_its_next_config_runs(houses, monkeypatch, tmp_path):
    page = Path(houses[0]["results"], "report.html").read_text()
    assert "in predicting &lt;price&gt; from houses.csv?</h1>" in page
    assert "60 training rows, 10% of the table&#39;s 600" in page
    assert not re.search(r"line\[\d\]|\de\+\d\d<", re.sub(r'src="[^"]*"', "", page))
    monkeypatch.chdir(tmp_path)
    config = yaml.safe_load(html.unescape(re.search(r'id="next">(.*?)</pre>', page, re.S)[1]))
    found = Accuracy(redescent.run(config)["next"]["accuracy"])
    assert "all that can train" in found.scope()


def test_each_kind_of_next_config_is_valid(houses):
    own, results = houses
    own = own | {"models": {"line": {"kind": "random_features", "features": [1, 2, 3]}}}
    (section,) = make_plan(own).steps["report.html"].settings["sections"]
    whole = results["accuracy"].assign_attrs(max_n=60)
    level = Accuracy(whole.assign(difference=0 * whole["difference"]))
    open_peak = results["descent"].assign(draws_needed=0 * results["descent"]["peaks"] + 50)
    cases = {
        "transform: log1p": (level, [Caution("skew", "", {"transform": "log1p"})], None),
        "features: [3, 6, 12]": (Accuracy(whole), [], None),
        "draws: 50": (level, [], (section, open_peak)),
        "HistGradientBoostingRegressor": (level, [], None),
    }
    for expected, case in cases.items():
        text = next_study(section, *case).config
        assert expected in text
        assert load_config(yaml.safe_load(text)).run == ["next"]


def test_a_caution_that_leaves_fewer_rows_gives_a_config_that_runs(houses, monkeypatch, tmp_path):
    own, results = houses
    own = own | {"studies": {"s": own["studies"]["s"] | {"sample_sizes": [60, 420]}}}
    (section,) = make_plan(own).steps["report.html"].settings["sections"]
    fix = Caution("row", "", {"skip": [*range(2, 202)]})
    monkeypatch.chdir(tmp_path)
    config = yaml.safe_load(next_study(section, Accuracy(results["accuracy"]), [fix], None).config)
    found = redescent.run(config)["next"]["accuracy"]
    assert found["n"].values.tolist() == [60, found.attrs["max_n"]]


def test_a_larger_module_is_asked_for_by_its_sizes(houses):
    own, results = houses
    (section,) = make_plan(own).steps["report.html"].settings["sections"]
    module = {"kind": "module", "path": "mine:net", "size_argument": "width", "sizes": [1, 2, 3]}
    section.config["models"]["line"] = module
    whole = results["accuracy"].assign_attrs(max_n=60)
    whole["size_label"] = whole["size_label"].where(whole["size_label"] == "", "Width")
    text = next_study(section, Accuracy(whole), [], None).config
    assert load_config(yaml.safe_load(text)).models["line"].members().keys() == {3, 6, 12}


@pytest.mark.parametrize(
    ("path", "size", "grows"),
    [
        ("neighbors:KNeighborsRegressor", "n_neighbors", False),
        ("tree:DecisionTreeRegressor", "max_depth", True),
    ],
)
def test_only_a_size_that_fits_more_closely_is_a_larger_model(houses, tmp_path, path, size, grows):
    model = {"kind": "sklearn", "path": f"sklearn.{path}", "size_argument": size, "sizes": [1, 5]}
    own = houses[0] | {"results": str(tmp_path), "models": {"line": model}}
    assert bool(Accuracy(redescent.run(own)["s"]["accuracy"]).larger()) == grows


def test_more_rows_are_judged_on_a_model_that_can_learn(houses):
    result = houses[1]["accuracy"].copy(deep=True)
    result["error"][{"candidate": 0}] = 0
    said = Accuracy(result).more_rows()
    assert "line[3]" in said
    assert said.endswith("No model beats predicting the mean yet.")
