"""Ask for a file to save or to open."""

from pathlib import Path

from PyQt6.QtWidgets import QFileDialog, QWidget

from lensview.model.errors import Cancelled


def ask_where_to_save(parent: QWidget, title: str, suggestion: str, *suffixes: str) -> Path:
    """Ask for a file name. One typed without a suffix gets the first of `suffixes`.

    Raises `Cancelled` if the user gives up.
    """
    patterns = " ".join(f"*.{suffix}" for suffix in suffixes)
    dialog = QFileDialog(parent, title, suggestion, f"{', '.join(suffixes)} ({patterns})")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suffixes[0])
    chosen = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    if chosen is None:
        raise Cancelled
    return chosen


def ask_for_file(parent: QWidget, title: str, pattern: str = "") -> Path:
    if name := QFileDialog.getOpenFileName(parent, title, "", pattern)[0]:
        return Path(name)
    raise Cancelled
