"""Many modules of one shape as one function, with their tensors stacked along a first axis."""

from collections.abc import Iterable
from functools import partial

import torch
from torch import Tensor, nn
from torch.func import functional_call, stack_module_state, vmap

from redescent.engines.torch.structure import structure
from redescent.errors import InputError


class Stack:
    def __init__(
        self, modules: Iterable[nn.Module], outputs: int, device: torch.device, dtype: torch.dtype
    ) -> None:
        prepared = [_with_all_tensors_registered(module).to(dtype) for module in modules]
        if len({str({k: v.shape for k, v in m.state_dict().items()}) for m in prepared}) > 1:
            raise InputError("the model's tensors must have the same shapes in every run")
        parameters, buffers = stack_module_state(prepared)
        self.parameters = {
            name: p.detach().to(device).requires_grad_(p.requires_grad)
            for name, p in parameters.items()
        }
        self.buffers = {name: buffer.to(device) for name, buffer in buffers.items()}
        self.module, self.outputs = prepared[0].to(device), outputs
        first = structure(self.module)
        self.unlike = {run: m for run, m in enumerate(prepared) if structure(m) != first}
        """The runs whose modules differ from the first in more than their tensors."""
        self.vectorised = not self.unlike
        """Whether the runs go through `vmap` together, or through the module one by one."""

    @property
    def tensors(self) -> dict[str, Tensor]:
        return self.parameters | self.buffers

    def __call__(self, x: Tensor, training: bool) -> Tensor:
        """From inputs of shape (runs, rows, features) to those of shape (runs, rows, outputs)."""
        for module in self.module, *self.unlike.values():
            module.train(training)
        if self.vectorised:
            return vmap(partial(self._call, self.module), randomness="different")(self.tensors, x)
        return torch.stack([self.one_run(run, rows) for run, rows in enumerate(x)])

    def one_run(self, run: int, x: Tensor) -> Tensor:
        # Views of one buffer share a version, so a later run's update would spoil this backward.
        buffers = {name: buffer[run].clone() for name, buffer in self.buffers.items()}
        parameters = {name: p[run] for name, p in self.parameters.items()}
        y = self._call(self.unlike.get(run, self.module), parameters | buffers, x)
        for name, buffer in buffers.items():
            self.buffers[name][run] = buffer.detach()
        return y

    def _call(self, module: nn.Module, tensors: dict[str, Tensor], x: Tensor) -> Tensor:
        after = dict(tensors)
        y = functional_call(module, after, (x.clone(),))  # a module may change its input
        for name in self.buffers:
            if after[name] is not tensors[name]:  # `self.buffer = ...` in `forward`
                tensors[name].copy_(after[name].detach())
        return by_row(y, len(x), self.outputs)


def by_row(y: object, rows: int, outputs: int) -> Tensor:
    """A module's result as (rows, outputs), in which only axes of length 1 may differ."""
    if isinstance(y, Tensor) and [*y.squeeze().shape] == [k for k in (rows, outputs) if k > 1]:
        return y.reshape(rows, outputs)
    found = f"shape {tuple(y.shape)}" if isinstance(y, Tensor) else f"a {type(y).__name__}"
    wanted = "one number a row" if outputs == 1 else f"{outputs} numbers a row"
    raise InputError(f"the model must give {wanted}, not {found} for {rows} rows")


def _with_all_tensors_registered(module: nn.Module) -> nn.Module:
    """A tensor kept as a plain attribute would be the first run's in all runs, and on the CPU."""
    if any(map(nn.parameter.is_lazy, module.parameters())):
        raise InputError("the model has lazy layers; give them their number of inputs")
    if not any(p.requires_grad for p in module.parameters()):
        raise InputError("the model has no parameter to train")
    for part in module.modules():
        for name, value in list(vars(part).items()):
            if isinstance(value, Tensor) and not value.requires_grad:
                delattr(part, name)
                part.register_buffer(name, value)
    return module
