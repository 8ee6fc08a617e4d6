"""Showing frames in a Tk window, which needs no OpenCV built for a desktop."""

import logging
import os
import sys
import time
from typing import TYPE_CHECKING, Any

from edge_color.channels import reorder
from edge_color.video.frame import Frame

if TYPE_CHECKING:
    from edge_color.runtime.result import Result

log = logging.getLogger(__name__)

MAX_BUSY = 0.25  # the share of the loop's time that drawing may take


class Window:
    """Closing it, or pressing Q or Escape, ends the run as Ctrl-C does. Use on the main thread."""

    def __init__(self, root: Any, label: Any, photo_of: Any, linger: bool) -> None:
        self._root, self._label, self._photo_of, self._linger = root, label, photo_of, linger
        self._photo: Any = None
        self._open, self._due = True, 0.0
        root.protocol("WM_DELETE_WINDOW", self._dismiss)
        for key in ("q", "<Escape>"):
            root.bind(key, self._dismiss)

    def _dismiss(self, event: object = None) -> None:
        self._open = False
        self._root.quit()

    def write(self, number: int, frame: Frame, result: "Result") -> None:
        import cv2
        from PIL import Image

        if (start := time.perf_counter()) < self._due:
            return
        height, width = result.image.shape[0], result.image.shape[1] * float(frame.aspect)
        room = self._root.winfo_screenwidth() / width, self._root.winfo_screenheight() / height
        scale = min(1, 0.8 * min(room))
        size = max(1, int(width * scale)), max(1, int(height * scale))
        rgb = reorder(cv2.resize(result.image, size), result.output, "rgb")
        self._photo = self._photo_of(Image.fromarray(rgb))
        self._label.configure(image=self._photo)
        self._root.update()
        self._due = start + (time.perf_counter() - start) / MAX_BUSY
        if not self._open:
            raise KeyboardInterrupt

    def close(self) -> None:
        if self._linger and self._open and self._photo:
            self._root.mainloop()
        self._root.destroy()


def has_display() -> bool:
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY"))


def open_window(title: str, linger: bool) -> Window | None:
    """None where there is no display. With `linger`, the last frame stays until dismissed."""
    if not has_display():
        return None
    try:
        import tkinter

        from PIL import ImageTk
    except ImportError:
        log.warning("No window: Python lacks Tk. Install python3-tk, or watch with --serve 8000.")
        return None
    try:
        root = tkinter.Tk(className="edge-color")
    except tkinter.TclError as error:
        log.info("No window: %s.", error)
        return None
    root.title(title)
    label = tkinter.Label(root, borderwidth=0)
    label.pack()
    return Window(root, label, ImageTk.PhotoImage, linger)
