"""What was released keeps working. released/ holds its configs, its docs' examples and results."""

import html
import json
import re
import shlex
import sys
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import pytest
import xarray as xr
import yaml
from folders import ROOT, Folder, config

import redescent
from redescent.analysis import descent, emc, summary
from redescent.config.data import Trig
from redescent.config.files import read
from redescent.data.simulated import draw_rows
from redescent.plan.planner import make_plan
from redescent.runtime import saving, serial
from redescent.runtime.imports import locate

RELEASED = Path(__file__).with_name("released")
FIRST_ROWS = json.loads((RELEASED / "first_rows.json").read_text())


def examples(page, language):
    text = (RELEASED / "examples.md").read_text().partition(f"# {page}\n")[2]
    return re.findall(rf"```{language}\n(.*?)```", re.split(r"\n# \S+\.md\n", text)[0], re.DOTALL)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return Folder(tmp_path)


@pytest.mark.parametrize("kind", FIRST_ROWS)
def test_seed_0_gives_the_same_rows(kind):
    own = config(FIRST_ROWS[kind]["data"], sample_sizes=[10], test_size=10)
    plan = make_plan(own | {"models": {"line": {"kind": "mean"}}})
    serial.build(plan, ["studies/s/history.nc"])
    step = plan.steps[plan.inputs("studies/s/history.nc")[0]]
    files = saving.each(step.files["population"], plan.results.joinpath)
    sample = locate(step.settings["loader"])(files, plan.config.data["d"], 0).sample(0, 10, 10)
    for name in "train", "test", "common":
        rows = getattr(sample, name)
        np.testing.assert_allclose(np.c_[rows.x, rows.y][:2], FIRST_ROWS[kind][name], rtol=1e-10)


def test_a_new_setting_with_a_default_changes_no_row():
    class Later(Trig):
        shape: Literal["usual"] = "usual"

    rows = draw_rows(Later(**FIRST_ROWS["trig"]["data"]), 0, 1.0, "train", 0, 2)
    np.testing.assert_array_equal(rows.x, np.array(FIRST_ROWS["trig"]["train"])[:, :-1])


@pytest.mark.parametrize("kind", ["simulated", "table"])
def test_a_stored_history_opens_in_every_documented_function(kind):
    history = xr.load_dataset(RELEASED / f"{kind}_history.nc")
    assert history.format_version == 1
    then, now = (
        pd.read_csv(RELEASED / f"{kind}_summary.csv"),
        summary.table(summary.analyse(history)),
    )
    numbers = list(then.select_dtypes("number"))
    np.testing.assert_allclose(now[numbers].astype(float), then[numbers], rtol=1e-9)
    for page in "docs/verdicts.md", "docs/emc.md":
        exec(*examples(page, "python"), {"history": history})
    for variable, curves in ("test_mse", 11), ("test_miss_rate", 11), ("stopped_test_mse", 5):
        assert len(descent.table(descent.analyse(history, variable=variable))) == curves
    assert len(redescent.table(redescent.verdict(history))) == 11
    assert len(redescent.table(redescent.emc(history))) >= 9
    assert redescent.plot(history).axes


def test_a_stored_emc_can_be_tabulated_and_drawn():
    result = xr.load_dataset(RELEASED / "emc.nc")
    assert len(emc.table(result)) == 6
    assert redescent.plot(result).axes


def test_the_api_examples_run():
    names = {}
    exec("".join(examples("docs/api.md", "python")), names)
    assert names["results"]["descent"]["peak"].item() == 50


@pytest.mark.slow
def test_the_tutorial_runs(folder):
    x = np.random.default_rng(0).normal(size=(300, 3))
    pd.DataFrame({"area": x[:, 0], "age": x[:, 1], "price": x.sum(1)}).to_csv("houses.csv")
    for name, language in ("own.yaml", "yaml"), ("mine.py", "python"), ("Snakefile", "snakefile"):
        Path(name).write_text(*examples("docs/tutorial.md", language))
    Path("redescent.yaml").unlink()
    for line in "".join(examples("docs/tutorial.md", "sh")).splitlines():
        done = folder.python("-m", *shlex.split(line))
        assert done.returncode == 0, done.stdout
    Path("results/report.html").unlink()
    assert "redescent_write_report" in folder.python("-m", "snakemake", "--cores", "1").stdout
    assert Path("results/report.html").exists()


@pytest.mark.slow
def test_the_quick_config_runs_and_fills_the_docs(folder):
    said = folder.run("all", "docs", "--configfile", RELEASED / "quick.yaml")
    summary = re.search(
        r'description" content="([^"\n]+)', Path("results/quick/report.html").read_text()
    )
    assert html.unescape(summary[1]) in " ".join(said.split())
    assert said.endswith(f"Report: {folder.results}/quick/report.html\n")
    assert "As printed" in Path("docs/reproduction.md").read_text()
    networks = pd.read_csv("results/quick/tables/thesis_3_2.csv").set_index("network")
    assert networks["parameters"].to_dict() == {"small": 317, "medium": 1555, "extreme": 83337}
    settings = pd.read_csv("results/quick/tables/thesis_3_1.csv").iloc[0]
    assert settings["noise_sd"] == pytest.approx(0.282, abs=0.001)
    assert (settings["c"], settings["k"], settings["signal_to_noise"]) == (2, 2.5, 10)


@pytest.mark.parametrize("name", ["config", "as_run", "thorough"])
def test_the_long_configs_plan(name):
    plan = make_plan(read(RELEASED / f"{name}.yaml"))
    assert "train_block" in {step.rule for step in plan.needed(plan.to_build()).values()}


@pytest.mark.parametrize("page", ["config/README.md", "docs/tables.md", "docs/estimators.md"])
def test_the_examples_of_configs_plan(page):
    own = yaml.safe_load(*examples(page, "yaml"))
    plan = make_plan(own)
    assert set(own.get("studies", ())) <= set(plan.targets)
    assert set(own.get("data", ())) <= set(plan.config.data)


@pytest.mark.parametrize(
    "line",
    [
        "results/figures/emc.pdf --set-resources train_block:runtime=240 --retries 10",
        "--config device=cuda --set-resources train_block_on_gpu:slurm_partition=gpu",
        "--unlock",
    ],
)
def test_the_commands_of_the_cluster_guide_are_accepted(folder, line):
    done = folder.snakemake("-s", ROOT / "Snakefile", *line.split(), "-nq")
    assert done.returncode == 0, done.stdout
