"""Load a function from Numba's cache, or let one process compile it while the others wait."""

import gc
import getpass
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout
from llvmlite import binding
from numba import config, njit, typeof
from numba.core import event

from redescent.runtime.digests import code_digest, digest

LONGEST_WAIT = 60  # seconds


class _NotCachedError(Exception):
    pass


class _OnlyFromCache(event.Listener):
    """Numba announces a compilation only after it has searched its cache."""

    def on_start(self, event: event.Event) -> None:
        raise _NotCachedError

    def on_end(self, event: event.Event) -> None:
        pass


class Processor(NamedTuple):
    triple: str
    name: str
    features: list[str]


def processor() -> Processor:
    """What Numba compiles for, which its environment variables can override."""
    name, features = vars(config)["CPU_NAME"], vars(config)["CPU_FEATURES"]
    if features is None:
        features = "" if name else binding.get_host_cpu_features().flatten()
    name = name or binding.get_host_cpu_name()
    return Processor(binding.get_process_triple(), name, features.split(","))


def cached(**options: Any) -> Callable[[Any], Any]:
    """Like `njit(cache=True)`, but each processor and version of the sources has files of its own.

    Numba numbers a function's versions in one index, so two machines that compile at once may write
    the same file, and each load the other's code. It also misses edits to other modules.
    """

    def decorate(function: Any) -> Any:
        function.__qualname__ += "_" + digest(processor(), code_digest(function.__module__))
        return njit(cache=True, **options)(function)

    return decorate


def compiled_once(function: Any) -> Callable[..., None]:
    """For a cached function that is always called with arguments of the same types."""

    def call(*arguments: Any) -> None:
        if not function.overloads:
            signature = tuple(map(typeof, arguments))
            if not _loaded(function, signature):
                with _turn_to_compile(), _lightly_optimised():
                    function.compile(signature)
        function(*arguments)

    return call


def _loaded(function: Any, signature: tuple[Any, ...]) -> bool:
    try:
        with event.install_listener("numba:compile", _OnlyFromCache()):
            function.compile(signature)
    except _NotCachedError:
        return False
    return True


@contextmanager
def _turn_to_compile() -> Iterator[None]:
    """The lock only saves work, as Numba writes its cache atomically. So nobody waits for long."""
    lock = FileLock(Path(tempfile.gettempdir(), f"redescent-{getpass.getuser()}.lock"))
    with ExitStack() as held:
        for seconds, otherwise in (
            (0, f"Waiting up to {LONGEST_WAIT} s for another process to compile the kernel."),
            (LONGEST_WAIT, "The other process has not finished. Compiling the kernel here."),
        ):
            try:
                held.enter_context(lock.acquire(seconds))
                break
            except Timeout:
                print(otherwise, file=sys.stderr, flush=True)
            except OSError:  # a file system without locks
                break
        yield


@contextmanager
def _lightly_optimised() -> Iterator[None]:
    """The code is vectorised and unrolled by hand, so LLVM's attempts would only take time.

    Collecting the compiler's garbage meanwhile would add a tenth to the time.
    """
    level, collecting = vars(config)["OPT"], gc.isenabled()
    vars(config)["OPT"] = type(level)(1)
    binding.set_option("", "-unroll-runtime=false")
    gc.disable()
    try:
        yield
    finally:
        vars(config)["OPT"] = level
        binding.set_option("", "-unroll-runtime=true")
        if collecting:
            gc.enable()
