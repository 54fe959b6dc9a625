"""Train all of a task's runs at once, on parameters stacked along a first axis."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.func import functional_call, stack_module_state, vmap

from redescent.config.models import Trained
from redescent.engines.batches import batch_edges, shuffle, shuffle_unit
from redescent.engines.ensemble import ADAM_EPSILON, Task
from redescent.engines.torch.network import build
from redescent.errors import InputError


class TorchEnsemble:
    def __init__(self, model: Trained, task: Task, dtype: torch.dtype = torch.float32) -> None:
        self.task, self.training = task, task.training
        self.inputs = {name: torch.tensor(x, dtype=dtype) for name, x in task.inputs.items()}
        self.targets = torch.tensor(task.targets, dtype=dtype)
        features = task.inputs["train"].shape[2]
        modules = [build(model, features, key).to(dtype) for key in task.init_keys]
        self.module = modules[0]
        self.parameters, self.buffers = stack_module_state(modules)
        self.n_parameters = sum(p.numel() for p in self.module.parameters())
        self.optimizer = self._optimizer()

    def _optimizer(self) -> torch.optim.Optimizer:
        """Both optimisers treat each entry alone, so one of them serves the whole stack."""
        training, tensors = self.training, list(self.parameters.values())
        rate, decay = training.learning_rate, training.weight_decay
        if training.optimizer == "adam":
            return torch.optim.Adam(tensors, rate, training.betas, ADAM_EPSILON, decay, fused=True)
        return torch.optim.SGD(tensors, rate, training.momentum, weight_decay=decay)

    def _one_run(self, tensors: dict[str, Tensor], x: Tensor) -> Tensor:
        y = functional_call(self.module, tensors, (x,))
        if y.numel() != len(x):
            raise InputError(f"the model must give one number a row, not shape {tuple(y.shape)}")
        return y.reshape(len(x))

    def _forward(self, x: Tensor, training: bool) -> Tensor:
        self.module.train(training)
        return vmap(self._one_run, randomness="different")(self.parameters | self.buffers, x)

    def _input_gradient_norm(self, x: Tensor) -> Tensor:
        """Equation (6)'s mean L1 norm, in evaluation mode, where batch norm mixes no rows."""
        x = x.detach().requires_grad_()
        (slope,) = torch.autograd.grad(self._forward(x, False).sum(), x, create_graph=True)
        return slope.abs().sum(2).mean(1)

    def _step(self, x: Tensor, y: Tensor) -> Tensor:
        loss = mse = (self._forward(x, True) - y).square().mean(1)
        if self.training.gradient_penalty:
            loss = mse + self.training.gradient_penalty * self._input_gradient_norm(x)
        self.optimizer.zero_grad()
        loss.sum().backward()
        self.optimizer.step()
        return mse.detach()

    def _shuffled(self, epoch: int) -> tuple[Tensor, Tensor]:
        x, y = self.inputs["train"], self.targets
        if not (unit := shuffle_unit(self.training, y.shape[1])):
            return x, y
        order = np.empty(y.shape, np.int64)
        for rows, key in zip(order, self.task.order_keys, strict=True):
            shuffle(rows, unit, np.uint64(key), epoch)
        index = torch.arange(len(y))[:, None], torch.from_numpy(order)
        return x[index], y[index]

    def train(self, first: int, last: int) -> np.ndarray:
        n = self.targets.shape[1]
        sizes = np.diff(batch_edges(self.training, n)).tolist()
        with torch.random.fork_rng(devices=[]):
            for epoch in range(first, last + 1):
                # For dropout in a user's module, so that a resumed run repeats it.
                torch.default_generator.manual_seed(self.task.order_keys[0] ^ epoch)
                x, y = self._shuffled(epoch)
                batches = zip(x.split(sizes, 1), y.split(sizes, 1), sizes, strict=True)
                losses = [self._step(x, y) * size for x, y, size in batches]
        return (torch.stack(losses).double().sum(0) / n).numpy()

    @torch.no_grad()
    def predict(self, inputs: str, runs: np.ndarray) -> np.ndarray:
        chunks = [self._forward(x, False) for x in self.inputs[inputs].split(512, 1)]
        return torch.cat(chunks, 1).numpy()[runs]

    def moment_norms(self) -> np.ndarray:
        first = "exp_avg" if self.training.optimizer == "adam" else "momentum_buffer"
        norms = torch.zeros(len(self.targets), 2, dtype=torch.float64)
        for state in self.optimizer.state.values():
            for i, name in enumerate((first, "exp_avg_sq")):
                if state.get(name) is not None:
                    norms[:, i] += state[name].reshape(len(norms), -1).double().norm(dim=1)
        return (norms / len(self.parameters)).numpy()

    def weights(self) -> np.ndarray:
        matrices = [p.detach().flatten(1) for p in self.parameters.values() if p.ndim > 2]
        return torch.cat([self.targets[:, :0], *matrices], 1).numpy()

    @torch.no_grad()
    def inactive_share(self) -> np.ndarray:
        relus = [module for module in self.module.modules() if isinstance(module, nn.ReLU)]
        if not relus:
            return np.full(len(self.targets), np.nan)
        active: list[Tensor] = []
        hooks = [
            relu.register_forward_hook(lambda _, __, y: active.append((y > 0).any(0).flatten()))
            for relu in relus
        ]
        self.module.eval()
        for run, x in enumerate(self.inputs["train"]):
            self._one_run({k: v[run] for k, v in (self.parameters | self.buffers).items()}, x)
        for hook in hooks:
            hook.remove()
        return 1 - torch.cat(active).reshape(len(self.targets), -1).double().mean(1).numpy()

    def state(self) -> dict[str, np.ndarray]:
        tensors = {f"module/{k}": v for k, v in (self.parameters | self.buffers).items()}
        for index, moments in self.optimizer.state_dict()["state"].items():
            tensors |= {f"{index}/{k}": v for k, v in moments.items() if v is not None}
        return {name: tensor.detach().numpy() for name, tensor in tensors.items()}

    @torch.no_grad()
    def restore(self, state: dict[str, np.ndarray]) -> None:
        saved = self.optimizer.state_dict()
        for name, values in state.items():
            owner, key = name.split("/")
            if owner == "module":
                (self.parameters | self.buffers)[key].copy_(torch.tensor(values))
            else:
                saved["state"].setdefault(int(owner), {})[key] = torch.tensor(values)
        self.optimizer.load_state_dict(saved)
