"""Writing a file so that it is either whole or absent."""

import errno
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

# `written_whole`, or something that wraps it.
Writing = Callable[[Path], AbstractContextManager[Path]]


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Yield a hidden neighbour of `path` to write to, which replaces `path` on success.
    A link is followed, and a pipe or device is written to as it is."""
    if path.exists() and not path.is_file():
        yield path
        return
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f"{_hidden_name()}{path.suffix}")
    try:
        yield partial
        partial.replace(target)
    except OSError as error:
        is_about_it = str(error.filename).endswith(partial.name)
        if is_about_it or (error.errno in (errno.ENOSPC, errno.EFBIG) and not error.filename):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        with suppress(OSError):  # It is gone already, or was never made.
            partial.unlink()


@contextmanager
def folder_written_whole(path: Path) -> Iterator[Path]:
    """As `written_whole`, for a folder that does not exist yet."""
    if path.exists():
        raise FileExistsError(errno.EEXIST, "exists already; remove it, or name another", str(path))
    partial = path.with_name(_hidden_name())
    partial.mkdir(parents=True)
    try:
        yield partial
        partial.rename(path)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


@contextmanager
def hidden_folder(parent: Path) -> Iterator[Path]:
    """A folder for work in progress. A `parent` that was made for it in vain goes with it."""
    is_new, folder = not parent.exists(), parent / _hidden_name()
    folder.mkdir(parents=True)
    try:
        yield folder
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        if is_new:
            with suppress(OSError):
                parent.rmdir()
        raise
    shutil.rmtree(folder, ignore_errors=True)


def _hidden_name() -> str:
    return f".partial-{os.urandom(6).hex()}"
