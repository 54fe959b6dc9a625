"""The errors that a history records, each declared once."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Measure:
    variable: str
    words: str
    axis_label: str
    by_part: tuple[str, str]
    """On a table: the variables with this error within each part, and with the part's rows."""
    squared: bool = True
    """Whether it is in the target's unit, squared. Otherwise it has no unit."""
    floor: float = 1e-12
    """Less is as good as zero. For a squared error, this is a share of the target's variance."""


TRAIN = Measure(
    "train_mse", "training error", "Training MSE", ("part_train_mse", "part_train_rows")
)
BATCH = Measure("batch_loss", "batch loss", "Batch loss", TRAIN.by_part)
TEST = Measure("test_mse", "test error", "Test MSE", ("part_mse", "part_rows"))
MISS_RATE = Measure(
    "test_miss_rate",
    "test miss rate",
    "Share of test rows missed",
    ("part_miss_rate", "part_rows"),
    squared=False,
    floor=1e-4,
)
STOPPED = Measure(
    "stopped_test_mse",
    "early-stopped test error",
    "Test MSE, stopped early",
    ("part_stopped_mse", "part_stopped_rows"),
)


def _of_classes(rows: str, name: str, words: str, floor: float) -> Measure:
    """`rows` is train or test."""
    whose, part = ("training", "part_train") if rows == "train" else ("test", "part")
    label, by_part = f"{whose.capitalize()} {words}", (f"{part}_{name}", f"{part}_rows")
    return Measure(f"{rows}_{name}", f"{whose} {words}", label, by_part, False, floor)


TRAIN_ERROR_RATE = _of_classes("train", "error_rate", "error rate", 1e-4)
TEST_ERROR_RATE = _of_classes("test", "error_rate", "error rate", 1e-4)
TRAIN_CROSS_ENTROPY = _of_classes("train", "cross_entropy", "cross-entropy", 1e-12)
TEST_CROSS_ENTROPY = _of_classes("test", "cross_entropy", "cross-entropy", 1e-12)
STOPPED_ERROR_RATE = Measure(
    "stopped_test_error_rate",
    "early-stopped test error rate",
    "Test error rate, stopped early",
    ("part_stopped_error_rate", "part_stopped_rows"),
    squared=False,
    floor=1e-4,
)

WHEN_STOPPED = {TEST: STOPPED, TEST_ERROR_RATE: STOPPED_ERROR_RATE}
ON_TRAINING_ROWS = {
    TEST: TRAIN,
    MISS_RATE: TRAIN,
    STOPPED: TRAIN,
    TEST_ERROR_RATE: TRAIN_ERROR_RATE,
    STOPPED_ERROR_RATE: TRAIN_ERROR_RATE,
    TEST_CROSS_ENTROPY: TRAIN_CROSS_ENTROPY,
}
"""For each measure that can get a verdict, the training error that goes with it."""
JUDGED = {measure.variable: measure for measure in ON_TRAINING_ROWS}
MEASURES = {measure.variable: measure for measure in (*ON_TRAINING_ROWS.values(), BATCH)} | JUDGED


def main_errors(attributes: Mapping[Any, Any]) -> tuple[Measure, Measure]:
    """What training error and test error mean for a result with these attributes."""
    return (TRAIN_ERROR_RATE, TEST_ERROR_RATE) if attributes.get("classes") else (TRAIN, TEST)
