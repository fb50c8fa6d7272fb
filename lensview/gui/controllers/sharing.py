"""Take the current object elsewhere: clipboard, sky viewers, DS9, or a figure."""

from functools import partial
from pathlib import Path

import numpy as np
from PyQt6.QtCore import QObject, QUrl
from PyQt6.QtGui import QDesktopServices, QImage
from PyQt6.QtWidgets import QApplication, QWidget

from lensview.gui.controllers.viewer import Viewer
from lensview.gui.jobs import run_with_progress
from lensview.gui.widgets.files import ask_where_to_save
from lensview.gui.window import MainWindow
from lensview.io.images.fits_output import file_name, write_image
from lensview.io.remote.ds9 import send_to_ds9
from lensview.model.errors import LensviewError
from lensview.model.stamp import Stamp
from lensview.workflows.team.grader import Grader

_LINKS = {
    "Legacy Survey": "https://www.legacysurvey.org/viewer?ra={ra:.6f}&dec={dec:.6f}&layer=ls-dr10&zoom=16",
    "ESASky": "https://sky.esa.int/esasky/?target={ra:.6f}%20{dec:.6f}&fov=0.02",
    "Aladin": "https://aladin.cds.unistra.fr/AladinLite/?target={ra:.6f}%20{dec:.6f}&fov=0.02",
}
_FIGURE_SCALE = 2


class Sharing(QObject):
    def __init__(self, window: MainWindow, grader: Grader, viewer: Viewer) -> None:
        super().__init__(window)
        self._window, self._grader, self._viewer = window, grader, viewer
        window.commands.connect(
            {name: partial(self._open_link, link) for name, link in _LINKS.items()}
        )
        window.commands.connect(
            {
                "copy id": lambda: self._copy(viewer.view.request.location.id),
                "copy position": lambda: self._copy("{:.6f} {:+.6f}".format(*self._position)),
                "ds9": self._send_to_ds9,
                "save panels": self._save_panels,
            }
        )

    @property
    def _stamp(self) -> Stamp:
        if self._viewer.view.stamp is None:
            raise LensviewError("this object is not on the screen")
        return self._viewer.view.stamp

    @property
    def _position(self) -> tuple[float, float]:
        if not np.isfinite(self._stamp.position).all():
            raise LensviewError("this stamp has no sky coordinates")
        return self._stamp.position

    def _copy(self, text: str) -> None:
        if clipboard := QApplication.clipboard():
            clipboard.setText(text)
            self._window.status.say(f"Copied {text}")

    def _open_link(self, link: str) -> None:
        ra, dec = self._position
        address = link.format(ra=ra, dec=dec)
        if not QDesktopServices.openUrl(QUrl.fromEncoded(address.encode())):
            self._copy(address)

    def _send_to_ds9(self) -> None:
        stamp, residual = self._stamp, self._viewer.view.residual
        path: Path = self._grader.workspace.cache / "ds9" / file_name(stamp.id)
        write_image(
            path,
            stamp.image,
            stamp.sky,
            stamp.unit,
            {"RESIDUAL": residual.image} if residual else {},
        )
        run_with_progress(self._window, "Looking for DS9…", lambda _: send_to_ds9(path))

    def _save_panels(self) -> None:
        name = (
            "panels" if self._grader.preferences.is_blind else Path(file_name(self._stamp.id)).stem
        )
        if path := ask_where_to_save(self._window, "Save the panels", f"{name}.png", "png", "pdf"):
            from lensview.io.plots.figures import picture_figure, save_figure

            save_figure(picture_figure(_picture_of(self._window.panels)), path)
            self._window.status.say(f"Wrote {path}")


def _picture_of(widget: QWidget) -> np.ndarray:
    """RGB, sharper than the screen."""
    image = QImage(widget.size() * _FIGURE_SCALE, QImage.Format.Format_RGBX8888)
    image.setDevicePixelRatio(_FIGURE_SCALE)
    widget.render(image)
    bits = image.constBits()
    assert bits is not None
    return np.frombuffer(bits.asstring(image.sizeInBytes()), np.uint8).reshape(
        image.height(), -1, 4
    )[..., :3]
