"""What stays on the disk: going on from finished runs, `keep`, and pruning."""

import pytest
import xarray as xr
from studies import build, config

from redescent import InputError
from redescent.plan.planner import make_plan
from redescent.runtime.ledger import REPRODUCTION, Ledger
from redescent.runtime.pruning import prune
from redescent.runtime.step import Step

TABLE = {"kind": "table", "file": "sklearn:diabetes", "target": "target"}
LINEAR = {"linear": {"kind": "least_squares"}}


def went_on(results):
    return ["Going on" in log.read_text() for log in (results / "logs/runs").glob("*.log")]


def files(results, pattern="**/*.nc"):
    return {str(file.relative_to(results)) for file in results.glob(pattern)}


@pytest.mark.parametrize(
    ("engine", "epochs", "training", "settings"),
    [
        ("fused", (37, 700), {"batch_size": 8, "patience": 50}, {"inits": 2}),
        ("fused", (601, 1300), {"optimizer": "sgd", "schedule": "inverse_sqrt"}, {"data": TABLE}),
        ("torch", (3, 7), {"batch_size": 8}, {}),
    ],
)
def test_more_epochs_go_on_to_the_same_numbers(
    tmp_path, monkeypatch, engine, epochs, training, settings
):
    def trained(folder, count, name="history"):
        own = training | {"epochs": count}
        return build(tmp_path / folder, name, config={"engine": engine}, training=own, **settings)

    trained("twice", epochs[0])
    if engine == "fused":  # longer runs are packed into smaller blocks
        monkeypatch.setattr("redescent.plan.blocks.BLOCK_RUNS", 1)
    for name in "history", "predictions":
        xr.testing.assert_equal(trained("twice", epochs[1], name), trained("once", epochs[1], name))
    assert sum(went_on(tmp_path / "twice")) == len(files(tmp_path / "once", "runs/*-e*.nc"))


def test_a_schedule_that_depends_on_the_last_epoch_starts_over(tmp_path):
    for epochs in 5, 9:
        build(tmp_path, training={"epochs": epochs, "schedule": "cosine"})
    assert not any(went_on(tmp_path))


def test_a_large_state_that_is_soon_trained_again_is_not_kept(tmp_path):
    build(tmp_path, models={"wide": {"kind": "mlp", "width": 300, "depth": 2}})
    (block,) = (tmp_path / "runs").glob("*.nc")
    assert block.stat().st_size < 4 * 300 * 300


def test_what_is_not_kept_comes_back_the_same(tmp_path):
    full, lean = tmp_path / "full", tmp_path / "lean"
    xr.testing.assert_equal(build(full), build(lean, keep=[]))
    assert files(full, "data/draws/*")
    assert not files(lean, "data/draws/*")
    (block,) = (lean / "runs").glob("*.nc")
    assert not {"train_prediction", "state_bytes"} & set(xr.load_dataset(block))
    xr.testing.assert_equal(build(full, "predictions"), build(lean, "predictions", keep=[]))


def test_pruning_leaves_what_the_config_needs_and_what_is_not_ours(tmp_path):
    build(tmp_path / "fresh", models=LINEAR)
    build(results := tmp_path / "used", models=LINEAR, sample_sizes=[30], test_size=50)
    build(results, models=LINEAR)
    own = [results / "runs/notes.nc", results / "studies/s/mine.csv"]
    (results / "next/.ledger").mkdir(parents=True)  # another config's folder, with a job at work
    own.append(results / "next/.partial-0123abcd-report.html")
    for file in own:
        file.write_text("mine")
    before, wanted = files(results), config(results, models=LINEAR)
    listed = prune(wanted, dry_run=True)
    assert files(results) == before
    with Ledger(results).claim({}, []), pytest.raises(InputError, match="a run is using"):
        prune(wanted)
    assert prune(wanted) == listed
    assert files(results) - {"runs/notes.nc"} == files(tmp_path / "fresh") != before
    assert all(file.exists() for file in own)


def test_pruning_leaves_the_runs_that_more_epochs_will_go_on_from(tmp_path):
    build(tmp_path, training={"epochs": 5})
    longer = {"training": {"epochs": 9}}
    prune(config(tmp_path, **longer))
    build(tmp_path, **longer)
    assert any(went_on(tmp_path))
    prune(config(tmp_path, **longer))
    assert len(files(tmp_path, "runs/*")) == 1


def test_the_reproductions_report_outlasts_other_configs(tmp_path):
    build(tmp_path, models=LINEAR)
    step = Step("write_report", "", ["reproduction.html"], study=REPRODUCTION, key="full")
    step.made_from = {"studies/s/history.nc": ""}
    with Ledger(tmp_path).entering(step):
        (tmp_path / "reproduction.html").write_text("all")
    build(tmp_path, models=LINEAR, draws=3)
    prune(config(tmp_path, models=LINEAR, draws=3))
    assert (tmp_path / "reproduction.html").exists()
    assert make_plan({}).steps["reproduction.html"].study == REPRODUCTION
