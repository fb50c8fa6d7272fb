"""Ask where to save."""

from pathlib import Path

from PyQt6.QtWidgets import QFileDialog, QWidget


def ask_where_to_save(parent: QWidget, title: str, suggestion: str, *suffixes: str) -> Path | None:
    """A name typed without a suffix gets the first, before the dialog asks about overwriting."""
    dialog = QFileDialog(
        parent, title, suggestion, f"{', '.join(suffixes)} ({' '.join(f'*.{s}' for s in suffixes)})"
    )
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suffixes[0])
    chosen = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    return chosen
