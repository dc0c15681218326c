"""The error that a user can mend."""

from rl_summ.common.credentials import without_credentials


class InputError(ValueError):
    """A mistake in a path, file or setting. The command line prints the message alone and exits with status 2."""

    def __init__(self, message: object) -> None:
        super().__init__(without_credentials(str(message)))
