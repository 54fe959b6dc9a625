"""The one exception that users are meant to see."""


class InputError(ValueError):
    """A fault in the user's config, table or code. Its message is shown without a traceback."""
