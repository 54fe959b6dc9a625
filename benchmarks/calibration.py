"""Measure the analyses' false alarms, power and coverage, and print Markdown tables.

PYTHONPATH=src python -m benchmarks.calibration [--studies 1000] [nulls controls tables emc]
"""

import argparse
import zlib
from collections.abc import Callable, Iterable, Sequence
from functools import cache

import numpy as np
import xarray as xr

from benchmarks import simulations
from redescent.analysis import descent, emc
from redescent.analysis.curves import Curve
from redescent.analysis.descent.verdict import judge

DRAWS = (4, 8, 16, 32)
PEAKED = ("peak", "double descent")
CONTROLS = {
    "least squares": simulations.least_squares_control,
    "epoch-wise": simulations.epoch_wise_control,
}
# Features, ε/σ² and sample sizes. Consecutive sizes leave the interval no slack.
EMC_SETTINGS = {
    "p = 20, ε = 0.1σ², n = 5, 10, … 60": (20, 0.1, np.arange(5, 61, 5)),
    "p = 20, ε = 0.1σ², n = 10, 11, … 40": (20, 0.1, np.arange(10, 41)),
    "p = 25, ε = 0.55σ², n = 20, 40, … 300": (25, 0.55, np.arange(20, 301, 20)),
    "p = 25, ε = 0.55σ², n = 20, 25, … 120": (25, 0.55, np.arange(20, 121, 5)),
}


def stream(*identity: object) -> np.random.Generator:
    """Each cell of a table has its own stream, so a short run is the start of the full one."""
    return np.random.default_rng(zlib.crc32(repr(identity).encode()))


@cache
def null_verdicts(shape: str, noise: str, draws: int, studies: int, axis: str) -> list[str]:
    """The shapes given to studies without a peak, of 300 epochs or of 20 model sizes."""
    rng, points = stream(shape, noise, draws, axis), 300 if axis == "epoch" else 20
    truth, positions = simulations.null_curve(shape, points), np.arange(1.0, points + 1)
    unknown = np.full((draws, points), np.nan)
    errors = (truth + simulations.noise(rng, noise, draws, points) for _ in range(studies))
    curves = (Curve(axis, {}, positions, error, unknown, unknown[0]) for error in errors)
    return [judge(curve, 0.95).shape for curve in curves]


def false_peaks(shape: str, noise: str, draws: int, studies: int, axis: str = "epoch") -> float:
    return float(np.isin(null_verdicts(shape, noise, draws, studies, axis), PEAKED).mean())


def false_moves(noise: str, draws: int, studies: int, axis: str = "epoch") -> float:
    """The share of flat curves given any move, which is how often some interval misses."""
    return 1 - null_verdicts("flat", noise, draws, studies, axis).count("inconclusive") / studies


def peaks_found(histories: Iterable[xr.Dataset]) -> float:
    """The share of one-curve studies whose verdict has a peak."""
    return float(np.mean([descent.analyse(h)["shape"].item() in PEAKED for h in histories]))


def power(control: str, draws: int, studies: int) -> float:
    rng = stream(control, draws)
    return peaks_found(CONTROLS[control](rng, draws) for _ in range(studies))


def table_peaks(rows: int, draws: int, studies: int, *, peaked: bool, parts: bool = True) -> float:
    """Without `parts`, the overlap between draws is ignored."""
    rng = stream(rows, draws, peaked)
    tables = (simulations.table_study(rng, draws, rows, peaked=peaked) for _ in range(studies))
    return peaks_found(table if parts else table.drop_dims("part") for table in tables)


def emc_coverage(setting: str, draws: int, studies: int) -> float:
    features, epsilon, sizes = EMC_SETTINGS[setting]
    rng = stream(setting, draws)
    history = simulations.least_squares_training(rng, draws, features, sizes, studies)
    _, lower, upper = emc.analyse(history, epsilon=epsilon)["emc"].sel(rule="default").values
    truth = np.floor(features / (1 - epsilon))
    return float(np.mean((lower <= truth) & (truth <= upper)))


def show(title: str, draws: Sequence[int], rows: Iterable[tuple[str, Sequence[float]]]) -> None:
    print(f"| {title} | " + " | ".join(f"{count} draws" for count in draws) + " |")
    print("|---" * (len(draws) + 1) + "|")
    for label, shares in rows:
        print(f"| {label} | " + " | ".join(f"{share:.1%}" for share in shares) + " |", flush=True)
    print()


def show_nulls(studies: int) -> None:
    cases = [(shape, noise) for shape in simulations.NULL_SHAPES for noise in simulations.NOISES]
    for axis, title, draws in (("epoch", "300 epochs", DRAWS), ("model", "20 sizes", [5])):
        peaks = (
            (", ".join(case), [false_peaks(*case, count, studies, axis) for count in draws])
            for case in cases
        )
        show(f"False peaks, {title}", draws, peaks)
        moves = (
            (noise, [false_moves(noise, count, studies, axis) for count in draws])
            for noise in simulations.NOISES
        )
        show(f"Any move on a flat curve, {title}", draws, moves)


def show_controls(studies: int) -> None:
    show("Peaks found", [16], ((name, [power(name, 16, studies)]) for name in CONTROLS))


def show_tables(studies: int) -> None:
    cases = {
        "flat, 300 rows": (300, studies, False, True),
        "flat, 2,000 rows": (2000, studies // 5, False, True),
        "flat, 300 rows, overlap ignored": (300, studies // 10, False, False),
        "random features, 300 rows": (300, studies // 10, True, True),
    }
    rows = (
        (f"{label} ({count:,} tables)", [table_peaks(size, 32, count, peaked=peaked, parts=parts)])
        for label, (size, count, peaked, parts) in cases.items()
    )
    show("Peaks reported on tables", [32], rows)


def show_emc(studies: int) -> None:
    rows = (
        (setting, [emc_coverage(setting, draws, 5 * studies) for draws in DRAWS])
        for setting in EMC_SETTINGS
    )
    show(f"Coverage of EMC ({5 * studies:,} studies)", DRAWS, rows)


SECTIONS: dict[str, Callable[[int], None]] = {
    "nulls": show_nulls,
    "controls": show_controls,
    "tables": show_tables,
    "emc": show_emc,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; default: all")
    parser.add_argument("--studies", type=int, default=1000, help="simulated studies per cell")
    arguments = parser.parse_args()
    if set(arguments.sections) - set(SECTIONS) or arguments.studies < 10:
        parser.error(f"choose sections from {', '.join(SECTIONS)}, and at least 10 studies")
    for section in arguments.sections or SECTIONS:
        SECTIONS[section](arguments.studies)
