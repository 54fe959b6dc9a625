"""The options of a verdict."""

from redescent.config.base import Level, Positive, Settings


class Descent(Settings):
    level: Level = 0.95
    """The confidence that holds over a whole curve."""
    tolerance: Positive = 0.01
    """Training error under this share of σ² (or of its estimate) is interpolation."""
