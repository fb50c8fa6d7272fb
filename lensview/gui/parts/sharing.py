"""Take the current object elsewhere: the clipboard, a sky viewer, TOPCAT, Aladin or DS9."""

from functools import partial

import numpy as np
from PyQt6.QtCore import QUrl
from PyQt6.QtGui import QDesktopServices
from PyQt6.QtWidgets import QApplication, QWidget

from lensview.gui.actions import Actions
from lensview.model.errors import LensviewError
from lensview.model.stamp import Stamp
from lensview.workflows.inspection.inspection import Inspection
from lensview.workflows.inspection.linking import Linking

_LINKS = {
    "Legacy Survey": "https://www.legacysurvey.org/viewer?ra={ra:.6f}&dec={dec:.6f}&layer=ls-dr10&zoom=16",
    "ESASky": "https://sky.esa.int/esasky/?target={ra:.6f}%20{dec:.6f}&fov=0.02",
    "Aladin": "https://aladin.cds.unistra.fr/AladinLite/?target={ra:.6f}%20{dec:.6f}&fov=0.02",
}


class Sharing:
    def __init__(self, inspection: Inspection, commands: Actions, _: QWidget) -> None:
        self._inspection = inspection
        linking = Linking(inspection)
        commands.follow({"point": lambda: linking.is_pointing})
        commands.connect({name: partial(self._open_link, link) for name, link in _LINKS.items()})
        commands.connect(
            {
                "copy id": lambda: self._copy(inspection.title),
                "copy position": lambda: self._copy("{:.6f} {:+.6f}".format(*self._position)),
                "ds9": lambda: linking.show_in_ds9(self._stamp),
                "topcat": linking.send_list,
                "point": linking.toggle_pointing,
            }
        )

    @property
    def _stamp(self) -> Stamp:
        if self._inspection.view.stamp is None:
            raise LensviewError("this object is not on the screen")
        return self._inspection.view.stamp

    @property
    def _position(self) -> tuple[float, float]:
        if not np.isfinite(self._stamp.position).all():
            raise LensviewError("this stamp has no sky coordinates")
        return self._stamp.position

    def _copy(self, text: str) -> None:
        if clipboard := QApplication.clipboard():
            clipboard.setText(text)
            self._inspection.events.say(f"Copied {text}")

    def _open_link(self, link: str) -> None:
        ra, dec = self._position
        address = link.format(ra=ra, dec=dec)
        if not QDesktopServices.openUrl(QUrl.fromEncoded(address.encode())):
            self._copy(address)
