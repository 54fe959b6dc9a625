"""Predictions lead back to the user's own rows."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import redescent

SMALL = {"models": {"line": {"kind": "least_squares"}}, "draws": 5, "analyses": []}


def table(rows, seed=0):
    a, b, noise = np.random.default_rng(seed).normal(size=(3, rows))
    return pd.DataFrame({"a": a, "b": b, "y": (a - b + noise).round(6)})


def test_row_numbers_are_the_lines_of_each_file(tmp_path):
    own = table(60)
    own.loc[[0, 30], "y"] = np.nan
    header, *lines = own.to_csv(index=False).splitlines()
    files = {"train": ["Title", "", header, *lines[:9], "", "m,kg,s", *lines[9:]]}
    files["common"] = table(50, seed=1).to_csv(index=False).splitlines()
    for name, lines in files.items():
        (tmp_path / f"{name}.csv").write_text("\n".join(lines))
    settings = {"test_file": tmp_path / "common.csv", "skip": [14], "results": tmp_path, **SMALL}
    results = redescent.study(tmp_path / "train.csv", "y", sample_sizes=[10, 58], **settings)

    found = results.predictions()
    assert found.groupby("set").size().to_dict() == {"train": 5 * (10 + 58), "common": 5 * 2 * 5}
    cells = np.array([files[r.set][r.row_number - 1].split(",") for r in found.itertuples()], float)
    np.testing.assert_allclose(found["target"], cells[:, 2], rtol=1e-6)
    run = (found["n"] == 10) & (found["draw"] == 3)
    x, train = np.column_stack([cells[:, :2], np.ones(len(cells))]), run & (found["set"] == "train")
    weights = np.linalg.lstsq(x[train], cells[train, 2])[0]
    np.testing.assert_allclose(found["prediction"][run], x[run] @ weights, atol=1e-5)
    with xr.open_dataset(tmp_path / "studies/study/predictions.nc") as stored:
        assert stored["train_row_number"].sel(n=10).count() == 5 * 10


def test_a_frames_predictions_have_its_index_and_class_names(tmp_path):
    frame = table(60).set_axis([f"bird {i}" for i in range(60)])
    frame["y"] = np.where(frame["y"] > 0, "gull", "tern")
    frame.loc["bird 2", "y"] = None
    settings = {"task": "classification", "results": tmp_path, **SMALL}
    results = redescent.study(frame, "y", sample_sizes=[20], **settings)
    found = results.predictions().query("target == 1")
    assert len(found) == 5 * (20 + 5)
    assert found["output"].tolist() == frame["y"].iloc[found["row_number"] - 1].tolist()
    assert found["output"].tolist() == frame.loc[found.index, "y"].tolist()
    with pytest.raises(KeyError, match="wide/history"):
        results.predictions("wide")
