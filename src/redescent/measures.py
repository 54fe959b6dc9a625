"""The errors that a history records, each declared once."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Measure:
    variable: str
    words: str
    axis_label: str
    by_part: tuple[str, str]
    """On a table: the variables with this error within each part, and with the part's rows."""
    squared: bool = True
    """Whether it is in the target's unit, squared. Otherwise it is a share."""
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

MEASURES = {measure.variable: measure for measure in (TRAIN, TEST, BATCH, MISS_RATE, STOPPED)}
JUDGED = {measure.variable: measure for measure in (TEST, MISS_RATE, STOPPED)}
"""Those that can get a verdict."""
