"""What real Snakemake reruns after each kind of change."""

import os
import re
import shutil
from pathlib import Path

import pytest
import warm
import xarray as xr
import yaml
from folders import ENVIRONMENT, ROOT, jobs

CONFIG = {
    "run": ["tiny"],
    "data": {"plain": {"kind": "gaussian", "features": 3, "noise_sd": 0.5}},
    "models": {
        "steps": {"kind": "gradient_descent"},
        "line": {"kind": "least_squares"},
        "net": {"kind": "mlp", "width": 3},  # only ever planned, as its kernel would compile anew
    },
    "studies": {
        "tiny": {
            "data": "plain",
            "models": ["steps", "line"],
            "sample_sizes": [10],
            "test_size": 10,
            "draws": 256,  # one full block
            "training": {"epochs": 3},
        }
    },
}
FIGURE = {"figures/tiny.pdf", "figures/tiny.png"}
DOWNSTREAM = FIGURE | {f"studies/tiny/{f}" for f in ("history.nc", "summary.nc", "summary.csv")}


class Checkout:
    def __init__(self, folder):
        self.folder, self.results = folder, folder / "results"

    def stamps(self):
        kept = ".nc", ".csv", ".pdf", ".png"
        files = (file for file in self.results.rglob("*") if file.suffix in kept)
        return {str(file.relative_to(self.results)): file.stat().st_mtime_ns for file in files}

    def snakemake(self, *arguments):
        environment = {key: value for key, value in ENVIRONMENT.items() if key != "PYTHONPATH"}
        return warm.snakemake([*arguments, "--configfile", "own.yaml"], self.folder, environment)

    def build(self, *targets):
        """The result files that a run writes."""
        before = self.stamps()
        done = self.snakemake(*(targets or ["results/figures/tiny.pdf"]))
        assert done.returncode == 0, done.stdout
        return {name for name, stamp in self.stamps().items() if before.get(name) != stamp}

    def would_run(self):
        """Counts of jobs by rule, where running them would show no more."""
        done = self.snakemake("results/figures/tiny.pdf", "--dry-run")
        assert done.returncode == 0, done.stdout
        return jobs(done.stdout)

    def configure(self, **changes):
        studies = {"tiny": CONFIG["studies"]["tiny"] | changes}
        (self.folder / "own.yaml").write_text(yaml.safe_dump(CONFIG | {"studies": studies}))

    def append(self, path, text):
        with (self.folder / path).open("a") as file:
            file.write(text)

    def history(self):
        return xr.load_dataset(self.results / "studies/tiny/history.nc")


def trained(written):
    """The kinds of model whose blocks were written, and all else that was."""
    blocks = {name for name in written if name.startswith("runs/")}
    return sorted(Path(name).name.split("-")[0] for name in blocks), written - blocks


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reruns") / "check out"
    for part in "src", "workflow", "config", "profiles", "envs":
        shutil.copytree(
            ROOT / part, folder / part, ignore=shutil.ignore_patterns("*.pyc*", "*.tmp*")
        )
    shutil.copy(ROOT / "Snakefile", folder)
    checkout = Checkout(folder)
    checkout.configure()
    assert trained(checkout.build())[0] == ["gradient_descent", "least_squares"]
    shutil.copytree(folder, folder.with_name("saved"))
    return checkout


@pytest.fixture
def checkout(built):
    shutil.rmtree(built.folder)
    shutil.copytree(built.folder.with_name("saved"), built.folder)
    return built


def test_a_second_run_does_nothing_nor_does_one_after_comment_edits(checkout):
    for file in [*checkout.folder.rglob("*.py"), *checkout.folder.rglob("*.smk")]:
        checkout.append(file, "\n# A comment\n")
    checkout.append("own.yaml", "# A comment\n")
    assert checkout.build() == set()


def test_a_figure_edit_only_redraws(checkout):
    checkout.append("src/redescent/figures/style.py", "WIDTH = 8.0\n")
    assert checkout.would_run() == {"draw_figure": 1}


def test_a_result_that_has_no_entry_or_is_cut_off_is_made_again(checkout):
    (checkout.results / ".ledger/figures/tiny.json").unlink()
    assert checkout.would_run() == {"draw_figure": 1}
    os.truncate(checkout.results / "studies/tiny/history.nc", 3000)
    assert checkout.build() == DOWNSTREAM


@pytest.mark.parametrize("module", ["runtime/saving.py", "config/base.py"])
def test_an_edit_to_saving_or_to_a_constant_of_the_config_reruns_all(checkout, module):
    checkout.append(f"src/redescent/{module}", "EDITED = 1\n")
    planned = checkout.would_run()
    assert (planned["calibrate_noise"], planned["train_block"], planned["draw_figure"]) == (1, 2, 1)


def test_an_engine_edit_retrains_only_its_networks(checkout):
    def block_after_an_edit(module):
        checkout.append(f"src/redescent/engines/{module}", "EDITED = 1\n")
        done = checkout.snakemake("results/figures/tiny.pdf", "--dry-run")
        (block,) = set(re.findall(r"runs/\S+\.nc", done.stdout))
        return block

    checkout.configure(models=["net", "line"])
    first, second = map(block_after_an_edit, ["torch/network.py", "torch/ensemble.py"])
    assert first.startswith("runs/mlp")
    assert first == second != block_after_an_edit("fused/ensemble.py")


def test_a_changed_setting_reruns_exactly_what_depends_on_it(checkout):
    before = checkout.history()["test_mse"]
    checkout.configure(training={"epochs": 3, "learning_rate": "1e-1"})
    assert checkout.would_run()["train_block"] == 1
    shutil.rmtree(checkout.folder / ".snakemake")
    assert trained(checkout.build()) == (["gradient_descent"], DOWNSTREAM)
    changed = (checkout.history()["test_mse"] != before).any(["n", "draw", "init", "epoch"])
    assert changed.to_series().to_dict() == {"steps": True, "line": False}


def test_more_draws_train_only_the_new_ones(checkout):
    before = checkout.history()
    checkout.configure(draws=258)
    written = checkout.build("results/studies/tiny/history.nc")
    assert trained(written)[0] == ["gradient_descent", "least_squares"]
    for name in (name for name in written if name.startswith("runs/")):
        assert xr.load_dataset(checkout.results / name)["draw"].values.tolist() == [256, 257]
    xr.testing.assert_equal(checkout.history().isel(draw=slice(256)), before)


def test_deleted_intermediates_come_back_with_the_same_numbers(checkout):
    before = checkout.history()
    for folder in "runs", "calibrations", "data", "studies":
        shutil.rmtree(checkout.results / folder)
    written = checkout.build("results/studies/tiny/history.nc", "--cores", "1")
    assert trained(written)[0] == ["gradient_descent", "least_squares"]
    xr.testing.assert_identical(checkout.history(), before)


def test_a_fault_in_the_config_stops_all_jobs_with_a_short_message(checkout):
    checkout.configure(training={"epocs": 3})
    done = checkout.snakemake()
    assert done.returncode != 0
    assert "studies.tiny.training.epocs: unknown key; did you mean `epochs`?" in done.stdout
    assert "Traceback" not in done.stdout
    assert "Building DAG" not in done.stdout
