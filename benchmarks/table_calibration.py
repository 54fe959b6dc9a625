"""False peaks on tables, through the real preparation, sampling and verdict.

PYTHONPATH=src python -m benchmarks.table_calibration [--tables 100]
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import xarray as xr

from benchmarks.calibration import peaks_found, show, stream
from benchmarks.simulations import history
from benchmarks.tables import sampled, with_copies
from redescent.data.sample import TEST_PARTS, Population

KINDS = ("continuous", "discrete", "copied rows", "groups", "heavy-tailed")
ROWS, COLUMNS, N = 300, 6, 100


def table(kind: str, rng: np.random.Generator) -> pd.DataFrame:
    """Its columns are interchangeable, so each predicts the population equally well."""
    x, noise = rng.standard_normal((ROWS, COLUMNS)), rng.standard_normal(ROWS)
    group = np.arange(ROWS) // 5
    if kind == "discrete":
        x = np.sign(x)
    if kind == "groups":
        x, noise = 0.9 * x[5 * group] + 0.45 * x, 0.7 * noise[5 * group] + 0.7 * noise
    if kind == "heavy-tailed":
        noise = rng.standard_t(2.5, ROWS)
    y = x.sum(axis=1) / np.sqrt(COLUMNS) + 0.5 * noise
    frame = pd.DataFrame(x).add_prefix("x").assign(y=y.round() if kind == "discrete" else y)
    if kind == "groups":
        return frame.assign(group=group)
    return with_copies(frame, rng) if kind == "copied rows" else frame


def study(source: Population, draws: int) -> xr.Dataset:
    """Model j is a straight line in column j: a flat curve, on which a table's luck makes bumps."""
    sums, counts = np.zeros((2, COLUMNS, 1, draws, 1, 1, TEST_PARTS))
    for draw in range(draws):
        sample = source.sample(draw, N, ROWS)
        train, test = sample.train, sample.test
        centre = train.x.mean(axis=0)
        slopes = train.y @ (train.x - centre) / (N * train.x.var(axis=0))
        squares = ((test.x - centre) * slopes + train.y.mean() - test.y[:, None]) ** 2
        member = np.equal.outer(sample.test_part, np.arange(TEST_PARTS))
        sums[:, 0, draw, 0, 0], counts[:, 0, draw, 0, 0] = squares.T @ member, member.sum(axis=0)
    with np.errstate(invalid="ignore"):
        return history(
            test_mse=sums.sum(axis=-1) / counts.sum(axis=-1),
            part_mse=sums / counts,
            part_rows=counts[..., 0, :],
            sizes=np.arange(1, COLUMNS + 1),
            n=[N],
            noise_sd=np.nan,
        )


def studies(kind: str, tables: int, draws: int) -> list[xr.Dataset]:
    rng, settings = stream("table", kind), {"group": "group"} if kind == "groups" else {}
    with TemporaryDirectory() as folder:
        sources = (sampled(table(kind, rng), Path(folder), i, **settings)[0] for i in range(tables))
        return [study(source, draws) for source in sources]


def peaks(kind: str, tables: int, draws: int) -> float:
    return peaks_found(studies(kind, tables, draws))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=100, help="tables of each kind")
    count = parser.parse_args().tables
    shares = []
    for kind in KINDS:
        found = studies(kind, count, 64)
        naive = (one.drop_vars(["part_mse", "part_rows"]) for one in found)
        shares += [(kind, [peaks_found(found)]), (f"{kind}, overlap ignored", [peaks_found(naive)])]
    show(f"False peaks ({count} tables)", [64], shares)
