"""What a user does now and then, and waits for. Workflows are imported on use, to keep the start quick."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from lensview.model.arrays import Floats, Ints
from lensview.model.errors import LensviewError, NotYet
from lensview.model.labels.consensus import Verdict
from lensview.model.labels.grades import GRADES
from lensview.model.labels.scheme import Scheme
from lensview.model.reading import PlaneSummary, merged_roles
from lensview.workflows.inspection.inspection import Inspection
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.survey.doubts import planes_to_show
from lensview.workflows.survey.matching import Matcher
from lensview.workflows.team.columns import match_report
from lensview.workflows.team.report import team_report

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Drawn = tuple["Figure", bytes]  # with its picture, as PNG
_FIGURE_DPI = 200  # twice what is shown, for sharp screens


def group_members(inspection: Inspection) -> list[str]:
    """The ids of the marked objects in the mosaic's group, or of all of them if none is marked."""
    mosaic = inspection.mosaic
    marked = [name for name, mark in mosaic.group.selected.items() if mark] if mosaic.group else []
    return marked or [inspection.survey.ids[row] for row in mosaic.members.tolist()]


def graded_otherwise(inspection: Inspection, names: Sequence[str], grade: str) -> set[str]:
    """The objects among `names` that the grader has looked at singly, and given another grade."""
    labels = map(inspection.grader.book.label, names if grade else ())
    return {
        each.id for each in labels if each.source == "inspected" and each.grade not in ("", grade)
    }


def label_group(inspection: Inspection, names: Sequence[str], grade: str, tag: str) -> None:
    """Grade or tag objects as one step. One that already has the grade keeps its record of it."""
    objects = inspection.survey.objects
    labels = []
    rows = objects.rows_of(names).tolist()
    for seen in inspection.loop.wait(
        "Reading stamps…", lambda w: Matcher(objects, w).records(rows)
    ):
        if seen.fingerprint:
            old = inspection.grader.book.label(seen.id)
            label = (
                replace(seen, source="group")
                if old.is_empty or grade not in ("", old.grade)
                else old
            )
            tags = ",".join(dict.fromkeys([*old.tag_list, *filter(None, [tag])]))
            labels.append(
                replace(label, grade=grade or old.grade, tags=tags, comment=old.comment, time="")
            )
    is_saved = labels and inspection.change_labels(lambda: inspection.grader.label(labels))
    if is_saved and inspection.mosaic.group:
        inspection.mosaic.group.selected.clear()
        inspection.events.mosaic_changed.emit()
        inspection.events.say(f"{len(labels)} objects: {grade or tag}. Ctrl+Z takes it back.")


def use_catalogue(inspection: Inspection, path: Path) -> None:
    before = inspection.survey.settings.catalogue
    inspection.grader.change_settings(catalogue=str(path.resolve()))
    try:
        columns = inspection.columns()
    except Exception:
        inspection.grader.change_settings(catalogue=before)
        raise
    matched = match_report(inspection.survey, columns.tables)
    inspection.events.say(f"{matched}. Its columns: {', '.join(columns.extra_names)}.")


def import_files(
    inspection: Inspection,
    paths: Sequence[Path],
    translate: Callable[[list[str]], Mapping[str, str]] | None = None,
) -> str:
    """Import grades or scores, and return a report. `translate` is given any unknown grades."""
    from lensview.workflows.exchange.applying import apply_import
    from lensview.workflows.exchange.importing import ImportChoices, Plan, plan_import

    grader = inspection.grader

    def planned(renames: Mapping[str, str]) -> Plan:
        choices = ImportChoices(default_grader=grader.name, renames=renames)
        return inspection.loop.wait("Reading…", partial(plan_import, grader.survey, paths, choices))

    plan = planned({})
    if translate and plan.strange and (renames := translate(plan.strange)):
        plan = planned(renames)
    report = inspection.loop.wait("Importing…", lambda _: apply_import(grader.survey, plan, grader))
    inspection.events.labels_changed.emit(None)
    inspection.colleagues.refresh()
    return "\n".join(report)


def export_to(inspection: Inspection, path: Path, **choices: Any) -> None:
    """Export the survey. `choices` are fields of `ExportChoices`."""

    def work(workers: Workers) -> str:
        from lensview.workflows.exchange.export import ExportChoices, export

        is_blind = inspection.preferences.is_blind
        chosen = ExportChoices(more_columns=inspection.own_columns, is_blind=is_blind, **choices)
        return export(inspection.survey, path, chosen, workers)

    inspection.labelling.keep_comment()
    inspection.events.say(inspection.loop.wait("Exporting…", work))


def qt_stamp_suggestion(inspection: Inspection, seed: int | None) -> str:
    from lensview.workflows.exchange.qt_stamp import qt_stamp_files, qt_stamp_name

    _, files = inspection.loop.wait("Listing…", lambda _: qt_stamp_files(inspection.survey))
    return qt_stamp_name(inspection.grader.name, len(files), seed)


def export_figure_to(
    inspection: Inspection, path: Path, panels: tuple[str, ...], rows: Ints, **choices: Any
) -> None:
    """Draw these objects as the window shows them: at its zoom, and with its component counts."""
    from lensview.workflows.exchange.figures import FigureStyle

    chosen = inspection.preferences
    most = inspection.scoring.basis.most_components if inspection.scoring.basis else 0
    counts = {
        name: min(count, most)
        for name in map(inspection.survey.ids.__getitem__, rows.tolist())
        if (count := chosen.components_for_all or chosen.adjustment_of(name, GRADES).components)
    }
    style = FigureStyle(panels, chosen.field_arcsec, 1, tuple(chosen.colour_bands), counts)
    export_to(inspection, path, style=style, only=rows, keeps_order=True, top=len(rows), **choices)


def refit_islands(inspection: Inspection) -> str:
    def work(workers: Workers) -> Any:
        from lensview.workflows.evaluation.truth import truth_from_grades
        from lensview.workflows.evaluation.tune_islands import tune_islands

        truth = truth_from_grades(inspection.survey, inspection.grader.name)
        return tune_islands(inspection.survey, truth, workers)

    refit = inspection.loop.wait("Fitting to your grades, A and B against X…", work)
    inspection.change_settings(islands=refit.parameters)
    return f"New parameters: {refit}"


def rerank(inspection: Inspection) -> None:
    """Sort the ungraded objects by a ranking that is learnt from the grades so far."""
    grader = inspection.grader
    background = inspection.scoring
    if not background.has_scores:
        raise NotYet("re-ranking needs the scores; try again when scoring has finished")

    def work(workers: Workers) -> Floats:
        from lensview.workflows.pipeline.scoring import Scoring
        from lensview.workflows.team.reranking import decided, relearn

        rows, is_lens = decided(grader.survey, grader.book.ledgers)
        scoring = Scoring(
            grader.survey, background.basis, grader.workspace.cache, background.results
        )
        learnt = relearn(scoring, rows, is_lens, workers)
        learnt[rows] = np.nan  # which sorts what is done to the end
        return learnt

    inspection.own_columns["learned"] = inspection.loop.wait("Learning from your grades…", work)
    inspection.sort("learned", descending=True)
    inspection.next_ungraded(0)


def draw_progress(inspection: Inspection, _: Workers) -> "Figure":
    from lensview.io.plots.figures import progress_figure
    from lensview.workflows.team.reranking import decided

    is_lens = decided(inspection.survey, inspection.grader.book.ledgers)[1]
    if not len(is_lens):
        raise LensviewError("grade a few objects first")
    return progress_figure(is_lens, len(inspection.survey))


def drawn(inspection: Inspection, draw: Callable[[Inspection, Workers], "Figure"]) -> Drawn:
    return inspection.loop.wait("Drawing…", lambda workers: with_picture(draw(inspection, workers)))


def with_picture(figure: "Figure") -> Drawn:
    picture = BytesIO()
    figure.savefig(picture, format="png", dpi=_FIGURE_DPI)
    return figure, picture.getvalue()


def report_on_team(inspection: Inspection) -> str:
    return inspection.loop.wait(
        "Reading everyone's labels…", lambda _: team_report(inspection.survey)
    )


def list_disagreements(inspection: Inspection) -> None:
    inspection.colleagues.refresh()
    inspection.sort("spread", descending=True, text="disputed=1 settled=", to_top=True)
    inspection.events.say("Change your own grade, or press E to settle an object for the team.")


def latest_verdict(inspection: Inspection) -> Verdict:
    """The team's verdict on the current object, after reading the colleagues' labels again."""
    inspection.loop.wait("Reading everyone's labels…", lambda _: inspection.colleagues.read())
    return inspection.colleagues.verdict_on(inspection.view.request.key[0])


def set_hidden_tests(inspection: Inspection, repeat_share: float, painted_share: float) -> None:
    inspection.grader.change_settings(repeat_share=repeat_share, painted_share=painted_share)
    inspection.events.say("The tests appear with Team > Grade blind.")


def planes_of_object(inspection: Inspection) -> list[PlaneSummary]:
    location = inspection.view.request.location
    return inspection.loop.wait("Reading the planes…", lambda _: planes_to_show(location))


def state_roles(inspection: Inspection, roles: Mapping[str, str]) -> None:
    if roles:
        stated = merged_roles(inspection.survey.settings.roles, roles)
        inspection.grader.workspace.change_settings(roles=stated)
        inspection.events.reopening.emit()


def change_scheme(inspection: Inspection, scheme: Scheme) -> None:
    inspection.grader.workspace.change_scheme(scheme)
    inspection.events.reopening.emit()
