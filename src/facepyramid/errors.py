"""The one exception that bad input raises, and how its message names the input."""

import re
from os import PathLike
from typing import Self

# One slash will do, because a `Path` has merged the two. One letter would be a drive.
ADDRESS = re.compile(r"([a-z][a-z0-9+.-]+):[/\\]+([^/\\?#]*)(.*)", re.IGNORECASE | re.DOTALL)


class InputError(ValueError):
    """A file, array or setting cannot be used. The message is one line: the input, then why."""

    @classmethod
    def about(cls, path: str | PathLike[str], error: Exception) -> Self:
        """Restate a library's error about a file."""
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        return cls(f"{shown(path)}: {cause.splitlines()[0]}")


def shown(source: object) -> str:
    """An address is cut to its scheme and host, because the rest may hold a password or a key."""
    if not (address := ADDRESS.match(str(source))):
        return str(source)
    scheme, authority, rest = address.groups()
    if "@" in rest:  # The authority may then be the start of `user:pass/word@host`.
        host = re.match(r"[\w.-]*", authority)
    else:
        authority = re.split(r"[&;]\w+=", authority)[0].rpartition("@")[2]
        host = re.match(r"(\[[\da-fA-F:]*\]|[\w.-]*)(:\d+$)?", authority)
    return f"{scheme}://{host and host[0]}"
