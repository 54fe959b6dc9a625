"""The rules do what their names say. Each use of Snakemake's own objects has a test here."""

import asyncio
import inspect
import re
import shutil
from pathlib import Path
from unittest.mock import Mock

import pytest
import snakemake_executor_plugin_slurm as slurm
from folders import ROOT, Folder, config, jobs

import redescent
from redescent.analysis.catalogue import ANALYSES
from redescent.plan.planner import make_plan
from redescent.runtime import serial
from redescent.runtime.snakemake import Jobs
from scripts import rule_graph

STUDY = config(sample_sizes=[10, 20], analyses=["emc", "descent", "bias_variance"])


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("built"), STUDY)
    folder.output = folder.run("s")
    return folder


def test_a_run_ends_with_its_findings_and_leaves_the_rest_to_its_log(built):
    said = " ".join(built.output.split())
    assert f"s: {redescent.run(STUDY | {'results': built.results})['s'].findings[0]}" in said
    assert said.endswith(f"Result: {built.results / 'figures/s.pdf'}")
    assert len(built.output.splitlines()) < 20
    assert "Finished jobid" in min(built.path.glob(".snakemake/log/*")).read_text()


def test_a_study_is_a_target_and_every_rule_is_described(built):
    assert "figures/s.pdf" in built.contents()
    assert "report.html" not in built.contents()
    listed = built.run("--list-rules")
    described = dict(re.findall(r"^(\w+) \((.+)\)$", listed, re.MULTILINE))
    assert set(described) == set(re.findall(r"^(\w+)", listed, re.MULTILINE)) - {"Using"}
    assert {analysis.rule for analysis in ANALYSES.values()} | {"emc", "s"} <= set(described)


def test_a_run_skips_what_is_settled_but_the_graph_shows_it(built):
    assert "train_block" not in built.run("s", "--dry-run", "--debug-dag")
    assert "train_block" in built.run("s", "--dag")


def test_one_rule_can_be_forced_or_given_resources(built):
    given = "--set-resources", "estimate_emc:mem_mb=4321", "--resources", "mem_mb=5000", "--verbose"
    forced = built.run("s", "--forcerun", "estimate_emc", *given)
    assert jobs(forced) == {"estimate_emc": 1, "draw_figure": 2, "write_latex": 1, "s": 1}
    assert re.search(r"Resources after job selection.*mem_mb\D+679\b", forced)


def test_the_rule_graph_in_the_docs_is_current():
    page = rule_graph.PAGE.read_text(encoding="utf-8")
    assert page == rule_graph.updated(page), "run scripts/rule_graph.py"
    assert "prepare_table --> train_block" in page
    assert "train_block --> decide_draws" in page


def test_training_reads_the_simulated_rows(tmp_path):
    import netCDF4

    folder = Folder(tmp_path)
    verbose = folder.run("--until", "simulate_data", "--verbose")
    assert set(jobs(verbose)) == {"calibrate_noise", "simulate_data"}
    assert "Finished jobid" in verbose
    for file in folder.results.glob("data/draws/*.nc"):
        with netCDF4.Dataset(file, "a") as rows:
            rows["test_y"][:] = 1000
    folder.run("results/studies/s/history.nc")
    errors = folder.contents()["studies/s/history.nc"]["test_mse"]
    assert float(errors[0][0][0][0][0]) == pytest.approx(1e6, rel=0.01)


def test_rows_that_are_made_again_retrain_nothing(tmp_path):
    own, history = config() | {"results": str(tmp_path)}, "studies/s/history.nc"
    serial.build(make_plan(own), [history])
    shutil.rmtree(tmp_path / "data")
    own["models"]["line"]["features"] = [1, 2]
    own["models"]["mean"] = {"kind": "mean"}
    own["studies"]["s"]["models"] = ["line", "mean"]
    folder = Folder(tmp_path, own)
    for options, blocks in ([], 1), (["--forcerun", "train_block"], 3):
        planned = jobs(folder.run(str(tmp_path / history), "--dry-run", *options))
        assert planned == {"simulate_data": 1, "train_block": blocks, "aggregate_runs": 1}


def test_a_table_of_settings_trains_nothing(tmp_path):
    planned = jobs(Folder(tmp_path).run("results/tables/thesis_3_1.csv", "--dry-run"))
    assert planned == {"calibrate_noise": 3, "write_table": 1}


def test_a_table_is_prepared_by_a_checkpoint_and_then_checked(tmp_path):
    table = {"kind": "table", "file": "sklearn:diabetes", "target": "target"}
    folder = Folder(tmp_path, config(table, sample_sizes=[440]))
    done = folder.attempt()
    assert done.returncode
    assert "the table can supply at most" in done.stdout
    assert "Traceback" not in done.stdout
    assert [path.parent.name for path in folder.results.rglob("*.nc")] == ["prepared"]


def test_a_file_that_snakemake_reads_is_checked(tmp_path):
    (tmp_path / "twice.yaml").write_text("seed: 1\nseed: 2\n")
    arguments = "--snakefile", ROOT / "Snakefile", "--configfile", "twice.yaml"
    assert "line 2: `seed`" in Folder(tmp_path).snakemake(*arguments).stdout


def test_a_shipped_study_that_does_not_suit_the_config_says_why(tmp_path):
    own = config()
    own["models"]["first_features"] = {"kind": "mean"}
    assert "`closed_form` needs" in Folder(tmp_path, own).attempt("least_squares").stdout


def test_checkpoints_and_local_rules_work_in_a_module(tmp_path):
    table = {"kind": "table", "file": "sklearn:diabetes", "target": "target"}
    own = config(table, draws={"at_least": 5, "at_most": 6})
    own["studies"]["docs"] = own["studies"]["s"]  # as a rule is named
    Path(tmp_path, "Snakefile").write_text(
        f"""
configfile: "redescent.yaml"
module inner:
    snakefile: "{ROOT / "workflow" / "Snakefile"}"
    config: config
use rule * from inner as inner_*
assert workflow.is_local(workflow.get_rule("inner_decide_draws"))
"""
    )
    done = Folder(tmp_path, own).snakemake("-c1", "results/studies/s/history.nc")
    assert done.returncode == 0, done.stdout
    assert "inner_decide_draws" in done.stdout


def test_what_is_read_and_set_on_the_workflow(tmp_path):
    """Without the attributes that these name, a change in Snakemake would pass unseen."""
    Path(tmp_path, "Probe").write_text(
        f"""
include: "{ROOT / "workflow" / "Snakefile"}"
onstart:
    assert workflow.scheduler.job_rate_limiter is not None
    JOBS.start()
    JOBS.lift_rate_limit()
    assert workflow.scheduler.job_rate_limiter is None
    assert workflow.local_exec and workflow.is_main_process and not JOBS.in_conda
    assert workflow.scheduler._executor.workflow is workflow
    assert workflow.global_resources["gpu"].value == 1
    assert JOBS._cores() == 1 and not workflow.scheduler.running
    print("to do:", [share for step, share in JOBS._work()])
onsuccess:
    print("done:", [share for step, share in JOBS._work()])
"""
    )
    output = Folder(tmp_path).run("results/studies/s/history.nc", "--snakefile", "Probe", "-c1")
    assert f"to do: {[0.0] * 6}" in output
    assert f"done: {[1.0] * 6}" in output


def test_squeue_is_asked_again_before_it_forgets_a_job(monkeypatch):
    """On the plugin's own class. scripts/check_slurm.py has SLURM itself."""
    executor, slept = object.__new__(slurm.Executor), []
    monkeypatch.setattr("redescent.runtime.snakemake.get_min_job_age", lambda: 60)
    monkeypatch.setattr(asyncio, "sleep", slept.append)
    settings = slurm.ExecutorSettings(status_command="squeue")
    workflow = Mock(executor_settings=settings, scheduler=Mock(_executor=executor))
    Jobs.outpace_squeue(Mock(workflow=workflow))
    for executor.next_seconds_between_status_checks in 10, 180:
        executor.sleep()
    assert slept == [10, 30]
    assert "await self.sleep()" in inspect.getsource(slurm.Executor._wait_for_jobs)
