"""What the planner tells the report about a study."""

from dataclasses import dataclass
from typing import Any

from redescent.labels import Labels

SENTENCES = "redescent.report.sentences"


@dataclass(frozen=True)
class Section:
    name: str
    labels: Labels
    topic: str
    caption: str
    config: dict[str, Any]
    """The study with the data and models that it names, as a user would write them."""
    settings: dict[str, Any]
    """The same with every default."""
    figures: dict[str, str]
    """Captions, by file."""
    results: dict[str, str]
    """The files of analyses and tables, each with the function that words it, if any."""
    prepared: str
    """The file of the user's table, if the study reads one."""

    def figure_of(self, analysis: str = "") -> str:
        """The figure of this analysis, or else the study's main one."""
        own = f"figures/{self.name}_{'curves' if analysis == 'descent' else analysis}.pdf"
        return own if own in self.figures else f"figures/{self.name}.pdf"
