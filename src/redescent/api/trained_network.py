"""One finished run of a network, as a PyTorch module."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from redescent.api.predictor import Predictor


class TrainedNetwork(nn.Module):
    """`forward` takes numeric inputs and gives targets, both in their own units, or class scores.

    `predict` also takes a DataFrame, and `network` is the module that was trained on scaled values.
    """

    def __init__(self, network: nn.Module, around: Callable[[Callable], Predictor]) -> None:
        super().__init__()
        self.network, predictor = network, around(self._outputs)
        self.encode, self.classes_ = predictor.encode, predictor.classes_
        self.predict, self.predict_proba = predictor.predict, predictor.predict_proba
        self._undo, self._shape = predictor.undo, predictor.samples.targets.shape[2:]
        for name in "input_centre", "input_scale", "centre", "scale":
            # Double precision, in case the values lie far from zero.
            self.register_buffer(name, torch.tensor(getattr(predictor.samples, name)[0]).double())
        self.eval()

    def forward(self, x: Tensor) -> Tensor:
        own = dict(self.named_buffers(recurse=False))
        outputs = self._on_scaled((x - own["input_centre"]) / own["input_scale"])
        y = outputs.reshape(len(x), *self._shape) * own["scale"] + own["centre"]
        return (getattr(torch, self._undo)(y) if self._undo else y).to(x.dtype)

    def _on_scaled(self, x: Tensor) -> Tensor:
        return self.network(x.to(next(self.network.parameters())))

    @torch.no_grad()
    def _outputs(self, x: np.ndarray) -> np.ndarray:
        return self._on_scaled(torch.tensor(x)).numpy(force=True)
