"""The one error that users can fix."""


class InputError(ValueError):
    """Bad input or usage. The message names the cause and the remedy; the exit code is 2."""
