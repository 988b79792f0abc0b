"""The part of a set that a text file names, such as the pictures that settings are chosen on."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Protocol, TypeVar

from facepyramid.data.formats import sheets
from facepyramid.errors import InputError


class _Stored(Protocol):
    @property
    def path(self) -> sheets.File: ...


_Picture = TypeVar("_Picture", bound=_Stored)


def listed(pictures: Sequence[_Picture], listing: Path | None) -> list[_Picture]:
    """Those whose path ends as a line of the `listing` does; without one, all. A line that names
    none of them is passed over, so that one list serves any part of a set."""
    if not listing:
        return list(pictures)
    names = {_parts(line.strip(' \t"')) for line in sheets.text(listing).splitlines()}

    def is_listed(picture: _Picture) -> bool:
        parts = _parts(str(picture.path))
        return any(parts[first:] in names for first in range(len(parts)))

    if not (chosen := list(filter(is_listed, pictures))):
        raise InputError(f"{listing}: names none of the set's pictures; give one name a line")
    return chosen


def _parts(path: str) -> tuple[str, ...]:
    return PurePosixPath(path.replace("\\", "/")).parts
