"""How figures look. No number depends on it."""

from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field

from redescent.config.base import Number, Settings, Several
from redescent.labels import Labels

PAGE_WIDTH = 7.0


class Figures(Settings):
    style: Several[str] = Field(default_factory=list)
    """Matplotlib's style names or .mplstyle files, laid over the project's own style in order."""
    width: Annotated[Number, Field(ge=2.5, le=20)] = PAGE_WIDTH
    """In inches. Text keeps its size, and panels that no longer fit move to the next row."""


@dataclass(frozen=True)
class Look:
    """What every figure's function takes beside its datasets."""

    labels: Labels = field(default_factory=Labels)
    styles: tuple[str, ...] = ()
    width: float = PAGE_WIDTH
