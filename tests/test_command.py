"""The command, the tutorial, the report and the generated reference."""

import re
import shlex
import subprocess
import sys
import zipfile
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from folders import ENVIRONMENT

import redescent
from redescent.__main__ import CONFIG, launch, main
from redescent.config import reference
from redescent.config.config import ROOT
from redescent.config.files import read
from redescent.plan.planner import make_plan

HOSTILE = '<script>alert("$(id)")</script> {x}: *`#'


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.fixture(autouse=True)
def houses(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    x = np.random.default_rng(0).normal(size=(300, 3))
    frame = pd.DataFrame({"area": x[:, 0], HOSTILE: x[:, 1], "price": x.sum(1)})
    frame.to_csv("houses.csv", index=False)
    return frame


@pytest.fixture
def command(monkeypatch):
    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["redescent", *arguments])
        main()

    return call


def shell(line, source=ROOT / "src"):
    environment = ENVIRONMENT | {"PYTHONPATH": str(source)}
    arguments = [sys.executable, "-m", *shlex.split(line, comments=True)]
    done = subprocess.run(arguments, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.links += [value for key, value in attrs if key in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_tutorial_runs_and_names_stay_text():
    (config,) = blocks("docs/tutorial.md", "yaml")
    Path("own.yaml").write_text(config.replace("trees: {", f"trees: {{caption: '{HOSTILE}', "))
    for name, language in ("mine.py", "python"), ("Snakefile", "snakefile"):
        Path(name).write_text(*blocks("docs/tutorial.md", language))
    for line in "".join(blocks("docs/tutorial.md", "sh")).splitlines():
        shell(line)

    page = Page(Path("results/report.html").read_text())
    assert page.text.index("cross-validated ridge") < page.text.index("What was read")
    assert page.text.count(HOSTILE) == 3  # the caption twice, and the column
    assert "script" not in page.tags
    assert "img" in page.tags
    assert all(link.startswith(("data:", "#")) for link in page.links)
    assert "<script>alert" not in Path("workflow.html").read_text()
    assert "alert" in Path("workflow.html").read_text()

    Path("results/report.html").unlink()
    assert "redescent_write_report" in shell("snakemake --cores 1")


def test_the_wheel_carries_the_workflow(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    zipfile.ZipFile(*tmp_path.glob("*.whl")).extractall(installed := tmp_path / "site-packages")
    shell("redescent init houses.csv --target price", installed)
    (prepared := next(Path("results/prepared").iterdir())).unlink()
    assert str(installed) in shell(f"redescent run {prepared}", installed)
    assert prepared.exists()


def test_init_crosses_the_threshold_and_never_overwrites(command, capsys):
    command("init", "houses.csv", "--target", HOSTILE)
    assert re.search(r"price +number", capsys.readouterr().out)
    config = make_plan(read(CONFIG)).config
    assert config.data["mine"].target == HOSTILE
    (n,), widths = config.studies["sweep"].sample_sizes, config.models["network"].width
    assert 4 * widths[0] < n / 10 < 10 * n < 4 * widths[-1]

    CONFIG.write_text("mine")
    with pytest.raises(SystemExit, match="exists already"):
        command("init")
    assert CONFIG.read_text() == "mine"


def test_what_init_writes_runs_to_its_report(command):
    command("init", "houses.csv", "--target", "price")
    own = read(CONFIG)
    own["models"] |= {
        "network": {"kind": "mlp", "width": [1, 4, 16]},
        "random_features": {"kind": "random_features", "features": [2, 10, 100]},
    }
    own["studies"]["sweep"] |= {"draws": 5, "training": {"epochs": 5}}
    own["studies"]["learning_curve"] |= {"draws": 5, "training": {"epochs": 2}}
    own["models"]["few_widths"]["width"] = [2, 4]
    results = redescent.run(own, report=True)
    assert "epoch" not in results["capacity"]["emc"]["emc_by_epsilon"].dims
    text = Page(Path("results/report.html").read_text()).text
    assert "figures/capacity.pdf" in text
    assert "all that can train" in text


def test_init_takes_a_text_target_for_classes_and_prints_cautions(command, houses, capsys):
    houses["kind"] = np.where(houses["area"] > 0, "large", "small")
    houses.loc[:1, "kind"] = "castle"
    houses.to_csv("kinds.csv", index=False)
    command("init", "kinds.csv", "--target", "kind")
    assert read(CONFIG)["data"]["mine"]["task"] == "classification"
    assert "min_class_rows: 3" in capsys.readouterr().out


def test_init_takes_the_setting_that_its_refusal_names(command, houses):
    houses.rename(columns={"area": "Fläche"}).to_csv("old.csv", index=False, encoding="cp1252")
    with pytest.raises(SystemExit, match=r"(?s)`encoding:`.*--set"):
        command("init", "old.csv", "--target", "-1")
    command("init", "old.csv", "--target", "-1", "--set", "encoding=cp1252")
    assert read(CONFIG)["data"]["mine"]["encoding"] == "cp1252"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("init absent.csv --target price", "no file"),
        ("init houses.csv --target prize", "Did you mean 'price'"),
        ("init houses.csv", "--target"),
        ("run", "redescent init"),
    ],
)
def test_bad_input_is_refused(command, line, message):
    with pytest.raises(SystemExit, match=message):
        command(*line.split())
    assert not CONFIG.exists()


def test_a_huge_file_is_refused_unread(command):
    with Path("huge.csv").open("wb") as file:
        file.truncate(10**12)
    with pytest.raises(SystemExit, match="past the limit"):
        command("init", "huge.csv", "--target", "y")


def test_run_finds_shipped_files_and_passes_the_rest_on():
    arguments = launch(["--configfile", "config/quick.yaml", "-n", "results/report.html"])
    assert arguments[-3:] == [str(ROOT / "config/quick.yaml"), "-n", "results/report.html"]


def test_the_config_guide_is_current_and_its_example_plans():
    text = reference.README.read_text(encoding="utf-8")
    assert text == reference.updated(text), "run python -m redescent.config.reference"
    CONFIG.write_text(*blocks("config/README.md", "yaml"))
    assert "studies/steps.normalised/history.nc" in make_plan(read(CONFIG)).targets["steps"]
