"""What a killed run leaves behind: jobs that nobody waits for, and files in the making."""

import os
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

WATCH_SECONDS = 0.5


def end_with(process: int) -> None:
    """End this process when another has gone, so that it does not race the next run's job."""

    def watch() -> None:
        with suppress(OSError):
            while True:
                os.kill(process, 0)  # sends nothing, and fails if there is no such process
                time.sleep(WATCH_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def sweep(finished: Iterable[Path]) -> None:
    """Remove the checkpoints and partial files of these outputs."""
    from redescent.storage import partial_files  # planning has no other need of netCDF

    outputs = set(finished)
    checkpoints = {output.with_suffix(".checkpoint") for output in outputs}
    for checkpoint in checkpoints:
        checkpoint.unlink(missing_ok=True)
    for folder in {output.parent for output in outputs}:
        for partial, target in partial_files(folder):
            if target in outputs or target in checkpoints:
                partial.unlink(missing_ok=True)
