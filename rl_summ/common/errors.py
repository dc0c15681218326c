"""The error that a user can mend."""


class InputError(ValueError):
    """A mistake in a path, file or setting. The command line prints the message alone and exits with status 2."""
