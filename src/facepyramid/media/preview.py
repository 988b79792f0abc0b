"""A window that shows frames as they come."""

from PIL import Image

from facepyramid.errors import InputError
from facepyramid.media.grey import Pixels

_LONGEST_SIDE = 1280


class Preview:
    def __init__(self) -> None:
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
        self.is_wanted = True
        self._window.protocol("WM_DELETE_WINDOW", self._dismiss)
        for key in ("q", "<Escape>"):
            self._window.bind(key, self._dismiss)

    def show(self, rgb: Pixels) -> None:
        image = Image.fromarray(rgb)
        image.thumbnail((_LONGEST_SIDE,) * 2, Image.Resampling.NEAREST)
        self._label["image"] = self._photo = self._to_photo(image)  # Tk keeps no reference.
        self._window.update()

    def close(self) -> None:
        self._window.destroy()

    def _dismiss(self, *_: object) -> None:
        self.is_wanted = False
