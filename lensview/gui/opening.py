"""Open stamps for grading, asking the user where that is needed."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from PyQt6.QtWidgets import QFileDialog, QWidget

from lensview.gui import memory
from lensview.gui.loop import QtLoop
from lensview.gui.widgets.labels import ask, sentence, tell
from lensview.gui.widgets.roles_dialog import RolesDialog
from lensview.io.workspace.folder import UnwritableWorkspace, is_workspace
from lensview.model.errors import AmbiguousLayout, Cancelled, LooksLikeTile
from lensview.model.reading import UnclearRoles
from lensview.model.stamp import MAX_SIDE_PX
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.survey.survey import as_paths, default_workspace, open_survey
from lensview.workflows.team.grader import Grader


@dataclass(frozen=True)
class OpenRequest:
    paths: tuple[Path, ...] = ()
    grader: str | None = None
    choices: dict[str, Any] = field(default_factory=dict)  # keywords of `open_survey`
    demo: bool = False
    preferences: dict[str, Any] = field(default_factory=dict)  # the grader's, to overrule

    @classmethod
    def again(cls, grader: Grader) -> "OpenRequest":
        """A request to open the same stamps again, as their files are now."""
        folder = grader.workspace.folder
        paths = tuple(filter(Path.exists, grader.survey.inputs))
        if grader.survey.is_whole or not paths:
            return cls((folder,))
        return cls(paths, choices={"workspace": folder})

    def choosing(self, **choices: Any) -> "OpenRequest":
        return replace(self, choices=self.choices | choices)


def open_for_grading(request: OpenRequest, parent: QWidget | None = None) -> Grader:
    """Raises `LensviewError`, or `Cancelled` if the user gives up."""
    is_named = bool(request.choices.get("workspace"))
    if not is_named and (earlier := memory.chosen_workspace(as_paths(request.paths))):
        request = request.choosing(workspace=earlier)
    request = request.choosing(refuse_tiles=True)
    while True:
        inputs = as_paths(request.paths)
        try:
            grader = _open_with_progress(request, parent)
        except AmbiguousLayout as doubt:
            answers = {
                f"{doubt.count} bands of one object": "bands",
                f"{doubt.count} objects": "objects",
            }
            question = f"{doubt.path} holds {doubt.count} images, and does not say what they are."
            request = request.choosing(planes=ask(parent, question, answers))
        except UnclearRoles as doubt:
            dialog = RolesDialog(f"{sentence(doubt.cause)}.", doubt.planes, doubt.unclear, parent)
            request = request.choosing(
                roles=dict(request.choices.get("roles") or ()) | dialog.ask()
            )
        except LooksLikeTile as tile:
            request = _offer_cutting(request, tile, parent)
        except UnwritableWorkspace:
            if is_named or not inputs or is_workspace(inputs[0]):
                raise
            workspace = _ask_for_workspace(default_workspace(inputs), parent)
            memory.note_chosen(inputs, workspace)
            request = request.choosing(workspace=workspace)
        else:
            memory.note_opened(grader.workspace.folder)
            return grader


def _open_with_progress(request: OpenRequest, parent: QWidget | None) -> Grader:
    def work(workers: Workers) -> Grader:
        paths = request.paths
        if request.demo:
            from lensview.workflows.acquire.demo import demo_folder, make_demo

            paths = (make_demo(demo_folder(), workers),)
        survey = open_survey(paths, for_grading=True, **request.choices)
        workers.check_cancelled()
        return Grader(survey, request.grader, **request.preferences)

    return QtLoop(parent).wait("Opening…", work)


def _offer_cutting(
    request: OpenRequest, tile: LooksLikeTile, parent: QWidget | None
) -> OpenRequest:
    answers = {"Find its galaxies": True}
    if tile.side_px <= MAX_SIDE_PX:
        answers["Open it as a stamp"] = False
    question = f"This is {tile.side_px:,} px across, so it looks like a survey tile."
    if not ask(parent, question, answers):
        return request.choosing(refuse_tiles=False)
    from lensview.gui.cutting import cut_interactively

    band = request.choices.get("band") or ""
    reading = {name: request.choices.get(name) for name in ("planes", "roles", "pixels")}
    stamps = cut_interactively(as_paths(request.paths), band, reading, parent)
    return replace(request, paths=(stamps,)).choosing(refuse_tiles=False, **dict.fromkeys(reading))


def _ask_for_workspace(wanted: Path, parent: QWidget | None) -> Path:
    tell(parent, f"Your grades cannot be kept in {wanted}. Choose a folder for them.")
    folder = QFileDialog.getExistingDirectory(parent, "Folder for the workspace", str(Path.home()))
    if not folder:
        raise Cancelled
    chosen = Path(folder)
    return chosen if is_workspace(chosen) else chosen / wanted.name
