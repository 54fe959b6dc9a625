"""What the planner tells the report about a study."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Section:
    name: str
    caption: str
    settings: dict[str, Any]
    figures: dict[str, str]
    """Captions, by file."""
    results: list[str]
    """The files of analyses and tables."""
    prepared: list[str]
    """The files of the user's tables."""
