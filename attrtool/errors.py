"""The failures that attrtool reports as a line of text rather than as a traceback."""


class AttrtoolError(Exception):
    """Bad data or a failure. The message names the file or value, the cause and the way out."""


class Interrupted(BaseException):
    """A signal asked the process to stop. Like KeyboardInterrupt, it passes through `except Exception`."""
