"""The epochs at which a run is recorded.

Up to a shorter run's end, a longer run is recorded at no epoch that the shorter one skipped. So
training can go on from a finished run, and end with the same record as in one go.
"""

import numpy as np

RECORDS = 300
HISTOGRAM_INTERVAL, HISTOGRAMS = 500, 20


def _power_of_two(at_least: float) -> int:
    return 1 << (int(np.ceil(at_least)) - 1).bit_length()


def recorded_epochs(epochs: int) -> np.ndarray:
    """Every epoch of a short run. In a long one, the gaps double until they are 1/300 of it."""
    widest, doublings = _power_of_two(epochs / RECORDS), epochs.bit_length()
    per_doubling = 256 // _power_of_two(max(doublings, 16))
    early = np.outer(1 << np.arange(doublings), np.arange(1, 2 * per_doubling)).ravel()
    spaced = np.append(early[early < epochs], np.arange(widest, epochs, widest))
    return np.union1d(spaced, snapshot_epochs(epochs))


def snapshot_epochs(epochs: int) -> np.ndarray:
    """Where predictions are kept: 1, 3, 10, 30, … and the last."""
    series = np.outer(10 ** np.arange(len(str(epochs))), [1, 3]).ravel()
    return np.append(series[series < epochs], epochs)


def histogram_epochs(epochs: int) -> np.ndarray:
    """Where weights are kept: the first, every 500th (fewer in a very long run), and the last."""
    interval = HISTOGRAM_INTERVAL * _power_of_two(epochs / (HISTOGRAMS * HISTOGRAM_INTERVAL))
    return np.union1d([1, epochs], np.arange(interval, epochs, interval)).astype(np.int64)
