"""Tell a person how far a run has come, and how long it has left."""

import re
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

INTERVAL = 20  # seconds


@dataclass(frozen=True)
class Work:
    expected_seconds: float
    output: Path
    log: Path

    def share_done(self, since: float) -> float:
        try:
            if self.output.exists() and self.output.stat().st_mtime >= since:
                return 1.0
            reports = re.findall(r"epoch (\d+) of (\d+)", self.log.read_text(errors="replace"))
        except OSError:  # not started, or just being replaced
            return 0.0
        return int(reports[-1][0]) / int(reports[-1][1]) if reports else 0.0


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def status(work: list[Work], since: float, now: float) -> str:
    """The time left is the expected work that is left, at the pace of this run so far."""
    total = sum(job.expected_seconds for job in work)
    done = sum(job.expected_seconds * job.share_done(since) for job in work)
    left = f", about {duration((now - since) * (total - done) / done)} left" if done else ""
    return f"Progress: {done / total:.0%} of the work in {duration(now - since)}{left}"


def report_in_background(work: Callable[[], list[Work]], say: Callable[[str], None]) -> None:
    def report(since: float) -> None:
        while True:
            time.sleep(INTERVAL)
            with suppress(RuntimeError):  # jobs were being added just then
                if known := work():
                    say(status(known, since, time.time()))

    threading.Thread(target=report, args=[time.time()], daemon=True).start()
