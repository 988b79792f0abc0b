"""A window that shows frames as they come."""

import math
import time
from collections.abc import Callable

from PIL import Image

from facepyramid.errors import InputError
from facepyramid.media.images.sampling import Pixels

_LONGEST_SIDE = 1280


class Preview:
    """`dismissed` is called when the user closes it. If `paced`, each frame waits for its time."""

    def __init__(self, dismissed: Callable[[], None], paced: bool) -> None:
        self._start = time.monotonic() if paced else -math.inf
        try:
            import tkinter

            from PIL import ImageTk
        except ImportError as error:
            raise InputError(
                "--show needs Python's tkinter, such as Debian's python3-tk"
            ) from error
        try:
            self._window = tkinter.Tk()
        except tkinter.TclError as error:
            raise InputError.about("--show", error) from error
        self._window.title("facepyramid: q quits")
        self._label, self._to_photo = tkinter.Label(self._window, borderwidth=0), ImageTk.PhotoImage
        self._label.pack()
        self._window.protocol("WM_DELETE_WINDOW", dismissed)
        for key in ("q", "<Escape>"):
            self._window.bind(key, lambda _: dismissed())

    def show(self, rgb: Pixels, seconds: float) -> None:
        time.sleep(max(self._start + seconds - time.monotonic(), 0))
        image = Image.fromarray(rgb)
        image.thumbnail((_LONGEST_SIDE,) * 2, Image.Resampling.NEAREST)
        self._label["image"] = self._photo = self._to_photo(image)  # Tk keeps no reference.
        self._window.update()

    def close(self) -> None:
        self._window.destroy()
