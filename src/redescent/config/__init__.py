"""The settings a user can write. These modules validate, and spell studies out."""
