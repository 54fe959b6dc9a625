"""The settings a user can write. These modules validate; they compute no result."""
