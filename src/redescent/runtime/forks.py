"""Start jobs warm. Imports and loading the kernel take a second, longer than most jobs' work.

So a local run has one server, which loads what a job needs and then forks for it. launch.py sends
it the job's arguments and its three standard streams, and gets back the exit status.
"""

import atexit
import faulthandler
import gc
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import traceback
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from redescent.runtime.launch import SERVER
lazy from redescent.runtime import job

IDLE_SECONDS = 0.2
ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMEXPR")}


def start(source: Path, *expected: str) -> None:
    """Serve this process's jobs, with the package in `source`, for as long as it lasts.

    When idle, the server loads what the `expected` steps need. While it loads, no job starts.
    """
    if sys.platform != "linux":  # macOS's own libraries do not survive a fork
        return
    folder = tempfile.mkdtemp(prefix="redescent-")  # closed to other users, as a step runs code
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    search_path = os.pathsep.join(filter(None, [str(source), os.environ.get("PYTHONPATH")]))
    with socket.socket(socket.AF_UNIX) as listener, suppress(OSError):  # a path can be too long
        listener.bind(f"{folder}/forks")
        listener.listen(socket.SOMAXCONN)
        server = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(os.getpid()), *expected],
            stdin=listener.fileno(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=os.environ | ONE_THREAD | {"PYTHONPATH": search_path},
        )
        atexit.register(server.terminate)
        os.environ[SERVER] = listener.getsockname()


def serve(listener: socket.socket, owner: int, expected: list[str]) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # nobody waits for the forks
    gc.disable()  # imports and compiling go faster
    listener.settimeout(IDLE_SECONDS)
    while os.getppid() == owner:
        try:
            launcher = listener.accept()[0]
        except TimeoutError:
            if expected:
                _preload(expected.pop())
            continue
        with launcher, suppress(OSError):
            _fork(launcher)
    shutil.rmtree(Path(listener.getsockname()).parent, ignore_errors=True)


def _preload(description: str) -> None:
    with suppress(Exception):  # the job will meet the same fault, and report it
        job.preload(description)
    gc.collect()
    gc.freeze()  # else a fork's first collection would copy every page


def _fork(launcher: socket.socket) -> None:
    message, streams, _, _ = socket.recv_fds(launcher, 2**16, 3)
    if not streams:  # it was killed
        return
    try:
        with open(streams[0], closefd=False) as step:
            _preload(description := step.readline())
        if os.fork() == 0:
            _run(launcher, streams, description, os.fsdecode(message).split("\0"))
    finally:
        for stream in streams:
            os.close(stream)


def _run(
    launcher: socket.socket, streams: list[int], description: str, arguments: list[str]
) -> NoReturn:
    def end_with_launcher() -> None:
        with suppress(OSError):
            launcher.recv(1)
        os._exit(1)

    status = 1
    try:
        for standard, stream in enumerate(streams):
            os.dup2(stream, standard)  # which also lets go of the listener
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        gc.enable()
        faulthandler.enable()
        threading.Thread(target=end_with_launcher, daemon=True).start()
        status = job.run(description, *arguments)
    except Exception:
        traceback.print_exc()
    finally:
        with suppress(OSError):
            sys.stdout.flush()
            sys.stderr.flush()
            launcher.send(bytes([status]))
        os._exit(status)


if __name__ == "__main__":
    serve(socket.socket(fileno=0), int(sys.argv[1]), sys.argv[2:])
