"""How often a caution is given on made-up tables: clean ones, and ones with a known trouble."""

import argparse
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from redescent.config.table import Table
from redescent.data.table.prepare import prepare_sources
from redescent.data.table.reading import from_frame
from redescent.errors import InputError
from redescent.report.sentences.cautions import Caution, cautions

Rng = np.random.Generator


def given(frame: pd.DataFrame, n: int = 100, **settings: Any) -> list[Caution]:
    task = "regression" if pd.api.types.is_numeric_dtype(frame["y"]) else "classification"
    table = Table(kind="table", file="t", **{"target": "y", "task": task} | settings)
    return cautions(prepare_sources([from_frame(frame, "t", table.skip)], table), n)


def plain(rng: Rng, rows: int) -> pd.DataFrame:
    """Independent rows with 2 to 12 inputs of mixed kinds, which explain 20 to 98% of `y`."""
    frame, signal = pd.DataFrame(), np.zeros(rows)
    for i in range(rng.integers(2, 13)):
        z = rng.normal(size=rows)
        levels = rng.integers(rng.integers(2, min(30, rows // 5)), size=rows)
        curve = [z, np.sin(2 * z), np.abs(z), z * np.tanh(signal)][rng.integers(4)]
        frame[f"x{i}"], effect = [
            (z.round(3), curve),
            (np.exp(z / 2), curve),
            ((40 + 10 * z).round(), curve),
            (np.where(rng.random(rows) < 0.1, np.nan, z), curve),
            (np.char.add("level ", levels.astype(str)), rng.normal(size=30)[levels]),
        ][rng.integers(5)]
        signal += rng.normal() * effect
    share = rng.uniform(0.2, 0.98)
    noise = rng.normal(size=rows) * np.sqrt(1 / share - 1)
    return frame.assign(y=10 + (signal - signal.mean()) / signal.std() + noise)


def clean(rng: Rng, rows: int) -> pd.DataFrame:
    """With dates and repeated IDs that mean nothing, and in half the cases sorted."""
    frame = plain(rng, rows)
    if rng.random() < 0.5:
        frame = frame.sort_values(str(rng.choice(["y", "x0"])))
        return frame.assign(date=rng.permutation(_hours(rows)))
    return frame.assign(date=_hours(rows), user_id=rng.integers(rows // 3, size=rows))


def _hours(rows: int) -> pd.DatetimeIndex:
    return pd.date_range("2021-05-01", periods=rows, freq="h")


def recoded(rng: Rng, rows: int) -> pd.DataFrame:
    frame = plain(rng, rows)
    y = frame["y"]
    forms = (1.19 * y).round(2), np.exp(y), -y.rank(), pd.qcut(y, 6, labels=list("qwerty"))
    return frame.assign(extra=forms[rng.integers(len(forms))])


def formula(rng: Rng, rows: int) -> pd.DataFrame:
    frame, (a, b, c) = plain(rng, rows), rng.uniform(5, 20, (3, rows)).round(1)
    forms = a + b, a + 2 * b - c, a * b, (100 * a / b).round(1)
    return frame.assign(a=a, b=b, c=c, y=forms[rng.integers(len(forms))])


def grouped(rng: Rng, rows: int) -> pd.DataFrame:
    """Groups of 3 to 10 on average, in any order, whose effect has the target's own SD."""
    frame, groups = plain(rng, rows), rows // rng.integers(3, 11)
    group = rng.integers(groups, size=rows)
    trait, effect = rng.normal(size=(2, groups))[:, group]
    label = [np.char.add("site ", group.astype(str)), 100 + group][rng.integers(2)]
    return frame.assign(site=label, trait=trait, y=frame["y"] + frame["y"].std() * effect)


def drifting(rng: Rng, rows: int) -> pd.DataFrame:
    """A random walk with the target's own SD is added to it."""
    frame, walk = plain(rng, rows), rng.normal(size=rows).cumsum()
    spelling = ["%Y-%m-%d %H:%M", "%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M"][rng.integers(3)]
    y = frame["y"] + frame["y"].std() * walk / walk.std()
    return frame.assign(when=_hours(rows).strftime(spelling), y=y)


def skewed(rng: Rng, rows: int) -> pd.DataFrame:
    frame = plain(rng, rows)
    return frame.assign(y=np.exp(frame["y"] / frame["y"].std() * rng.uniform(1, 2)))


def mistyped(rng: Rng, rows: int) -> pd.DataFrame:
    frame = plain(rng, rows)
    frame.loc[rng.integers(rows), "y"] *= 100
    return frame


def as_classes(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.assign(y=pd.qcut(frame["y"], 3, labels=["low", "middle", "high"]).astype(str))


TROUBLES: dict[Callable[[Rng, int], pd.DataFrame], str] = {
    recoded: "leak",
    formula: "leak",
    grouped: "groups",
    drifting: "time order",
    skewed: "skew",
    mistyped: "outlier",
}
OF_CLASSES_TOO = clean, recoded, grouped, drifting


def tally(make: Callable, rows: int, classes: bool, seeds: range) -> Counter:
    """Cautions by kind, and how many of the expected kind their own setting silences."""
    counts: Counter = Counter()
    for seed in seeds:
        frame = make(np.random.default_rng([seed, rows]), rows)
        frame = as_classes(frame) if classes else frame
        try:
            found = given(frame)
        except InputError:
            counts["refused"] += 1
            continue
        for caution in found:
            counts[caution.kind] += 1
            if caution.kind == TROUBLES.get(make):
                after = given(frame, **caution.settings)
                counts["silenced"] += caution.kind not in [one.kind for one in after]
    return counts


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=50)
    parser.add_argument("--first-seed", type=int, default=1000)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.tables)
    for make in clean, *TROUBLES:
        for classes in (False, True)[: 1 + (make in OF_CLASSES_TOO)]:
            for rows in 50, 300, 2000:
                counts = dict(tally(make, rows, classes, seeds))
                print(make.__name__, "classes" if classes else "numbers", rows, counts, flush=True)
