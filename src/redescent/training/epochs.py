"""The epochs at which a run is recorded."""

import numpy as np

RECORDS = 300
HISTOGRAM_INTERVAL = 500


def recorded_epochs(epochs: int) -> np.ndarray:
    """Every epoch of a short run; of a long one, a geometric series and an even grid."""
    if epochs <= RECORDS:
        return np.arange(1, epochs + 1)
    spaced = [*np.geomspace(1, epochs, RECORDS * 2 // 3), *np.linspace(0, epochs, RECORDS // 2)[1:]]
    return np.union1d(np.rint(spaced).astype(np.int64), snapshot_epochs(epochs))


def snapshot_epochs(epochs: int) -> np.ndarray:
    """Where predictions are kept: 1, 3, 10, 30, … and the last."""
    series = np.outer(10 ** np.arange(len(str(epochs))), [1, 3]).ravel()
    return np.append(series[series < epochs], epochs)


def histogram_epochs(epochs: int) -> np.ndarray:
    """Where weights are kept: the first, every 500th (fewer in a very long run), and the last."""
    interval = HISTOGRAM_INTERVAL * -(-epochs // (20 * HISTOGRAM_INTERVAL))
    return np.union1d([1, epochs], np.arange(interval, epochs, interval)).astype(np.int64)
