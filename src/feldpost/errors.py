"""Errors that a user can act on. Their message says what to do, and the CLI shows it with no traceback."""


class FeldpostError(Exception):
    """The job could not be done."""

    exit_code = 1


class UsageError(FeldpostError, ValueError):
    """An argument or a setting is wrong."""

    exit_code = 2


class UnreadableScanError(FeldpostError):
    """A file that should be a picture cannot be decoded; it becomes a `failed` row."""


class NotAPictureError(FeldpostError):
    """A file is no picture and does not claim to be one; it becomes a `skipped` row."""


class StageFailedError(FeldpostError):
    """A pipeline stage stopped, and has said why itself."""

    def __init__(self, what: str, exit_code: str) -> None:
        super().__init__(f"Training stopped: {what}. Finished work is kept for the next run.")
        self.exit_code = UsageError.exit_code if exit_code == "2" else FeldpostError.exit_code
