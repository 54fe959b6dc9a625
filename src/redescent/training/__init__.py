"""From a block of runs to a history."""
