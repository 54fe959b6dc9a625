"""Measure the verdicts' false alarms and power, and print Markdown tables.

PYTHONPATH=src python -m benchmarks.calibration [--studies 1000] [section ...]
"""

import argparse
import zlib
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial

import numpy as np
import xarray as xr

from benchmarks import simulations
from redescent.analysis import descent
from redescent.analysis.curves import Curve
from redescent.analysis.descent.verdict import Verdict, is_final, judge

DRAWS = (4, 8, 16, 32)
LOOKS = (16, 32, 64, 128, 256)
POINTS = {"model": 12, "epoch": 100}
AXES = {"model": "12 sizes", "epoch": "100 epochs"}
PEAKED = ("peak", "double descent")
CONTROLS = {
    "least squares": simulations.least_squares_control,
    "epoch-wise": simulations.epoch_wise_control,
}


def stream(*identity: object) -> np.random.Generator:
    """Each cell of a table has its own stream, so a short run is the start of the full one."""
    return np.random.default_rng(zlib.crc32(repr(identity).encode()))


def as_curve(axis: str, log_error: np.ndarray) -> Curve:
    unknown = np.full_like(log_error, np.nan)
    return Curve(axis, {}, np.arange(1.0, log_error.shape[1] + 1), log_error, unknown, unknown[0])


def add_draws(axis: str, log_error: np.ndarray) -> tuple[Verdict, int]:
    """The verdict at which `descent.settled` stops a study of one curve, and its draws."""
    for draws in LOOKS:
        verdict = judge(as_curve(axis, log_error[:draws]), 0.95, 1.05, len(LOOKS))
        if is_final(verdict.answer, verdict.p_value, verdict.draws_needed, 0.95):
            break
    return verdict, draws


def answered(answer: str, truth: np.ndarray, noise: str, axis: str, studies: int) -> float:
    """The share of studies that end with this answer, when draws are added until it is settled."""
    rng = stream(answer, truth.tolist(), noise)
    errors = (truth + simulations.noise(rng, noise, LOOKS[-1], len(truth)) for _ in range(studies))
    return float(np.mean([add_draws(axis, error)[0].answer == answer for error in errors]))


def settled_as_foretold(noise: str, studies: int) -> float:
    """Of flat curves that 16 draws leave undecided, the share that `draws_needed` then settles."""
    rng, settled = stream("foretold", noise), []
    for _ in range(studies):
        first = simulations.noise(rng, noise, 16, 12)
        verdict = judge(as_curve("model", first), 0.95)
        if verdict.answer == "undecided":
            more = simulations.noise(rng, noise, int(verdict.draws_needed) - 16, 12)
            settled.append(judge(as_curve("model", np.vstack([first, more])), 0.95).answer)
    return 1 - settled.count("undecided") / len(settled)


@cache
def null_verdicts(shape: str, noise: str, draws: int, studies: int, axis: str) -> list[str]:
    """The shapes given to studies without a peak, of 300 epochs or of 20 model sizes."""
    rng, points = stream(shape, noise, draws, axis), 300 if axis == "epoch" else 20
    truth = simulations.null_curve(shape, points)
    errors = (truth + simulations.noise(rng, noise, draws, points) for _ in range(studies))
    return [judge(as_curve(axis, error), 0.95).shape for error in errors]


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


def show(
    title: str, columns: Sequence[int | str], rows: Iterable[tuple[str, Sequence[float]]]
) -> None:
    """A column that is a number is so many draws."""
    names = [name if isinstance(name, str) else f"{name} draws" for name in columns]
    print(f"| {title} | {' | '.join(names)} |")
    print("|---" * (len(columns) + 1) + "|")
    for label, shares in rows:
        print(f"| {label} | " + " | ".join(f"{share:.1%}" for share in shares) + " |", flush=True)
    print()


def show_answers(studies: int) -> None:
    def row(answer: str, truth: Callable[[int], np.ndarray], noise: str) -> list[float]:
        return [answered(answer, truth(POINTS[axis]), noise, axis, studies) for axis in AXES]

    columns, falling = list(AXES.values()), partial(simulations.null_curve, "falling")
    for title, answer, truth, noises in [
        ("Peak of ×1.1 found", "peak", simulations.small_peak, ["SD 0.15"]),
        ("False `no peak`", "no peak", simulations.peak_at_the_margin, simulations.NOISES),
        ("False `peak`", "peak", falling, simulations.NOISES),
    ]:
        show(title, columns, ((noise, row(answer, truth, noise)) for noise in noises))


def show_forecasts(studies: int) -> None:
    rows = ((noise, [settled_as_foretold(noise, studies)]) for noise in ("SD 0.15", "skewed"))
    show("Settled by `draws_needed`", ["12 sizes"], rows)


def show_nulls(studies: int) -> None:
    def peaks(noise: str) -> list[float]:
        sizes = [false_peaks(shape, noise, 5, studies, "model") for shape in shapes]
        return [*sizes, false_peaks("falling", noise, 8, studies)]

    def moves(noise: str) -> list[float]:
        return [false_moves(noise, 5, studies, "model"), false_moves(noise, 16, studies)]

    shapes, sizes = simulations.NULL_SHAPES, "20 sizes, 5 draws"
    columns = [*(f"{shape}, {sizes}" for shape in shapes), "falling, 300 epochs, 8 draws"]
    show("False `peak`", columns, ((noise, peaks(noise)) for noise in simulations.NOISES))
    columns = [sizes, "300 epochs, 16 draws"]
    show("Any move", columns, ((noise, moves(noise)) for noise in simulations.NOISES))


def show_controls(studies: int) -> None:
    rows = ((name, [power(name, 16, studies // 10)]) for name in CONTROLS)
    show(f"Peaks found ({studies // 10:,} studies)", [16], rows)


SECTIONS: dict[str, Callable[[int], None]] = {
    "answers": show_answers,
    "forecasts": show_forecasts,
    "nulls": show_nulls,
    "controls": show_controls,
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
