"""Label files as people save them: text, tables from spreadsheets, and numbers."""

import csv
import io
import math
import os
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from facepyramid.errors import InputError

File = Path | zipfile.Path

_PROBES = 20


def content(path: File) -> bytes:
    try:
        return path.read_bytes()
    except (OSError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError.about(str(path), error) from error


def text(path: File) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(content(path)), "utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from error


def lines(path: File) -> Iterator[tuple[int, str]]:
    """Those that are not blank, with their numbers."""
    numbered = enumerate(text(path).splitlines(), 1)
    return ((line, own.strip()) for line, own in numbered if own.strip())


def files(folder: Path, pattern: str) -> list[Path]:
    """In order, and without hidden ones, as macOS and Jupyter add."""
    found = ((path, path.parts[len(folder.parts) :]) for path in folder.glob(pattern))
    return sorted(path for path, own in found if not any(part[0] == "." for part in own))


def located(names: Sequence[str], folders: Sequence[Path]) -> list[Path]:
    """The files that a label file names, from the first of the folders that leads to any."""
    names = [name.replace("\\", "/") for name in names]
    probes = names[:: len(names) // _PROBES + 1]
    leading = (each for each in folders if any(_from(each, name).exists() for name in probes))
    folder = next(leading, None) or next(filter(Path.is_dir, folders))
    return [_from(folder, name) for name in names]


def _from(folder: Path, name: str) -> Path:
    """`../` may lead out of a folder that was never made."""
    is_unmade = name.startswith("../") and not folder.is_dir()
    return Path(os.path.normpath(folder / name)) if is_unmade else folder / name


def columns(path: File, required: Sequence[str]) -> list[str]:
    return _find_header(path, io.StringIO(text(path)).readlines(), required)[2]


def rows(path: File, required: Sequence[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Line numbers and cells by column, from the header on. The header shows the delimiter."""
    lines = io.StringIO(text(path)).readlines()
    start, delimiter, header = _find_header(path, lines, required)
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            line, cells = start + reader.line_num, [cell.strip() for cell in cells]
            if not any(cells):
                continue
            if any(cells[len(header) :]) or any(header[len(cells) :]):
                raise InputError(
                    f"{path}, line {line}: {len(cells)} cells under {len(header)} columns"
                )
            row = dict(zip(header, cells, strict=False))
            if empty := [name for name in required if not row[name]]:
                raise InputError(f"{path}, line {line}: {empty[0]} is empty")
            yield line, row
    except csv.Error as error:
        raise InputError(f"{path}, line {start + reader.line_num}: {error}") from error


def _find_header(
    path: File, lines: list[str], required: Sequence[str]
) -> tuple[int, str, list[str]]:
    for at, line in enumerate(lines, 1):
        for delimiter in ",;\t":
            names = (cell.strip(' "\n\t').lower() for cell in line.split(delimiter))
            header = [name.replace(" ", "_").replace("-", "_") for name in names]
            if required[0] not in header or len(header) == 1:
                continue
            if missing := [name for name in required if name not in header]:
                raise InputError(f"{path}, line {at}: no column {', '.join(missing)}")
            if twice := [name for name in header if name and header.count(name) > 1]:
                raise InputError(f"{path}, line {at}: two columns are called {twice[0]}")
            return at, delimiter, header
    raise InputError(f"{path}: no header line with the columns {', '.join(required)}")


def number(cell: str, is_small: bool = False) -> float:
    """`is_small` says that it cannot be in the thousands."""
    whole, comma, decimals = cell.partition(",")
    # "1,234" is a thousand in one country and about one in another.
    ambiguous = comma and len(decimals) == 3 and len(whole) == 1 and whole != "0"
    value = float(cell.replace(",", "."))
    if (ambiguous and not is_small) or not math.isfinite(value):
        raise ValueError(cell)
    return value
