"""Run real Snakemake in a process of its own that has already imported it, which takes a second.

Nothing of redescent is loaded until then. The tutorial's tests start the commands from cold.
"""

import atexit
import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["snakemake.cli", "netCDF4", "xarray"])


def snakemake(arguments, cwd, env):
    """As `subprocess.run`, with all output in `stdout`."""
    arguments = [*map(str, arguments)]
    with tempfile.NamedTemporaryFile("r") as output:
        process = FORKS.Process(target=_main, args=(arguments, cwd, env, output.name))
        process.start()
        process.join()
        return subprocess.CompletedProcess(arguments, process.exitcode, output.read())


def _main(arguments, cwd, env, output):
    from snakemake.cli import main

    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.dont_write_bytecode = False
    libraries = [path for path in sys.path if path.startswith((sys.prefix, sys.base_prefix))]
    sys.path[:] = libraries  # the Snakefile adds the package that lies beside it
    with Path(output).open("a") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    try:
        main(arguments)
    finally:
        atexit._run_exitfuncs()  # which multiprocessing would skip
