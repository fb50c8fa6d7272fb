"""Hand a FITS file to DS9."""

import shutil
import subprocess
import threading
from pathlib import Path

from lensview.model.errors import LensviewError


def send_to_ds9(path: Path) -> None:
    """Send the file to a DS9 that is listening on SAMP, or else start a new DS9 with it."""
    if _sent_by_samp(path):
        return
    if not (program := shutil.which("ds9")):
        raise LensviewError("DS9 was not found; start it, and connect it with File > SAMP")
    viewer = subprocess.Popen(
        [program, "-multiframe", str(path)], stderr=subprocess.DEVNULL, start_new_session=True
    )
    threading.Thread(target=viewer.wait, daemon=True).start()


def _sent_by_samp(path: Path) -> bool:
    from pyvo import samp

    client = samp.SAMPIntegratedClient(name="lensview", callable=False)
    try:
        client.connect()
    except (samp.SAMPHubError, OSError):
        return False
    try:
        message = {
            "samp.mtype": "image.load.fits",
            "samp.params": {"url": path.as_uri(), "name": path.stem},
        }
        return bool(client.notify_all(message))
    finally:
        client.disconnect()
