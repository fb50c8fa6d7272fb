"""Choose the basis and the component count. Workflows are imported on use, to keep the start quick."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from lensview.io.workspace.basis_file import load_basis, save_basis
from lensview.model.arrays import Ints
from lensview.model.basis import Basis
from lensview.model.errors import LensviewError
from lensview.workflows.inspection.inspection import Inspection
from lensview.workflows.inspection.tasks import Drawn, with_picture
from lensview.workflows.parallel.workers import Workers

_MIN_LISTED = 10


def save_own_basis(inspection: Inspection, path: Path) -> None:
    inspection.survey.check_not_input(path)
    save_basis(inspection.scoring.learnt_basis, path)
    inspection.events.say(f"Wrote {path}")


def use_basis(inspection: Inspection, path: Path) -> None:
    load_basis(path)  # this raises an error if the file is not a basis
    inspection.change_settings(basis_from=(str(path.resolve()),))


def list_basis(inspection: Inspection) -> None:
    count, total = len(_members(inspection)), len(inspection.scoring.learnt_basis.members)
    if inspection.filter("in_basis=1"):
        more = f", with {total - count:,} that are not here" * (count < total)
        inspection.events.say(
            f"These {count:,} made the basis{more}. With one open, the Analysis menu can leave it out."
        )


def exclude_from_basis(inspection: Inspection) -> None:
    rows = _members(inspection)
    others = rows[rows != inspection.grader.roster.row(inspection.viewer.entry)]
    if len(others) == len(rows):
        inspection.events.say("This galaxy had no part in the basis.", is_urgent=True)
        return
    if len(rows) < len(inspection.scoring.learnt_basis.members):
        raise LensviewError(
            "some of the basis's galaxies are not among these stamps, so it cannot be learnt again "
            "without this one; learn it from the list, or anew"
        )
    _learn_from(inspection, others)


def learn_from_list(inspection: Inspection) -> None:
    inspection.survey.check_analysable()
    rows = np.unique(inspection.order.entries)
    if len(rows) < min(_MIN_LISTED, len(inspection.survey)):
        raise LensviewError(
            f"the list has {len(rows)}, and a basis of fewer than {_MIN_LISTED} galaxies fits others badly"
        )
    _learn_from(inspection, rows)


def _members(inspection: Inspection) -> Ints:
    if not inspection.scoring.learnt_basis.members:
        raise LensviewError("this basis is from lensview 0.1, which did not record its galaxies")
    if not len(rows := inspection.basis_rows()):
        raise LensviewError("the basis was learnt from other stamps than these")
    return rows


def _learn_from(inspection: Inspection, rows: Ints) -> None:
    if not len(rows):
        raise LensviewError("a basis needs at least one galaxy")
    survey = inspection.survey
    survey = replace(survey, settings=replace(survey.settings, basis_from=()))

    def work(workers: Workers) -> Basis:
        from lensview.workflows.pipeline.learn import choose_basis

        return choose_basis(survey, rows, workers)

    inspection.scoring.stop()
    try:
        basis = inspection.loop.wait("Learning the basis…", work)
        inspection.grader.change_settings(basis_from=())
    finally:
        inspection.scoring.restart()
    inspection.scoring.use_basis(basis)
    if "in_basis" in inspection.preferences.filter:
        inspection.filter(inspection.preferences.filter)
    inspection.events.say(
        f"The basis is now of {len(basis.members):,} galaxies, for everyone in this workspace."
    )


def sample_quality(inspection: Inspection) -> tuple[Drawn, int]:
    """The plot of q over the whole sample, and the count that it recommends."""
    basis, results = inspection.scoring.learnt_basis, inspection.scoring.results

    def work(workers: Workers) -> tuple[Drawn, int]:
        from lensview.workflows.evaluation.diagnostics import draw_quality

        figure, count = draw_quality(inspection.survey, basis, results, workers)
        return with_picture(figure), count

    return inspection.loop.wait("Drawing…", work)
