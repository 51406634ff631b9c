"""Failures that a user can correct. Each message says what to do."""

MAX_DESCRIPTION_LENGTH = 200


class InkgradeError(Exception):
    """Unusable arguments, key, model or exam directory."""

    exit_code = 2

    @property
    def message(self) -> str:
        """The text as it was raised. Unlike `str(error)`, it keeps a Message's code and parameters."""
        return self.args[0] if self.args and isinstance(self.args[0], str) else str(self)


class UnreadableFileError(InkgradeError):
    """One input file cannot be read. The other files still can."""

    exit_code = 3


def describe_exception(error: BaseException) -> str:
    """Return the type and text of an unexpected `error`, short enough to store and to show to a user."""
    text = f"{type(error).__name__}: {error}".removesuffix(": ")[:MAX_DESCRIPTION_LENGTH]
    return text.encode(errors="backslashreplace").decode()
