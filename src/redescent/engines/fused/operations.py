"""What the kernel can be told to do, and the memory in which it does it.

The `work` array holds a row for each unit, and a column for each row of the batch. So vectors run
along the batch: narrow layers waste no lanes, and no pass needs a transpose. It is cut into panels
of PANEL columns, stored one after another, which makes every stride within a panel a constant.
"""

from enum import IntEnum, auto
from typing import NamedTuple

import numpy as np

PANEL = 64
LIVE, INPUTS = 0, PANEL
"""The first rows of `work`. A batch is padded to whole registers. The row LIVE is 1 in its real
columns and 0 in the rest, where every gradient stays zero."""
NONE = -1


class Do(IntEnum):
    LINEAR = auto()
    LINEAR_BACK = auto()
    LINEAR_LEARN = auto()
    READOUT = auto()
    READOUT_BACK = auto()
    NORM = auto()
    NORM_BACK = auto()
    SHALLOW = auto()
    SHALLOW_LEARN = auto()
    TANH = auto()
    GELU = auto()
    SQUARED_ERROR = auto()
    CROSS_ENTROPY = auto()
    MULTIPLY = auto()
    ADD = auto()
    MASK = auto()
    SIGN = auto()
    UPDATE = auto()
    EMIT = auto()


class Operation(NamedTuple):
    kind: Do
    inputs: int = 0
    outputs: int = 0
    # Offsets in `work` of its input and output, and of the loss's gradients by them
    x: int = NONE
    y: int = NONE
    dx: int = NONE
    dy: int = NONE
    scratch: int = NONE
    # Offsets in `state`
    weight: int = NONE
    row_of_tiles: int = 0  # how far apart they are
    bias: int = NONE
    cancelled_bias: int = NONE  # of the linear operation before batch norm
    readout_weight: int = NONE
    readout_bias: int = NONE
    running_statistics: int = NONE  # means, then variances
    # Flags
    adds_to_y: bool = False
    adds_to_dx: bool = False
    relu: bool = False  # is applied to y
    after_relu: bool = False  # which made x
    learns_weight: bool = True
    learns_bias: bool = False
    first_term: bool = True  # of its weights' gradient, to which a penalty adds a second
    last_term: bool = True


ROW = np.dtype([(field, np.int64) for field in Operation._fields])
