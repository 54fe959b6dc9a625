"""What the planner tells the report about a study."""

from dataclasses import dataclass
from typing import Any

from redescent.labels import Labels

SENTENCES = "redescent.report.sentences"


@dataclass(frozen=True)
class Section:
    name: str
    labels: Labels
    caption: str
    settings: dict[str, Any]
    figures: dict[str, str]
    """Captions, by file."""
    results: dict[str, str]
    """The files of analyses and tables, each with the function that words it, if any."""
    prepared: list[str]
    """The files of the user's tables."""
