"""Two ways to train the same network."""
