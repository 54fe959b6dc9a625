"""One step of training, for all runs of a stack: the loss, its gradient and the optimiser."""

import torch
from torch import Tensor

from redescent.config.training import Training
from redescent.engines.ensemble import ADAM_EPSILON
from redescent.engines.torch.stack import Stack


class Learner:
    """Inputs are of shape (runs, rows, features), and targets of shape (runs, rows, outputs)."""

    def __init__(self, stack: Stack, training: Training, device: torch.device) -> None:
        self.stack, self.training = stack, training
        on_gpu, rate = device.type == "cuda", training.learning_rate
        # Each optimiser treats every entry alone, so one of them serves the whole stack.
        tensors, decay = list(stack.parameters.values()), training.weight_decay
        self.optimizer: torch.optim.Optimizer
        if training.optimizer == "sgd":  # fused, it needs the same parameters in use at each step
            self.optimizer = torch.optim.SGD(
                tensors, rate, training.momentum, weight_decay=decay, fused=stack.vectorised
            )
        else:
            kind = torch.optim.AdamW if training.optimizer == "adamw" else torch.optim.Adam
            graphed = on_gpu and stack.vectorised
            self.optimizer = kind(
                tensors, rate, training.betas, ADAM_EPSILON, decay, fused=True, capturable=graphed
            )
        # A CUDA graph would freeze a number, but reads a tensor anew. CUDA wants it in float32.
        dtype = torch.float32 if on_gpu else torch.float64
        self.optimizer.param_groups[0]["lr"] = torch.tensor(rate, dtype=dtype, device=device)

    def begin(self, epoch: int) -> None:
        self.optimizer.param_groups[0]["lr"].fill_(self.training.rates(epoch, epoch).item())

    def step(self, x: Tensor, y: Tensor) -> Tensor:
        self.optimizer.zero_grad()
        objective, loss = losses(self.stack, self.training, x, y)
        objective.sum().backward()
        self.optimizer.step()
        return loss.detach()


def losses(stack: Stack, training: Training, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    """What each run minimises, and its loss without the penalty."""
    outputs = stack(x, training=True)
    if training.loss == "cross_entropy":
        loss = -(y * outputs.log_softmax(2)).sum(2).mean(1)
    else:
        loss = (outputs - y).square().mean((1, 2))
    if training.gradient_penalty:
        return loss + training.gradient_penalty * _input_gradient_norm(stack, x), loss
    return loss, loss


def _input_gradient_norm(stack: Stack, x: Tensor) -> Tensor:
    """Equation (6)'s mean L1 norm, in evaluation mode, where batch norm mixes no rows."""
    assert stack.outputs == 1
    x = x.detach().requires_grad_()
    (slope,) = torch.autograd.grad(stack(x, training=False).sum(), x, create_graph=True)
    return slope.abs().sum(2).mean(1)
