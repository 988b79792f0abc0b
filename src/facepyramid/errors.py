"""The one exception that bad input raises."""

from os import PathLike
from typing import Self


class InputError(ValueError):
    """A file, array or setting cannot be used. The message is one line: the input, then why."""

    @classmethod
    def about(cls, path: str | PathLike[str], error: Exception) -> Self:
        """Restate a library's error about a file."""
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        return cls(f"{path}: {cause.splitlines()[0]}")
