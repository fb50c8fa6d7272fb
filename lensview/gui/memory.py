"""What the application remembers between runs, outside any workspace."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from PyQt6.QtCore import QSettings

_MOST_RECENT = 8


def settings() -> QSettings:
    return QSettings(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "lensview", "lensview")


def recent_workspaces() -> list[Path]:
    return [path for path in map(Path, settings().value("recent", [], list)) if path.is_dir()]


def note_opened(workspace: Path) -> None:
    others = [str(path) for path in recent_workspaces() if path != workspace]
    settings().setValue("recent", [str(workspace), *others][:_MOST_RECENT])


def chosen_workspace(inputs: Sequence[Path]) -> Path | None:
    """Where the user once put the workspace of stamps that cannot have one beside them."""
    stored = settings().value(_key(inputs), "", str)
    return Path(stored) if stored and Path(stored).is_dir() else None


def note_chosen(inputs: Sequence[Path], workspace: Path) -> None:
    settings().setValue(_key(inputs), str(workspace))


def _key(inputs: Sequence[Path]) -> str:
    return "workspaces/" + hashlib.sha256(repr(sorted(inputs)).encode()).hexdigest()[:16]
