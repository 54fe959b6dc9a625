"""What each result was made from, and so which results are out of date.

A study's results have fixed names. Each gets an entry in `.ledger/` once it is whole.
"""

import fcntl
import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from redescent import storage
from redescent.errors import InputError
from redescent.runtime.step import Step

REPRODUCTION = "the reproduction"


class Ledger:
    def __init__(self, results: Path) -> None:
        self.results, self.folder = results, results / ".ledger"
        self._in_use = self.folder / ".lock"

    def _file(self, path: str) -> Path:
        return self.folder / f"{Path(path).with_suffix('')}.json"

    def _sizes(self, step: Step) -> dict[str, int]:
        files = {output: self.results / output for output in step.outputs}
        return {output: file.stat().st_size for output, file in files.items() if file.exists()}

    def key(self, path: str) -> str | None:
        return _read(self._file(path)).get("key")

    def is_current(self, step: Step) -> bool:
        """Whether the step's outputs are there, whole, and made as it would make them now."""
        if not step.study:
            return (self.results / step.outputs[0]).exists()
        entry = _read(self._file(step.outputs[0]))
        return entry.get("key") == step.key and entry["sizes"] == self._sizes(step)

    @contextmanager
    def entering(self, step: Step) -> Iterator[None]:
        """While a study's result is being replaced, its entry vouches for nothing."""

        def write(key: str | None) -> None:
            entry = {"key": key, "study": step.study, "made_from": step.made_from}
            if step.study:
                with storage.atomically(self._file(step.outputs[0])) as file:
                    file.write_text(json.dumps(entry | {"sizes": self._sizes(step)}))

        if self.key(step.outputs[0]):
            write(None)
        yield
        write(step.key)

    def entries(self) -> dict[Path, dict[str, Any]]:
        found = {file: _read(file) for file in self.folder.rglob("[!.]*.json")}
        return {file: entry for file, entry in found.items() if entry}

    def superseded(self, planned: Mapping[str, Step], studies: Collection[str]) -> list[Path]:
        """These studies' files that the plan would not make so, and all that came from them."""
        keys = {self._file(path): step.key for path, step in planned.items() if step.study}
        suspects = {f: e for f, e in self.entries().items() if e["key"] != keys.get(f, "")}
        # Only a run that would write the full reproduction's report again may remove it.
        suspects = {f: e for f, e in suspects.items() if f in keys or e["study"] != REPRODUCTION}
        files: list[Path] = []
        old = [file for file, entry in suspects.items() if entry["study"] in studies]
        while old:
            outputs = {output for file in old for output in suspects.pop(file)["sizes"]}
            files += [*map(self.results.joinpath, outputs), *old]
            old = [file for file, entry in suspects.items() if outputs & entry["made_from"].keys()]
        return files

    def claim(self, planned: Mapping[str, Step], studies: Collection[str]) -> ExitStack:
        """Keep other runs off these studies, and remove their superseded results.

        The claim lasts until it is closed, or until its process ends in whatever way.
        """
        with ExitStack() as claims, storage.writing(self.results):
            self.folder.mkdir(parents=True, exist_ok=True)
            with suppress(OSError):  # which waits for the end of a pruning
                fcntl.flock(claims.enter_context(self._in_use.open("a+")), fcntl.LOCK_SH)
            for study in sorted(studies):
                lock = claims.enter_context((self.folder / f"{study}.lock").open("a"))
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    raise InputError(
                        f"another run is building {study} in {self.results}/. Wait for it, or"
                        " set `results` to another folder."
                    ) from None
                except OSError:  # a file system without locks; each job still checks its inputs
                    break
            for file in self.superseded(planned, studies):
                file.unlink(missing_ok=True)
                with suppress(OSError):
                    file.parent.rmdir()  # if nothing is left of a variant
            return claims.pop_all()

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Keep every run off the results, or fail if one has a claim."""
        with ExitStack() as held:
            with storage.writing(self.results):
                self.folder.mkdir(exist_ok=True)
                lock = held.enter_context(self._in_use.open("a"))
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(f"a run is using {self.results}/. Wait for its end.") from None
            except OSError:
                raise InputError(
                    f"{self.results}/ has no file locks, which would tell whether a run is using it"
                ) from None
            yield

    def discard(self, paths: Collection[str]) -> None:
        """Remove files that a run no longer needs, unless another run is going on."""
        with suppress(InputError, OSError), self.alone():
            for path in paths:
                (self.results / path).unlink(missing_ok=True)


def _read(file: Path) -> dict[str, Any]:
    """A damaged entry counts as none."""
    with suppress(OSError, ValueError):
        match json.loads(file.read_bytes()):
            case {"key": _, "study": str(), "made_from": dict(), "sizes": dict()} as entry:
                return entry
    return {}
