"""What every rule runs: `python -m redescent.runtime.launch RESULTS [PID] < step.json`.

The job ends if PID does. If the run has a server (forks.py), this only hands the job over and
waits. So it must start fast, and imports little.
"""

import os
import socket
import sys
from contextlib import suppress

lazy from redescent.runtime import job

SERVER = "REDESCENT_FORK_SERVER"


def launch(arguments: list[str]) -> int | str:
    # The server's libraries took one thread when they loaded.
    address = os.environ.get(SERVER) if os.environ.get("OMP_NUM_THREADS") == "1" else None
    with socket.socket(socket.AF_UNIX) as server:
        if address and server.connect_ex(address) == 0:
            with suppress(OSError):
                socket.send_fds(server, [b"\0".join(map(os.fsencode, arguments))], [0, 1, 2])
                if status := server.recv(1):
                    return status[0]
            return "The job's process crashed or was killed, perhaps for lack of memory."
    return job.run(sys.stdin.readline(), *arguments)


if __name__ == "__main__":
    try:
        sys.exit(launch(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit("Interrupted. Run the same command again to go on.")
