"""What differs between a CPU and a GPU."""

import gc
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import cache
from getpass import getuser
from itertools import count
from pathlib import Path
from tempfile import gettempdir

import numpy as np
import torch
from filelock import FileLock, Timeout
from torch import Tensor
from torch.backends import cudnn

from redescent.errors import InputError

TrainingStep = Callable[[Tensor, Tensor], Tensor]
WARM_UP_STEPS = 3
PREDICTED_ROWS, PREDICTED_VALUES = 512, 2**24


def find_device(name: str) -> torch.device:
    if name != "cuda":
        return torch.device(name)
    if not torch.cuda.is_available():
        cause = "finds none on this machine" if torch.version.cuda else "was built without CUDA"
        raise InputError(
            f"`device: cuda` needs a GPU, but PyTorch {torch.__version__} {cause}."
            " Set `device: cpu`, or see docs/gpu.md"
        )
    torch.cuda.set_device(card := _claim_card()[0])
    return torch.device("cuda", card)


@cache
def _claim_card() -> tuple[int, FileLock]:
    """The first visible card that the fewest of this user's processes hold. Its lock lasts as
    long as this process, so that jobs side by side spread over the cards."""
    cards, first = torch.cuda.device_count(), torch.cuda.current_device()
    for seat in count():
        card = (first + seat) % cards
        name = f"redescent-{getuser()}-{torch.cuda.get_device_properties(card).uuid}"
        with suppress(Timeout):
            lock = FileLock(Path(gettempdir(), f"{name}-{seat // cards}.lock"), thread_local=False)
            lock.acquire(blocking=False)
            break
    return card, lock


def upload(values: np.ndarray, device: torch.device) -> Tensor:
    """A copy from pinned memory does not wait for the work that the GPU has queued."""
    tensor = torch.from_numpy(values)
    return (tensor.pin_memory() if device.type == "cuda" else tensor).to(device, non_blocking=True)


@contextmanager
def seeded(device: torch.device, key: int) -> Iterator[None]:
    """Draw the device's random numbers from a key, and leave the caller's stream as it was.

    Nor may cuDNN's convolutions add in a changing order, or round their factors to 10 bits.
    """
    on_gpu = device.type == "cuda"
    generator = torch.cuda.default_generators[device.index] if on_gpu else torch.default_generator
    state = generator.get_state()
    generator.manual_seed(key)
    with cudnn.flags(True, deterministic=True, allow_tf32=False) if on_gpu else nullcontext():
        yield
    generator.set_state(state)


def rows_at_a_time(device: torch.device, runs: int, widest: int) -> int:
    """Of a prediction. A CPU wants them in its cache, and a GPU wants few launches."""
    return max(PREDICTED_ROWS, PREDICTED_VALUES // (runs * widest) if device.type == "cuda" else 0)


def replayed(step: TrainingStep, device: torch.device) -> TrainingStep:
    return GraphedStep(step) if device.type == "cuda" else step


@cache
def _side_stream() -> torch.cuda.Stream:
    """One for all ensembles, since cuBLAS keeps a workspace for each stream that it has met."""
    return torch.cuda.Stream()


@dataclass
class _Capture:
    """A graph works on fixed memory: these tensors, the parameters and the optimiser's state."""

    x: Tensor
    y: Tensor
    loss: Tensor
    graph: torch.cuda.CUDAGraph


class GraphedStep:
    """A training step as a CUDA graph for each batch size: one launch instead of hundreds.

    It follows "Whole-network capture" in PyTorch's notes on CUDA. The warm-up steps are real ones,
    so nothing has to be undone. The loss that a call returns is overwritten by the next.
    """

    def __init__(self, step: TrainingStep) -> None:
        self.step, self.stream = step, _side_stream()
        self.calls: dict[int, int] = {}
        self.captures: dict[int, _Capture] = {}

    def __call__(self, x: Tensor, y: Tensor) -> Tensor:
        rows = y.shape[1]
        if rows not in self.captures:
            # The same memory layout as in the graph, and so the same kernels and rounding.
            x, y = (t.clone(memory_format=torch.contiguous_format) for t in (x, y))
            self.calls[rows] = self.calls.get(rows, 0) + 1
            if self.calls[rows] <= WARM_UP_STEPS:
                return self._warm_up(x, y)
            self.captures[rows] = self._capture(x, y)
        capture = self.captures[rows]
        capture.x.copy_(x)
        capture.y.copy_(y)
        capture.graph.replay()
        return capture.loss

    def _warm_up(self, x: Tensor, y: Tensor) -> Tensor:
        """Libraries and the optimiser set themselves up on first use, which a graph must miss."""
        self.stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self.stream), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "This instance was constructed with capturable")
            loss = self.step(x, y)
        torch.cuda.current_stream().wait_stream(self.stream)
        return loss

    def _capture(self, x: Tensor, y: Tensor) -> _Capture:
        gc.collect()  # to free an earlier graph during this capture would be an error
        graph = torch.cuda.CUDAGraph()
        try:
            with torch.cuda.graph(graph, stream=self.stream):
                return _Capture(x, y, self.step(x, y), graph)
        except torch.OutOfMemoryError:
            raise
        except RuntimeError as error:
            raise InputError(
                "the model cannot be captured in a CUDA graph. Its `forward` must not copy between"
                f" the CPU and the GPU: keep constants in buffers. PyTorch says: {error}"
            ) from error
