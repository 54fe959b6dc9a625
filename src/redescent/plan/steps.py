"""The steps planned so far."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from redescent.config.config import Config
from redescent.errors import InputError
from redescent.labels import Labels
from redescent.runtime.step import Step

LATEST_REPORT = "report.html"


class Awaits(Exception):
    """Planning cannot go on before a file is made. Its path is the argument."""


@dataclass
class Plan:
    config: Config
    steps: dict[str, Step] = field(default_factory=dict)
    """By first output."""
    targets: dict[str, list[str]] = field(default_factory=dict)
    """The files that make up each study."""
    captions: dict[str, str] = field(default_factory=dict)
    """By figure."""
    labels: dict[str, Labels] = field(default_factory=dict)
    """By study, as far as `labels_of` has worked them out."""
    sentences: dict[str, str] = field(default_factory=dict)
    """By result: what words it, as in the catalogue."""
    unfinished: dict[str, Callable[[], Step]] = field(default_factory=dict)
    """For a step whose inputs are not planned yet, what plans them and returns the whole step."""
    report: str = LATEST_REPORT
    """The one to send a reader to."""
    is_kept: dict[str, bool] = field(default_factory=dict)
    """For a file of rows or predictions: whether a study wants it once it has been read."""
    foresees: bool = False
    """Plan as if every look that has not been taken asked for more draws."""

    @property
    def results(self) -> Path:
        return Path(self.config.results).expanduser()

    def add(self, step: Step) -> str:
        step.made_from = {p: self.steps[p].key for p in step.inputs if self.steps[p].study}
        step.key = step.key or step.digest()
        path = step.outputs[0]
        if self.steps.setdefault(path, step).key != step.key:
            raise InputError(f"two studies would both write {path}; rename one of them")
        return path

    def find(self, path: str) -> Step:
        """Also a block that is asked for alone, as by a cluster's job, before its study is."""
        if path not in self.steps:
            for unfinished in [*self.unfinished]:
                with suppress(InputError):
                    self.inputs(unfinished)
        if path not in self.steps:
            raise InputError(f"no study in the config makes {self.results / path}")
        return self.steps[path]

    def made(self, path: str) -> Path:
        """A file that planning has to read."""
        if not (self.results / path).exists():
            raise Awaits(path)
        return self.results / path

    def inputs(self, path: str) -> list[str]:
        """A step's inputs; or, while they depend on a file that is not made yet, that file."""
        if path in self.unfinished:
            try:
                self.steps[path] = replace(self.unfinished[path](), key=self.steps[path].key)
            except Awaits as awaited:
                return [*awaited.args]
            del self.unfinished[path]
        return self.steps[path].inputs

    def needed(self, paths: list[str]) -> dict[str, Step]:
        """The steps behind these files, as far as they are known, each after those it reads."""
        ordered: dict[str, Step] = {}

        def visit(path: str) -> None:
            if path not in ordered:
                for earlier in self.inputs(path):
                    visit(earlier)
                ordered[path] = self.steps[path]

        for path in paths:
            visit(path)
        return ordered

    def keep_if(self, wanted: bool, paths: Iterable[str]) -> None:
        for path in paths:
            self.is_kept[path] = wanted or self.is_kept.get(path, False)

    def spare_inputs(self, steps: Iterable[Step]) -> set[str]:
        """What these steps read, and no study keeps. It is soon made again if it is needed."""
        return {path for step in steps for path in step.inputs if not self.is_kept.get(path, True)}

    def to_build(self) -> list[str]:
        """What `all` asks for."""
        paths = [path for name in self.config.run for path in self.targets[name]]
        return list(dict.fromkeys([*paths, LATEST_REPORT, self.report]))
