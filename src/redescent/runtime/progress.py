"""Tell a person how far a run has come, and how long it has left."""

import re
import shutil
import sys
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Self, TextIO

from tqdm import tqdm

from redescent.runtime.step import Step

EPOCH_REPORT = re.compile(r"^epoch (\d+) of (\d+).*\n?", re.MULTILINE)
"""What training prints now and then."""
BAR_SECONDS = 1.0
FIRST_LINE_SECONDS = 10.0
"""Without a bar, each line comes twice as late as the last, until they are an hour apart."""
TRUSTED_SHARE = 0.1


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def log_of(step: Step, results: Path) -> Path:
    return (results / "logs" / step.outputs[0]).with_suffix(".log")


def logged(step: Step, results: Path) -> str:
    try:
        return log_of(step, results).read_text(encoding="utf-8", errors="replace")
    except OSError:  # it has not started
        return ""


def share_done(step: Step, results: Path) -> float:
    """Of a step that is running."""
    reports = EPOCH_REPORT.findall(logged(step, results))
    return int(reports[-1][0]) / int(reports[-1][1]) if reports else 0.0


def seconds_left(done: float, total: float, spent: float, cores: int) -> float:
    """`done` and `total` are planned core-seconds. The first jobs say little of the pace, as they
    wait for imports and the compiler. So the planned pace counts as if some work had shown it.
    """
    trusted = TRUSTED_SHARE * total
    return (total - done) * (spent + trusted / cores) / (done + trusted)


class Progress:
    """A bar in a terminal or a notebook, and elsewhere a few lines. A quick run shows neither.

    `work` gives each step that is known so far, with the share of it that is done.
    """

    def __init__(
        self, work: Callable[[], list[tuple[Step, float]]], cores: int, bar: bool = True
    ) -> None:
        self.work, self.cores, self.since = work, cores, time.monotonic()
        in_notebook = "ipykernel" in sys.modules  # where standard error looks like a warning
        self.stream: TextIO = sys.stdout if in_notebook else sys.stderr
        self.has_bar = bar and (in_notebook or self.stream.isatty())
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._show, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._ended.set()
        self._thread.join()

    def status(self) -> tuple[float, str]:
        """The share that is done, and the times in words."""
        work, spent = self.work(), time.monotonic() - self.since
        total = sum(step.seconds for step, _ in work)
        done = sum(step.seconds * share for step, share in work)
        if done >= total:
            return 1.0, f"{duration(spent)} so far"
        left = seconds_left(done, total, spent, self.cores)
        return done / total, f"{duration(spent)} so far, about {duration(left)} left"

    def _show(self) -> None:
        if self.has_bar:
            self._draw_bar()
        else:
            self._print_lines()

    def _draw_bar(self) -> None:
        if self._ended.wait(BAR_SECONDS):
            return
        layout = "{percentage:3.0f}% |{bar:30}| {desc}"
        columns, rows = shutil.get_terminal_size()  # tqdm hides the bar if a terminal reports none
        options = {"bar_format": layout, "ncols": columns - 1, "nrows": rows, "leave": False}
        with tqdm(total=1, file=self.stream, **options) as bar:
            while not self._ended.is_set():
                with suppress(RuntimeError):  # jobs were being added just then
                    bar.n, times = self.status()
                    bar.set_description_str(times)
                self._ended.wait(BAR_SECONDS)

    def _print_lines(self) -> None:
        wait = FIRST_LINE_SECONDS
        while not self._ended.wait(wait):
            with suppress(RuntimeError):
                share, times = self.status()
                print(f"{share:.0%} of the work, {times}", file=self.stream, flush=True)
            wait = min(2 * wait, 3600)


def bar_hidden() -> AbstractContextManager[None]:
    """What is printed meanwhile stands above the bar."""
    return tqdm.external_write_mode()


def printable(text: str) -> str:
    """A user's names may be in the text, and must not steer the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text)
