"""Load a function from Numba's cache, or let one process compile it while the others wait."""

import getpass
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from numba import config, typeof
from numba.core import event

LONGEST_WAIT = 60  # seconds


class _NotCachedError(Exception):
    pass


class _OnlyFromCache(event.Listener):
    """Numba announces a compilation only after it has searched its cache."""

    def on_start(self, event: event.Event) -> None:
        raise _NotCachedError

    def on_end(self, event: event.Event) -> None:
        pass


def compiled_once(function: Any) -> Callable[..., None]:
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
        yield


@contextmanager
def _lightly_optimised() -> Iterator[None]:
    """The code is vectorised by hand. LLVM's higher levels only take longer to compile it."""
    level = vars(config)["OPT"]
    vars(config)["OPT"] = type(level)(1)
    try:
        yield
    finally:
        vars(config)["OPT"] = level
