"""What makes up a module, apart from its tensors' values, in a form that can be compared."""

from types import CellType, FunctionType
from typing import Any

import numpy as np
from torch import Tensor, nn

DEEPEST = 4  # lists and closures may hold themselves


def structure(module: nn.Module) -> list[Any]:
    """Equal for two runs' modules, unless a random choice went into more than their tensors."""
    return [
        (type(part).__qualname__, _described(type(part).forward), _described(vars(part)))
        for part in module.modules()
    ]


def _described(value: Any, depth: int = 0) -> Any:
    match value:
        case None | int() | float() | str():
            return value
        case _ if depth > DEEPEST:
            return None
        case dict():  # hooks are kept under serial numbers
            return [(isinstance(k, str) and k, _described(v, depth + 1)) for k, v in value.items()]
        case list() | tuple():
            return [_described(item, depth + 1) for item in value]
        case FunctionType():
            held = [cell.cell_contents for cell in value.__closure__ or () if cell != CellType()]
            return value.__code__, _described(held, depth)
        case Tensor():
            return nn.parameter.is_lazy(value) or (value.shape, value.requires_grad)
        case np.ndarray() | np.generic():
            return value.tobytes()
    return getattr(value, "__qualname__", type(value).__qualname__)
