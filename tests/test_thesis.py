import numpy as np
import pytest

from benchmarks import simulations
from redescent import storage
from redescent.analysis import emc
from redescent.analysis.thesis import author, tables
from redescent.config.config import ROOT, load
from redescent.config.expand import grid_study, variants
from redescent.config.files import read
from redescent.figures import emc as figure

EXPERIMENTS = "experiment1", "experiment2", "experiment3"


def grid(name, own=None):
    config = load(own or {})
    return variants(config, name, grid_study(config, name, "run"))[0].grid


def history(name, own=None):
    """Made-up errors, with the shape and the settings of a study."""
    settings = grid(name, own)
    epochs = np.linspace(1, settings.training.epochs, 120).round()
    shape = len(settings.models), len(settings.sample_sizes), settings.draws, settings.inits, 120
    errors = np.random.default_rng(0).lognormal(-2, 0.3, shape)
    found = simulations.history(
        **dict.fromkeys(("train_mse", "test_mse", "batch_loss"), errors),
        n=settings.sample_sizes,
        epochs=epochs,
        noise_sd=0.13,
    )
    found = found.assign_coords(model=list(settings.models))
    return found.assign_attrs(study=name, study_settings=settings.model_dump_json())


def compared(emc_study, own=None, level=0.999):
    runs = history(emc_study, own)
    experiments = [history(name, own) for name in EXPERIMENTS]
    table = author.compare(experiments, runs, emc.analyse(runs, thesis_level=level))
    return table["study"].value_counts().to_dict()


def test_only_studies_with_the_authors_settings_are_compared_with_him():
    assert compared("emc") == {}
    assert compared("emc_as_run") == {"emc_as_run": 22}
    assert compared("emc_as_run", level=0.99) == {"emc_as_run": 20}
    as_run = compared("emc_as_run", read(ROOT / "config" / "as_run.yaml"))
    assert as_run == {"experiment1": 4, "experiment2": 8, "experiment3": 8, "emc_as_run": 22}


@pytest.mark.parametrize(
    "change",
    [{"training": {"learning_rate": 0.05}}, {"data": "emc"}, {"models": ["small"]}, {"inits": 2}],
)
def test_one_other_setting_ends_the_comparison(change):
    own = {"studies": {"emc_as_run": {"extends": "emc_as_run", **change}}}
    assert compared("emc_as_run", own) == {}


def test_the_authors_marks_are_drawn_only_beside_his_settings():
    printed, as_run = (emc.analyse(history(s), thesis_level=0.999) for s in ("emc", "emc_as_run"))

    def labels(*results):
        return {line.get_label() for axes in figure.draw(*results).axes for line in axes.lines}

    assert {"the author's run", "as printed"} <= labels(printed, as_run)
    assert "the author's run" not in labels(printed)


def test_the_networks_have_the_sizes_of_table_3_2():
    table = tables.networks({name: grid(name) for name in ("experiment3", "extreme3")})
    assert table["parameters"].tolist() == [317, 1555, 5773, 12527, 83337]


def test_the_settings_come_from_the_config_and_the_calibration(tmp_path):
    storage.write(tmp_path / "sd.nc", storage.Contents(attributes={"signal_sd": 2.5}))
    row = tables.settings({"emc": grid("emc")}, {"emc": tmp_path / "sd.nc"}).iloc[0]
    assert row[["noise_sd", "signal_to_noise", "k", "epochs"]].tolist() == [0.25, 10, 2.8, 120]
