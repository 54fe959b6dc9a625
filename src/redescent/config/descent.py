"""The options of a verdict."""

from typing import Annotated

from pydantic import Field

from redescent.config.base import Level, Number, Positive, Settings


class Descent(Settings):
    level: Level = 0.95
    """The confidence that holds over a whole curve."""
    margin: Annotated[Number, Field(gt=1)] = 1.05
    """The answer is `no peak` once every rise and fall by more than this factor is excluded."""
    tolerance: Positive = 0.01
    """Training error under this share of σ² (or of its estimate) is interpolation.
    For classes, a training error rate under this."""
