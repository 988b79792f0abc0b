"""`.pts` files, as in 300-W: one face's points in each, beside a picture of the same name."""

import re
from collections import defaultdict
from pathlib import Path

from facepyramid.data.formats import sheets
from facepyramid.data.formats.labels import LabelledPicture, Row, face_of, plain_details
from facepyramid.data.formats.markup import BY_COUNT, KNOWN_COUNTS, UNLABELLED, Markup
from facepyramid.data.formats.splits import Assigned, split_named
from facepyramid.errors import InputError
from facepyramid.media.images.pictures import is_picture_name

PATTERN = "**/*.[pP][tT][sS]"
_ORIGIN = 1 + 1j  # They count pixels from 1, as MATLAB does.


def read_pts(folder: Path) -> list[Assigned]:
    """A folder's name, such as `trainset`, tells the split. `a_2.pts` is a further face in `a.jpg`
    where there is no `a_2.jpg`. The points may also lie in a folder of their own."""
    by_stem = defaultdict(list)
    for picture in filter(is_picture_name, sheets.files(folder, "**/*")):
        by_stem[picture.stem.lower()].append(picture)
    faces: dict[Path, list[Row]] = defaultdict(list)
    firsts: dict[Markup, Path] = {}
    for file in sheets.files(folder, PATTERN):
        stem = file.stem.lower()
        named = by_stem.get(stem) or by_stem.get(re.sub(r"_\d+$", "", stem), [])
        near = [each for each in named if each.parent == file.parent]
        if not near and len(named) != 1:
            raise InputError(f"{file}: there is no picture of that name beside it")
        picture, (markup, row) = (near or named)[0], _face(file)
        firsts.setdefault(markup, file)
        if len(firsts) > 1:
            raise InputError(f"{file}: has other points than {next(iter(firsts.values()))}")
        faces[picture].append(row)
    return [
        (
            split_named(str(picture.parent.relative_to(folder))),
            LabelledPicture.of(picture, rows, markup=markup),
        )
        for picture, rows in faces.items()
    ]


def _face(file: Path) -> tuple[Markup, Row]:
    """The header and the braces are optional. A point at (-1, -1) is unlabelled."""
    points, declared = [], None
    for line, text in sheets.lines(file):
        if count := re.fullmatch(r"n_points\s*:\s*(\d+)", text.lower()):
            declared = int(count[1])
        elif (words := text.strip("{}").split()) and not text.lower().startswith("version"):
            try:
                x, y = map(sheets.number, words)
            except ValueError as error:
                raise InputError(f"{file}, line {line}: expected x and y, as in 12.5 30") from error
            points.append(UNLABELLED if x == y == -1 else complex(x, y) - _ORIGIN)
    try:
        if declared not in (None, len(points)):
            raise ValueError(f"n_points is {declared}, but {len(points)} follow")
        if not (markup := BY_COUNT.get(len(points))):
            raise ValueError(
                f"the eyes are known among {KNOWN_COUNTS} points, but not among {len(points)}; "
                "give these names in a faces.csv"
            )
        face = face_of(markup.arranged(points))
        if not abs(face[1] - face[0]) > 0:
            raise ValueError("a face needs both eyes")
    except ValueError as error:
        raise InputError(f"{file}: {error}") from error
    return markup, (face, plain_details(1).view(float).tolist())
