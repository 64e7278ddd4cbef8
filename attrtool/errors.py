"""The failures that attrtool reports as a line of text rather than as a traceback."""


class AttrtoolError(Exception):
    """Bad data or a failure. The message names the file or value, the cause and the way out."""


class Interrupted(BaseException):
    """A signal asked the process to stop. Like KeyboardInterrupt, it passes through `except Exception`."""


class UsageError(AttrtoolError):
    """Options or arguments that don't go together."""


class Incomplete(AttrtoolError):
    """A stage has failed, but its `result` is worth saving."""

    def __init__(self, message: str, result: object) -> None:
        super().__init__(message)
        self.result = result
