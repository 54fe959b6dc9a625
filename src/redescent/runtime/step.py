"""A step: one call of a function, described as data, with the files that it reads and writes."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pydantic_core import to_jsonable_python

from redescent.runtime.digests import code_digest
from redescent.runtime.imports import split_path

Paths = str | list[str] | dict[str, str]
"""Under the results folder: one file, or several as the function takes them."""


@dataclass
class Step:
    function: str
    outputs: list[str]
    settings: dict[str, Any] = field(default_factory=dict)
    datasets: dict[str, Paths] = field(default_factory=dict)
    """Arguments that the function gets as opened datasets."""
    files: dict[str, Paths] = field(default_factory=dict)
    """Arguments that it gets as paths."""
    imports: list[str] = field(default_factory=list)
    """Code that it finds by name, and so does not show among its imports."""
    checkpoint: str | None = None
    # What a scheduler and a person want to know. None of it changes a result.
    title: str = ""
    seconds: float = 0.5
    memory_mb: int = 500
    gpu: bool = False

    @property
    def inputs(self) -> list[str]:
        paths: list[str] = []
        for value in (*self.datasets.values(), *self.files.values()):
            several = value.values() if isinstance(value, dict) else value
            paths += [value] if isinstance(value, str) else several
        return paths

    @property
    def modules(self) -> list[str]:
        return [split_path(path)[0] for path in (self.function, *self.imports)]

    @cached_property
    def code_digest(self) -> str:
        return code_digest(*self.modules)

    @property
    def may_fork(self) -> bool:
        """Others' code may need exit hooks or workers, and a GPU must be new to the process."""
        return not self.gpu and all(module.startswith("redescent.") for module in self.modules)

    def description(self) -> str:
        """All that the outputs depend on, apart from the inputs' contents, as JSON."""
        keys = "function", "outputs", "settings", "datasets", "files", "imports", "checkpoint"
        described = {key: getattr(self, key) for key in (*keys, "code_digest")}
        return json.dumps(to_jsonable_python(described))
