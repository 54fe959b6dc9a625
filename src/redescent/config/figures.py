"""How figures look. No number depends on it."""

from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field

from redescent.config.base import Number
from redescent.labels import Labels

Inches = Annotated[Number, Field(ge=2.5, le=20)]


@dataclass(frozen=True)
class Look:
    """What every figure's function takes beside its datasets."""

    labels: Labels = field(default_factory=Labels)
    styles: tuple[str, ...] = ()
    """Matplotlib's names or .mplstyle files, laid over the project's own style in this order."""
    width: float | None = None
