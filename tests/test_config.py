from pathlib import Path

import pytest
import yaml

from redescent.config.config import load
from redescent.config.expand import grid_study, variants
from redescent.errors import InputError
from redescent.models import networks
from redescent.plan.planner import make_plan

CONFIGS = Path(__file__).parents[1] / "config"
BASE = "data: bumps, models: [width48], sample_sizes: [20]"


@pytest.fixture(scope="module")
def plan(tmp_path_factory):
    results = str(tmp_path_factory.mktemp("results"))
    return lambda text, **how: make_plan(yaml.safe_load(text) | {"results": results}, **how)


def grids(text, name="s"):
    config = load(yaml.safe_load(text))
    return {v.name: v.grid for v in variants(config, name, grid_study(config, name, "run"))}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sede: 1", "sede: unknown key; did you mean `seed`?"),
        ("engine: fussed", "engine: `fussed` is not a choice; did you mean `fused`?"),
        ("run: [widht]", "run: `widht` is not defined; did you mean `widths`?"),
        ("data: {d: {kind: trigg}}", "data.d.kind: `trigg` is not a choice; did you mean `trig`?"),
        ("data: {d: {c: 1}}", "data.d.kind: is missing"),
        ("data: {d: {kind: trig, c: 1, k: 2, snr: 1}}", "data.d.a: is missing"),
        ("data: {d: {kind: friedman}}", "data.d: give either `snr` or `noise_sd`"),
        ("data: {d: {kind: friedman, snr: -1}}", "data.d.snr: should be greater than 0, not -1"),
        ("data: {d: {kind: friedman, snr: .nan}}", "data.d.snr: should be a finite number"),
        ("data: [1]", "data: should be a valid dictionary"),
        (
            "models: {m: {kind: mlp, widht: 3}}",
            "models.m.widht: unknown key; did you mean `width`?",
        ),
        ("models: {m: {kind: mlp, width: [3, 0]}}", "models.m.width.1: should be greater than"),
        ("models: {m: {kind: mlp, width: [3, 3]}}", "models.m.width: lists 3 twice"),
        ("models: {m: {kind: skip, hidden: [3, 3]}}", "models.m: skipping blocks need an odd"),
        ("models: {a/b: {kind: mean}}", "models.a/b: names become file names"),
        ("studies: {s: {training: {epochs: 1e20}}}", "training.epochs: is too large"),
        ("studies: {s: {draws: yes}}", "studies.s.draws: should be a number"),
        (
            "studies: {s: {training: {batch_size: all}}}",
            "batch_size: should be a whole number from",
        ),
        (
            "studies: {s: {analyses: [decent]}}",
            "studies.s.analyses.0: `decent` is not a choice; did",
        ),
        ("studies: {s: {data: bumps}}", "studies.s.models: is missing"),
        (
            "studies: {s: {extends: widths, data: bump}}",
            "studies.s.data: `bump` is not defined; did",
        ),
        ("studies: {s: {extends: widths, models: [smal]}}", "did you mean `small`?"),
        ("studies: {s: {extends: t}, t: {extends: s}}", "studies extend each other: s → t → s"),
        (
            "studies: {s: {extends: widths, ladder: {a: {training.epocs: 3}}}}",
            "studies.s.ladder.a.training.epocs: unknown key; did you mean `epochs`?",
        ),
        (
            "studies: {s: {extends: widths, sweep: {data.snrr: [1]}}}",
            "studies.s.sweep.data.snrr: unknown key; did you mean `snr`?",
        ),
        ("studies: {s: {extends: emc, sample_sizes: [1]}}", "batch norm needs at least 2 rows"),
        ("studies: {s: {extends: experiment1, draws: 100000}}", "`max_core_hours` is 100"),
        (
            "studies: {s: {extends: least_squares, draws: 60000, test_size: 9}}\nmax_gigabytes: 1",
            "GB of disk, and `max_gigabytes` is 1",
        ),
        ("seed: 99999999999999999999", "seed: is too large"),
        (f"studies: {{s: {{test_size: {10**400}}}}}", "studies.s.test_size: is too large"),
        (f"studies: {{s: {{sample_sizes: {[*range(1, 5002)]}}}}}", "lists over 5,000 values"),
        ("studies: {sparse_svm: {extends: sparse_svm, n: 1e9}}", "GB of memory"),
        ("studies: {autoencoder: {extends: autoencoder, steps: 1e12}}", "core-hours"),
        ("data: {friedman: {kind: friedman, snr: 1, features: 1e6}}", "calibrating 1,000,000"),
        (
            "{data: {wide: {kind: gaussian, features: 9000, snr: 1}}, models: {m: {kind: mean}},"
            " studies: {s: {data: wide, models: m, sample_sizes: 9, draws: 500}}}",
            "GB of disk",
        ),
        ("studies: {emc_surface: {extends: widths}}", "would both write figures/emc_surface.pdf"),
    ],
    ids=lambda value: value[:60],
)
def test_a_fault_is_named_with_its_path(plan, text, message):
    with pytest.raises(InputError) as error:
        plan(text)
    assert message in str(error.value)
    assert len(str(error.value).splitlines()) == 1


def test_exponents_are_numbers():
    training = "{learning_rate: 1e-3, epochs: 1e4, batch_size: 1e1}"
    grid = grids(f"studies: {{s: {{{BASE}, training: {training}}}}}")["s"]
    assert (grid.training.learning_rate, grid.training.epochs) == (0.001, 10_000)
    assert grid.training.batch_size == 10


def test_an_entry_replaces_a_shipped_one_whole():
    config = load({"data": {"bumps": {"kind": "trig", "c": 1, "k": 2, "a": 1, "noise_sd": 0.1}}})
    assert (config.data["bumps"].snr, config.data["bumps"].noise_sd) == (None, 0.1)
    assert "experiment1" in config.data


def test_a_study_can_change_its_shipped_namesake():
    grid = grids("studies: {emc: {extends: emc, training: {epochs: 7}}}", "emc")["emc"]
    assert (grid.training.epochs, grid.training.learning_rate, grid.draws) == (7, 0.1, 10)


def test_a_ladder_adds_up_its_changes_and_a_sweep_does_not():
    ladder = "ladder: {a: {data.snr: 5}, b: {model.batch_norm: true}, c: {training.epochs: 9}}"
    rungs = grids(f"studies: {{s: {{{BASE}, {ladder}}}}}")
    assert {
        name: (grid.data.snr, grid.models["width48"].batch_norm, grid.training.epochs)
        for name, grid in rungs.items()
    } == {
        "s.start": (2, False, 1000),
        "s.a": (5, False, 1000),
        "s.b": (5, True, 1000),
        "s.c": (5, True, 9),
    }
    sweep = grids(f"studies: {{s: {{{BASE}, sweep: {{training.weight_decay: [0, 1e-3]}}}}}}")
    assert {k: grid.training.weight_decay for k, grid in sweep.items()} == {
        "s.0": 0,
        "s.0.001": 1e-3,
    }


def test_an_own_run_builds_only_those_studies(plan):
    planned = plan(f"{{run: [s], studies: {{s: {{{BASE}}}}}}}", every_study=True)
    assert {path.split("/")[1] for path in planned.to_build() if "studies/" in path} == {"s"}
    assert "figures/emc.pdf" in planned.steps


def test_blocks_do_not_depend_on_names_or_neighbours(plan):
    def blocks(name, sizes, models):
        study = f"{{data: bumps, models: {models}, sample_sizes: {sizes}}}"
        planned = plan(f"{{run: [{name}], studies: {{{name}: {study}}}}}")
        return set(planned.steps[f"studies/{name}/history.nc"].inputs)

    assert blocks("a", [30], "[width48]") < blocks("b", [20, 30], "[small, width48]")


@pytest.mark.parametrize("name", ["config", "quick", "as_run", "thorough"])
def test_the_shipped_configs_plan(plan, name):
    planned = plan((CONFIGS / f"{name}.yaml").read_text())
    assert set(planned.to_build()) <= set(planned.steps)


@pytest.mark.parametrize("name", ["config", "as_run"])
def test_the_parameter_counts_are_those_of_table_3_2(name):
    models = load(yaml.safe_load((CONFIGS / f"{name}.yaml").read_text())).models
    printed = {"small": 317, "medium": 1555, "large": 5773, "huge": 12527, "extreme": 83337}
    counts = {size: networks.count_parameters(networks.layers(models[size], 5)) for size in printed}
    assert counts == printed


def test_a_rung_keeps_the_options_and_replaces_the_noise_of_earlier_ones():
    a = "{training: {batch_size: 5}, data.snr: 3}"
    b = "{training: {epochs: 9}, data.noise_sd: 0.5}"
    rungs = grids(f"studies: {{s: {{{BASE}, ladder: {{a: {a}, b: {b}, c: {{data.snr: 4}}}}}}}}")
    assert (rungs["s.b"].training.batch_size, rungs["s.b"].training.epochs) == (5, 9)
    noise = [(grid.data.snr, grid.data.noise_sd) for grid in rungs.values()]
    assert noise == [(2, None), (3, None), (None, 0.5), (4, None)]


def test_a_page_needs_the_analyses_behind_its_tables(plan):
    planned = plan((CONFIGS / "thorough.yaml").read_text())
    assert "studies/epochs3/bounded_descent.nc" in planned.needed(["pages/extreme.md"])
