"""What a killed run leaves behind: jobs that nobody waits for, and files in the making."""

import os
import re
import threading
import time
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


def sweep(outputs: set[Path]) -> None:
    """Remove the checkpoints of these outputs, and what `storage.atomically` left of either."""
    checkpoints = {output.with_suffix(".checkpoint") for output in outputs}
    for folder in {output.parent for output in outputs}:
        for file in folder.glob("*"):
            whole = folder / re.sub(r"^\.partial-\w+-", "", file.name)
            if whole in checkpoints or (whole in outputs and file != whole):
                file.unlink(missing_ok=True)
