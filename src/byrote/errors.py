"""The three ways a call can go wrong. Each message names the cause and the next step."""


class ByroteError(Exception):
    exit_code = 1

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message


class Stop(ByroteError):
    """The work cannot safely go on."""


class UsageError(ByroteError):
    """The caller's arguments, inputs or files are wrong."""

    exit_code = 2


class SetupError(ByroteError):
    """The machine lacks something: a browser, a secret, a model key."""

    exit_code = 3
