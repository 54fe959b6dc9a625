"""How the suite as a whole stays quick."""

import gc

SLOW_FIRST = (
    "test_engines",
    "test_catalogue",
    "test_staleness",
    "test_snakemake",
    "test_released",
    "test_command",
    "test_torch_engine",
)
"""The first compiles the kernel. A worker takes a whole file, and none should end alone on one."""


def pytest_collection_modifyitems(items):
    order = {name: rank for rank, name in enumerate(SLOW_FIRST)}
    items.sort(key=lambda item: order.get(item.path.stem, len(order)))
    # Each full collection would walk the million objects that PyTorch and the others have loaded.
    gc.collect()
    gc.freeze()
    gc.set_threshold(20_000)
