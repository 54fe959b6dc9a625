"""Read a module's `torch.fx` graph as the layers of models/networks.py, from its output back."""

import operator
from collections.abc import Iterator
from typing import Any, NamedTuple

import torch
from torch import Tensor, fx, nn
from torch.nn import functional

from redescent.models import networks

ACTIVATIONS = "relu", "tanh", "gelu"
LINEAR, NORM, ADD, LOG_SOFTMAX, RESHAPE = "linear", "batch norm", "add", "log_softmax", "reshape"
RESHAPES = "flatten", "squeeze", "unsqueeze", "view", "reshape", "contiguous", "float"
SPELLINGS: dict[str, list[Any]] = {  # a method is its name, and a function is itself
    LINEAR: [functional.linear],
    "relu": ["relu", "relu_", torch.relu, torch.relu_, functional.relu],
    "tanh": ["tanh", torch.tanh],
    "gelu": [functional.gelu],
    ADD: ["add", torch.add, operator.add],
    LOG_SOFTMAX: ["log_softmax", torch.log_softmax, functional.log_softmax],
    RESHAPE: [*RESHAPES, torch.flatten, torch.squeeze, torch.reshape, functional.dropout],
    "shape": ["size", getattr],
}
ROLES = {target: role for role, targets in SPELLINGS.items() for target in targets}
OPENED = nn.Linear, nn.ReLU, nn.Tanh, nn.GELU, nn.Identity, nn.Dropout, nn.Flatten, nn.LogSoftmax
"""These are traced into, so that a module and its function give the same node."""


class UnfusableError(Exception):
    """It names what the fused kernel does not have."""


class Trace(NamedTuple):
    layers: list[networks.Layer]
    names: dict[str, str]
    """By a tensor's name in the layers, its name in the module's `state_dict`."""
    log_softmax: bool
    """The module applies it to the last layer's outputs."""


class _Tracer(fx.Tracer):
    def is_leaf_module(self, module: nn.Module, name: str) -> bool:
        return type(module) not in OPENED and super().is_leaf_module(module, name)


def read(module: nn.Module, training: bool) -> Trace:
    root = nn.Sequential(module).train(training)  # so that further arguments keep their defaults
    try:
        graph = _Tracer().trace(root)
    except Exception as error:  # a user's code may raise anything
        raise UnfusableError(f"code that torch.fx cannot follow ({error})") from None
    return _Reader(root, graph).trace()


class _Reader:
    def __init__(self, root: nn.Module, graph: fx.Graph) -> None:
        self.root, self.output = root, graph.output_node()
        self.roles: dict[fx.Node, str] = {}
        for node in graph.nodes:
            self.roles[node] = self._role(node)

    def _role(self, node: fx.Node) -> str:
        if node.op == "call_module":
            return self._role_of_module(self.root.get_submodule(str(node.target)))
        if not node.op.startswith("call"):
            return node.op
        name = getattr(node.target, "__name__", str(node.target))
        if node.target is operator.getitem:
            if self.roles.get(self._argument(node, 0)) == "shape":
                return "shape"
            if node.args[1] in ((slice(None), 0), (..., 0)):
                return RESHAPE
            name = "indexing"
        if node.target is functional.dropout and node.kwargs["p"]:
            raise UnfusableError("dropout")
        if node.kwargs.get("approximate") == "tanh":
            raise UnfusableError("GELU's tanh approximation")
        if node.target not in ROLES:
            raise UnfusableError(f"`{name}`")
        return ROLES[node.target]

    def _role_of_module(self, module: nn.Module) -> str:
        if type(module) is not nn.BatchNorm1d:
            raise UnfusableError(f"`{type(module).__name__}`")
        usual = {"eps": networks.NORM_EPSILON, "momentum": networks.NORM_MOMENTUM}
        usual |= {"affine": True, "track_running_stats": True, "training": self.root.training}
        for setting, value in usual.items():
            if getattr(module, setting) != value:
                raise UnfusableError(f"batch norm with `{setting}={getattr(module, setting)}`")
        return NORM

    def _argument(self, node: fx.Node, place: int) -> Any:
        named = [node.kwargs.get(name) for name in ("input", "weight", "bias")]
        return [*node.args, *named[len(node.args) :]][place]

    def _source(self, node: fx.Node, place: int = 0) -> fx.Node:
        """What computed an argument's values. That reshaping leaves them alone is checked later."""
        source = self._argument(node, place)
        if not isinstance(source, fx.Node):
            raise UnfusableError(f"`{self.roles[node]}` of something that is not a layer's output")
        return self._source(source) if self.roles[source] == RESHAPE else source

    def _parts(self, node: fx.Node) -> dict[str, fx.Node]:
        """The nodes of the layer that ends at this one."""
        parts, after = {}, node
        if self.roles[node] in ACTIVATIONS:
            parts["activation"], node = node, self._source(node)
        if self.roles[node] == ADD:
            after, terms = node, [self._source(node, 0), self._source(node, 1)]
            skips = [term for term in terms if self.roles[term] == LINEAR]
            if not skips or any(self.roles[term] not in (LINEAR, NORM) for term in terms):
                raise UnfusableError("a skip connection other than that of `kind: skip`")
            parts["skip"] = min(skips, key=self._source)  # the one that reaches further back
            node = terms[terms[0] is parts["skip"]]
        if self.roles[node] == NORM:
            parts["norm"], node = node, self._source(node)
        if self.roles[node] != LINEAR:
            after = parts.get("norm", after)
            raise UnfusableError(f"`{self.roles[after]}` that does not follow a linear layer")
        return parts | {"linear": node}

    def _tensors(self, node: fx.Node) -> Iterator[tuple[str, str]]:
        """The names of an operation's tensors: in it, and in the root."""
        if self.roles[node] == NORM:
            for name in self.root.get_submodule(str(node.target)).state_dict():
                yield name, f"{node.target}.{name}"
            return
        for place, name in enumerate(("weight", "bias"), 1):
            if (tensor := self._argument(node, place)) is not None:
                if tensor.op != "get_attr":
                    raise UnfusableError(f"a {name} that is computed")
                yield name, tensor.target

    def trace(self) -> Trace:
        node = self._source(self.output)
        if log_softmax := self.roles[node] == LOG_SOFTMAX:
            node = self._source(node)
        found: list[dict[str, fx.Node]] = []
        while node.op != "placeholder":
            found.insert(0, self._parts(node))
            node = self._source(found[0]["linear"])
        if not found or len(found[-1]) > 1:
            raise UnfusableError("an output that is not that of a plain linear layer")
        inputs = [None, *(self._source(parts["linear"]) for parts in found)]
        state, layers = self.root.state_dict(), []
        names: dict[str, str] = {}
        for i, parts in enumerate(found):
            if "skip" in parts and self._source(parts["skip"]) is not inputs[i]:
                raise UnfusableError("a skip connection other than that of `kind: skip`")
            activation = self.roles[parts.pop("activation")] if "activation" in parts else "linear"
            own = {f"{part}.{k}": v for part, at in parts.items() for k, v in self._tensors(at)}
            if not state.keys() >= set(own.values()):
                raise UnfusableError("a weight that is not a parameter")
            layers.append(_layer({name: state[own[name]] for name in own}, activation))
            names |= {f"{i}.{name}": own[name].removeprefix("0.") for name in own}
        return Trace(layers, names, log_softmax)


def _layer(tensors: dict[str, Tensor], activation: str) -> networks.Layer:
    weight = tensors["linear.weight"]
    layer = networks.Layer(
        inputs=weight.shape[-1],
        outputs=len(weight),
        norm="norm.weight" in tensors,
        activation=activation,
        skip_inputs=tensors["skip.weight"].shape[-1] if "skip.weight" in tensors else 0,
        bias="linear.bias" in tensors,
    )
    if layer.skip_inputs and layer.bias != ("skip.bias" in tensors):
        raise UnfusableError("a layer and its skip connection of which only one has a bias")
    if any(tensors[name].shape != shape for name, shape in layer.shapes().items()):
        raise UnfusableError("a weight or bias that is broadcast")
    return layer
