"""A user's table: `prepare` reads and encodes it once, and `population` samples the result."""
