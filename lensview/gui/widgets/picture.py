"""An image, ready to be painted."""

import numpy as np
from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QImage, QPainter, QTransform


class Picture:
    """It is kept in the screen's own format, which Qt scales several times faster than any other.

    `pixels` are indices into the rows of `colours`, or else RGB. Colours may have an alpha. The
    `area` that it covers is by default its own pixels, with their centres on whole numbers.
    """

    def __init__(
        self, pixels: np.ndarray, colours: np.ndarray | None = None, area: QRectF | None = None
    ) -> None:
        self.pixels = pixels
        self.colours = colours
        height, width = pixels.shape[:2]
        self._area = area or QRectF(-0.5, -0.5, width, height)
        rows = pixels if colours is None else colours
        red, green, blue, *alpha = np.moveaxis(rows.astype(np.uint32), -1, 0)
        words = (alpha[0] if alpha else np.uint32(255)) << 24 | red << 16 | green << 8 | blue
        self._words = (words if colours is None else words.take(pixels)).tobytes()
        form = QImage.Format.Format_ARGB32 if alpha else QImage.Format.Format_RGB32
        self._image = QImage(self._words, width, height, 4 * width, form)  # which borrows them

    def draw(self, painter: QPainter, to_screen: QTransform) -> None:
        painter.save()
        painter.setTransform(to_screen, combine=True)
        painter.drawImage(self._area, self._image)
        painter.restore()
