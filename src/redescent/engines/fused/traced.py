"""A user's module on the fused engine, from the initial weights that it gives itself."""

from collections.abc import Iterator

import numpy as np

from redescent.config.networks import Module
from redescent.engines.ensemble import Ensemble, Task
from redescent.engines.fused.ensemble import FusedLayers
from redescent.engines.torch.ensemble import TorchEnsemble
from redescent.engines.torch.fx_graph import UnfusableError
from redescent.engines.torch.network import build
from redescent.engines.torch.structure import structure
from redescent.engines.torch.tracing import trace


class TracedEnsemble(FusedLayers):
    def __init__(self, model: Module, task: Task) -> None:
        _, n, features = task.inputs["train"].shape
        found, traced_structure = trace(model, features, task.outputs, task.training)
        if task.training.rows_per_batch(n) < 2 and any(layer.norm for layer in found.layers):
            raise UnfusableError("batch norm of one row")  # PyTorch refuses it too, and says so
        self.names = found.names

        def initial() -> Iterator[dict[str, np.ndarray]]:
            for key in task.init_keys:
                module = build(model, features, key, task.outputs)
                if structure(module) != traced_structure:
                    raise UnfusableError("layers or settings that differ between runs")
                state = module.state_dict()
                yield {ours: state[theirs].float().numpy() for ours, theirs in self.names.items()}

        super().__init__(found.layers, initial(), task)

    def tensors(self, run: int) -> dict[str, np.ndarray]:
        """Under the names of the module's own `state_dict`."""
        return {self.names[name]: values for name, values in super().tensors(run).items()}


def ensemble(model: Module, task: Task) -> Ensemble:
    """The planner has traced one run's module. If another differs from it, all go to `torch`."""
    try:
        return TracedEnsemble(model, task)
    except UnfusableError:
        return TorchEnsemble(model, task)
