"""Tell a person how far a run has come, and how long it has left."""

import re
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from redescent.runtime.step import Step

INTERVAL = 20  # seconds


def share_done(step: Step, results: Path, since: float) -> float:
    output, log = results / step.outputs[0], results / "logs" / step.outputs[0]
    try:
        if output.exists() and output.stat().st_mtime >= since:
            return 1.0
        text = log.with_suffix(".log").read_text(errors="replace")
    except OSError:  # not started, or just being replaced
        return 0.0
    reports = re.findall(r"epoch (\d+) of (\d+)", text)
    return int(reports[-1][0]) / int(reports[-1][1]) if reports else 0.0


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def status(steps: list[Step], results: Path, since: float) -> str:
    """The time left is the expected work that is left, at the pace of this run so far."""
    total, spent = sum(step.seconds for step in steps), time.time() - since
    done = sum(step.seconds * share_done(step, results, since) for step in steps)
    left = f", about {duration(spent * (total - done) / done)} left" if done else ""
    return f"Progress: {done / total:.0%} of the work in {duration(spent)}{left}"


def report_in_background(work: Callable[[], list[Step]], results: Path, say: Callable) -> None:
    def report(since: float) -> None:
        while True:
            time.sleep(INTERVAL)
            with suppress(RuntimeError):  # jobs were being added just then
                if steps := work():
                    say(status(steps, results, since))

    threading.Thread(target=report, args=[time.time()], daemon=True).start()
