"""How far a table's test error is from that on fresh rows, where copies look like chance."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.tree import ExtraTreeClassifier

from redescent.config.table import Table
from redescent.data.table.population import load
from redescent.data.table.prepare import prepare_sources
from redescent.data.table.reading import from_frame

TABLE = Table(kind="table", file="t", target="y", task="classification")
DESIGNS = "small grid", "grid", "binary", "dependent", "indicators", "catalogue"
ROWS, TABLES = 1000, 10


def design(rng: np.random.Generator, kind: str, rows: int) -> pd.DataFrame:
    """Discrete inputs, and two noisy classes."""
    shared = 0.8 * rng.normal(size=(rows, 1)) + 0.6 * rng.normal(size=(rows, 8))
    x = {
        "small grid": rng.integers(4, size=(rows, 4)),
        "grid": rng.integers(4, size=(rows, 5)),
        "binary": rng.integers(2, size=(rows, 16)),
        "dependent": np.digitize(shared, [-0.75, 0, 0.75]),
        "indicators": np.eye(5)[rng.integers(5, size=(rows, 4))][..., 1:].reshape(rows, -1),
        "catalogue": np.random.default_rng(0).integers(3, size=(400, 8))[
            rng.integers(400, size=rows)
        ],
    }[kind]
    z = (x - x.mean(axis=0)) / x.std(axis=0)
    y = z[:, 0] + np.sin(2 * z[:, 1] * z[:, -1]) + rng.normal(size=rows) > 0
    return pd.DataFrame(x).add_prefix("x").assign(y=y.astype(int))


def bias(kind: str, copies: int, folder: Path) -> float:
    """Of a fully grown tree, which learns every row, as a share of its error on fresh rows."""
    errors = []
    for seed in range(100, 100 + TABLES):
        rng = np.random.default_rng(seed)
        frame = design(rng, kind, 5 * ROWS)
        own, fresh = frame[: ROWS - copies], frame[ROWS:]
        table = pd.concat([own, own.sample(copies, replace=True, random_state=rng)])
        path = folder / f"{kind}-{copies}-{seed}.nc"
        prepare_sources([from_frame(table, "t")], TABLE).to_netcdf(path)
        population = load(path, TABLE, seed)
        for draw in range(4):
            sample = population.sample(draw, 600, ROWS)
            tree = ExtraTreeClassifier(random_state=draw).fit(sample.train.x, sample.train.y)
            tests = (sample.test.x, sample.test.y), (fresh.to_numpy()[:, :-1], fresh["y"])
            errors.append([1 - tree.score(*test) for test in tests])
    on_table, on_fresh = np.mean(errors, axis=0)
    return float(on_table / on_fresh - 1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for kind in DESIGNS:
            plain, copied = (bias(kind, copies, Path(folder)) for copies in (0, 300))
            print(f"{kind}: {plain:+.0%} without copies, {copied:+.0%} with 300", flush=True)
