"""What a killed run leaves behind: a lock, jobs that nobody waits for, and files in the making."""

import fcntl
import os
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

WATCH_SECONDS = 0.5


def others_alive(folder: Path) -> bool | None:
    """Join the runs that use a folder, and say whether there are any. None if that is unknown.

    Each run holds `alive` for as long as its process lasts, and the system lets go of it whatever
    ends the process. Some file systems have no such locks.
    """
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        alive, others = os.open(folder / "alive", os.O_RDWR | os.O_CREAT, 0o666), True
        with suppress(BlockingIOError):
            fcntl.flock(alive, fcntl.LOCK_EX | fcntl.LOCK_NB)
            others = False
        fcntl.flock(alive, fcntl.LOCK_SH)
        return others
    return None


def clear_stale_locks(state: Path) -> None:
    """Remove Snakemake's locks, unless a run that could own them may be alive."""
    if others_alive(state) is False:
        for lock in state.glob("locks/*.lock"):
            lock.unlink(missing_ok=True)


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
