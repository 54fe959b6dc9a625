"""A step: one call of a function, described as data, with the files that it reads and writes."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pydantic_core import to_jsonable_python

from redescent.runtime.digests import code_digest, digest
from redescent.runtime.imports import split_path

Paths = str | list[str] | dict[str, str]
"""Under the results folder: one file, or several as the function takes them."""
SAVING = "redescent.runtime.saving"
GPU_RULE = "train_block_on_gpu"
DECISIVE = "function", "settings", "datasets", "files", "imports", "outside", "fingerprint"
"""With the code and `made_from`, all that a step's outputs depend on."""


@dataclass
class Step:
    rule: str
    function: str
    outputs: list[str] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    datasets: dict[str, Paths] = field(default_factory=dict)
    """Arguments that the function gets as opened datasets."""
    files: dict[str, Paths] = field(default_factory=dict)
    """Arguments that it gets as paths."""
    imports: list[str] = field(default_factory=list)
    """Code that it finds by name, and so does not show among its imports."""
    outside: dict[str, str] = field(default_factory=dict)
    """The user's files that it reads, with the digests of their contents."""
    fingerprint: str = ""
    """A digest of whatever else its outputs depend on."""
    study: str = ""
    """Whose result it is. A file that is named by its digest belongs to no study."""
    made_from: dict[str, str] = field(default_factory=dict)
    """The `key` of each input that belongs to a study."""
    key: str = ""
    """The digest that it was planned under."""
    checkpoint: str | None = None
    # What a scheduler and a person want to know. None of it changes a result.
    title: str = ""
    seconds: float = 0.5
    memory_mb: int = 500

    @property
    def inputs(self) -> list[str]:
        paths: list[str] = []
        for value in (*self.datasets.values(), *self.files.values()):
            several = value.values() if isinstance(value, dict) else value
            paths += [value] if isinstance(value, str) else several
        return paths

    @property
    def modules(self) -> list[str]:
        return [SAVING, *(split_path(path)[0] for path in (self.function, *self.imports))]

    @cached_property
    def code_digest(self) -> str:
        return code_digest(*self.modules)

    @property
    def may_fork(self) -> bool:
        """Others' code may need exit hooks or workers, and a GPU must be new to the process."""
        is_ours = all(module.startswith("redescent.") for module in self.modules)
        return is_ours and self.rule != GPU_RULE

    def digest(self) -> str:
        return digest(self._as_json(*DECISIVE, "made_from"))

    def named_by_digest(self, start: str, suffix: str = ".nc") -> Step:
        """Such a file is made once, and is never taken for one of other settings or code."""
        self.key = self.digest()
        self.outputs = [f"{start}{self.key}{suffix}"]
        return self

    def description(self) -> str:
        """What a job needs to know, as JSON."""
        filing = "rule", "outputs", "study", "made_from", "key", "checkpoint"
        return self._as_json(*DECISIVE, *filing).replace("<", r"\u003c")  # safe in a web page

    def _as_json(self, *names: str) -> str:
        values = {name: getattr(self, name) for name in (*names, "code_digest")}
        return json.dumps(to_jsonable_python(values))
