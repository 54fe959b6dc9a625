"""What catalogue.py says of an analysis or a figure. Code is named as text, so none is imported."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

Requirement = tuple[Callable[[Any], object], str]
"""A test of the study, a `GridResults`, and the words for what it asks."""


@dataclass(frozen=True)
class Declared:
    function: str
    reads: str = "history"
    """Its dataset arguments, each as `name` or `argument=name`, apart by spaces. A name is that of
    an analysis, or one from plan/results.py. One that the study lacks is not passed."""
    settings: Callable[[Any], Mapping[str, Any]] = lambda study: {}
    """Its other arguments, from the study."""
    requires: tuple[Requirement, ...] = ()
    imports: tuple[str, ...] = ()
    """Code that it finds by name."""

    @property
    def inputs(self) -> dict[str, str]:
        """Names by argument."""
        return {word.partition("=")[0]: word.rpartition("=")[2] for word in self.reads.split()}


@dataclass(frozen=True, kw_only=True)
class Figure(Declared):
    """`function` is `module:name` in figures/."""

    caption: str


@dataclass(frozen=True, kw_only=True)
class Analysis(Declared):
    """`function` is a module in analysis/ that has the functions `analyse` and `table`."""

    rule: str
    implies: tuple[str, ...] = ()
    """Analyses to run before it, whether or not the study lists them."""
    figures: Mapping[str, Figure] = field(default_factory=dict)
    """By the end of their file names. One under the analysis's name can be a study's main one."""
    sentences: str = ""
    """`module:name` in report/sentences/. Without it, the result's own `sentence` is reported."""
    compares: bool = False
    """Whether it runs once for a ladder or a sweep, and not for each variant."""
