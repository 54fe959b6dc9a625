"""No result outlives what it was made from, and no call disturbs another's.

SEQUENCES=20 ./test tests/test_staleness.py -k random runs the long version.
"""

import os
import random
import re
import resource
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from folders import Folder, config

import redescent
from redescent import InputError
from redescent.plan.planner import make_plan
from redescent.runtime import job, serial
from redescent.runtime.imports import SOURCE
from redescent.runtime.ledger import Ledger

OWN_FUNCTION = {"kind": "function", "path": "mine:f", "features": 3, "snr": 2}
TABLE = {"kind": "table", "file": "t.csv", "target": "y"}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    made = Folder(tmp_path / "work")
    monkeypatch.chdir(made.path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    yield made
    for name in "mine", "installed":
        sys.modules.pop(name, None)


def rewrite(name, text):
    """As an edit within the same second looks."""
    Path(name).write_text(text)
    os.utime(name, (1e9, 1e9))


def table(scale):
    x = np.random.default_rng(0).integers(100, 999, size=(60, 4))
    return pd.DataFrame(x * [1, 1, 1, scale], columns=[*"abcy"]).to_csv(index=False)


def history(own):
    return redescent.run(own)["s"]["history"]


def small_files():
    resource.setrlimit(resource.RLIMIT_FSIZE, (15_000, 15_000))


def test_a_failed_join_leaves_no_old_figure_that_passes_for_new(folder):
    folder.run("results/figures/s.pdf")
    before = folder.contents()
    changed = config({"kind": "gaussian", "features": 3, "snr": 9})
    folder.configure(changed)
    serial.build(plan := make_plan(changed), plan.inputs("studies/s/history.nc"))
    failed = folder.attempt("results/figures/s.pdf", preexec_fn=small_files)
    assert failed.returncode
    assert re.search(r"(?s)Joining the history of s.*cannot write.*Complete log", failed.stdout)
    assert "code_digest" not in failed.stdout  # as the job's command has
    assert "Nothing to be done" not in folder.run("results/figures/s.pdf")
    assert folder.contents()["figures/s.png"] != before["figures/s.png"]


@pytest.mark.parametrize(
    "code",
    [
        "import numpy as np\nk = np.loadtxt('k.txt')\ndef f(x): return k * x[:, 0]",
        # It shows in so few rows that only the opened file tells.
        "def f(x): return x[:, 0] + (x[:, 1] > 0.99999) * float(open('k.txt').read())",
        "import os\ndef f(x): return float(os.environ['K']) * x[:, 0]",
    ],
)
def test_a_function_reruns_when_what_it_reads_changes(folder, monkeypatch, code):
    rewrite("mine.py", code)
    spreads = []
    for k in "0001", "1000", "1000":
        rewrite("k.txt", k)
        monkeypatch.setenv("K", k)
        spreads.append(history(config(OWN_FUNCTION)).noise_sd)
    assert spreads[1] > 2 * spreads[0]
    assert len(list(Path("results/calibrations").iterdir())) == 2


MODEL = """
from sklearn.dummy import DummyRegressor
class Model(DummyRegressor):
    def predict(self, x): return super().predict(x) + {}
"""


def test_a_model_reruns_when_its_file_or_its_package_changes(folder, tmp_path, monkeypatch):
    def error(path):
        own = config() | {"models": {"line": {"kind": "sklearn", "path": path}}}
        return history(own)["test_mse"].mean().item()

    rewrite("mine.py", MODEL.format("float(open('k.txt').read())"))
    (site := tmp_path / "site-packages").mkdir()
    monkeypatch.syspath_prepend(site)
    errors = []
    for k in 0, 10:
        rewrite("k.txt", str(k))
        (site / "installed.py").write_text(MODEL.format(k))
        (info := site / "installed.dist-info").mkdir(exist_ok=True)
        (info / "METADATA").write_text(f"Name: installed\nVersion: {k}\n")
        (info / "RECORD").write_text("installed.py,,\n")
        sys.modules.pop("installed", None)
        errors.append([error("mine:Model"), error("installed:Model")])
    assert (np.divide(*errors) < 0.1).all()
    (info / "METADATA").write_text("Name: installed\nVersion: 11\n")
    with pytest.raises(InputError, match="restart Python"):  # the old one is still imported
        error("installed:Model")


def test_our_own_code_is_not_run_after_it_has_changed_on_the_disk(folder, monkeypatch):
    monkeypatch.setitem(serial._AS_IMPORTED, SOURCE / "redescent/seeds.py", 0)
    with pytest.raises(InputError, match="restart Python"):
        history(config())


def test_an_old_table_is_not_kept_because_its_dataset_has_gone(folder):
    redescent.run(config(analyses=["descent"]))
    Path("results/studies/s/descent.nc").unlink()
    folder.configure(config(analyses=["descent"], descent={"level": 0.5}))
    assert "test_descent" in folder.run("results/studies/s/descent.csv", "--dry-run")


def test_touching_deletes_nothing(folder):
    history(config())
    before = folder.contents()
    folder.run("results/studies/s/summary.csv", "--touch", "--config", "seed=1")
    assert folder.contents() == before


@pytest.mark.parametrize("text", ["", "[]", "3", '{"key": "x"}'])
def test_a_damaged_entry_of_the_ledger_counts_as_none(folder, text):
    first = history(config())
    Path("results/.ledger/studies/s/history.json").write_text(text)
    xr.testing.assert_equal(history(config()), first)


def test_an_edit_of_equal_length_in_the_same_second_is_run(folder):
    spreads = []
    for k in 1, 7:
        rewrite("mine.py", f"def f(x): return {k} * x[:, 0]")
        folder.python("-c", "import mine", check=True)  # which leaves bytecode
        spreads.append(history(config(OWN_FUNCTION)).noise_sd)
    assert list(Path("__pycache__").iterdir())
    assert spreads[1] == pytest.approx(7 * spreads[0])


def test_a_table_that_keeps_its_time_is_read_again(folder):
    errors = []
    for scale in 1, 1000:
        rewrite("t.csv", table(scale))
        errors.append(history(config(TABLE))["test_mse"])
    np.testing.assert_allclose(errors[1], 1e6 * errors[0], rtol=1e-5)


def test_a_table_that_changes_after_planning_is_refused(folder):
    rewrite("t.csv", table(1))
    plan = make_plan(config(TABLE))
    (prepared,) = plan.inputs("studies/s/history.nc")
    rewrite("t.csv", table(2))
    with pytest.raises(InputError, match=r"t\.csv has changed"):
        job.execute(plan.steps[prepared].description(), plan.results)
    assert not (plan.results / prepared).exists()


def test_a_dry_run_writes_nothing_and_outdates_nothing(folder):
    rewrite("t.csv", table(1))
    rewrite("mine.py", "def f(x): return x[:, 0]")
    own = config(OWN_FUNCTION) | {"run": ["s", "t"]}
    own["data"]["t"], own["studies"]["t"] = TABLE, own["studies"]["s"] | {"data": "t"}
    folder.configure(own)
    before = folder.stamps()
    folder.run("--dry-run")
    assert folder.stamps() == before
    redescent.run(own)
    before = folder.stamps()
    assert "train_block" in folder.run("--dry-run", "--config", "seed=1")
    idle = folder.run("results/studies/s/summary.csv")
    assert re.search(r"Nothing to be done.*\n\nResult: .*summary.nc\n", idle)
    assert folder.stamps() == before


def test_another_workflow_keeps_its_lock(folder):
    (lock := Path(".snakemake/locks/0.output.lock")).parent.mkdir(parents=True)
    lock.write_text("their/file\n")
    folder.run("results/data/s.nc")
    assert lock.read_text() == "their/file\n"


def test_the_api_leaves_alone_a_study_that_is_being_built(folder):
    first = history(config())
    before = folder.contents()
    with Ledger(Path("results")).claim(make_plan(config()).steps, ["s"]):
        with pytest.raises(InputError, match="another run is building s"):
            history(config(sample_sizes=[30]))
        xr.testing.assert_equal(history(config()), first)
        assert folder.contents() == before
        redescent.study("gaussian", models=["minimum_norm"], sample_sizes=[9], draws=2)
    assert history(config(sample_sizes=[30]))["n"].item() == 30


def test_superseded_results_go_and_other_studies_stay(folder):
    redescent.study("gaussian", models=["minimum_norm"], sample_sizes=[9], draws=2, name="other")
    redescent.run(config(analyses=["descent"]), report=True)
    redescent.run(config(sample_sizes=[30]))
    left = set(folder.contents())
    assert {"studies/other/descent.csv", "studies/s/summary.csv"} <= left
    assert not {"studies/s/descent.csv", "figures/s.pdf", "report.html"} & left


@pytest.mark.parametrize("kind", ["runs", "data/draws", "calibrations", "prepared"])
def test_a_damaged_intermediate_is_named(folder, kind):
    rewrite("t.csv", table(1))
    own = config(TABLE if kind == "prepared" else None)
    history(own)
    os.truncate(damaged := next(Path("results", kind).glob("*.nc")), 200)
    for later in {"studies", "runs", "data"} - {kind.partition("/")[0]}:
        shutil.rmtree(Path("results", later), ignore_errors=True)
    with pytest.raises(InputError, match=f"{damaged}.*delete it"):
        history(own)


@pytest.mark.parametrize(
    ("results", "message"),
    [("/proc/results", "cannot write"), ("redescent.yaml", "Not a directory")],
)
@pytest.mark.skipif(sys.platform != "linux", reason="not even root can write to /proc")
def test_a_results_folder_that_cannot_be_written_gets_a_short_message(folder, results, message):
    done = folder.attempt("--config", f"results={results}")
    assert done.returncode
    assert message in done.stdout
    assert "Traceback" not in done.stdout


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEQUENCES", 1))))
def test_random_edits_and_calls_end_as_in_a_fresh_folder(folder, tmp_path, monkeypatch, seed):
    chance = random.Random(seed)
    own = config(OWN_FUNCTION, analyses=["descent"]) | {"run": ["s", "t"]}
    own["data"]["t"], own["studies"]["t"] = TABLE, own["studies"]["s"] | {"data": "t"}

    def another_config():
        study = {"sample_sizes": [chance.randint(10, 30)], "draws": chance.randint(5, 7)}
        study["analyses"] = chance.sample(["descent", "bounded_descent"], chance.randint(0, 1))
        name = chance.choice("st")
        return own | {"studies": own["studies"] | {name: own["studies"][name] | study}}

    def edit_config():
        own.update(another_config())
        folder.configure(own)

    def edit_table():
        rewrite("t.csv", table(chance.randint(1, 99)))

    def edit_code():
        k = chance.randint(10, 99)
        rewrite("mine.py", f"def f(x): return {k} * x[:, 0] + int(open('k').read()) * x[:, 1]")

    def edit_its_data():
        rewrite("k", str(chance.randint(10, 99)))

    edits = [edit_config, edit_table, edit_code, edit_its_data]
    calls = [
        lambda: folder.run("--dry-run", "--config", "seed=1"),
        lambda: folder.attempt(preexec_fn=small_files),
        lambda: redescent.run(another_config(), report=chance.random() < 0.3),
        lambda: shutil.rmtree(".snakemake"),
    ]
    for edit in edits:
        edit()
    folder.run()
    chance.shuffle(edits)
    chance.shuffle(calls)
    for actions in edits[:2] + calls[:2], edits[2:] + calls[2:]:
        for action in chance.sample(actions, 4):
            action()
        folder.run()
        shutil.rmtree(tmp_path / "fresh", ignore_errors=True)
        shutil.copytree(".", tmp_path / "fresh", ignore=shutil.ignore_patterns("results", "__*"))
        with monkeypatch.context() as patch:
            patch.chdir(tmp_path / "fresh")
            patch.setattr(sys, "path", [p for p in sys.path if p != str(folder.path)])
            redescent.run(own, report=True)
        assert folder.contents() == Folder(tmp_path / "fresh", own).contents()
