"""Every random stream, derived from its identity and nothing else."""

import hashlib
import json

import numpy as np


def key(seed: int, purpose: str, *identity: str | int) -> int:
    """A 64-bit number that depends on the arguments alone."""
    text = json.dumps([seed, purpose, *identity], default=int)
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8])


def stream(seed: int, purpose: str, *identity: str | int) -> np.random.Generator:
    return np.random.default_rng(key(seed, purpose, *identity))
