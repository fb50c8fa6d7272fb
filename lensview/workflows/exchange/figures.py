"""Contact sheets and finder charts."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from lensview.model.arrays import Ints
from lensview.model.bands import short_band
from lensview.model.basis import Basis
from lensview.model.errors import BadStamp, LensviewError
from lensview.model.field import LENSING_FIELD_ARCSEC, side_px
from lensview.model.lens_table import QuotedRadius
from lensview.model.portrait import Portrait
from lensview.model.settings import PANELS, PANELS_OF_KIND, Settings
from lensview.model.sky import Naming
from lensview.model.stamp import StampLocation
from lensview.workflows.exchange.labelled_survey import LabelledSurvey
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.pipeline.candidate import Candidate, corrected, published_position
from lensview.workflows.pipeline.panels import fitted_panels, plain_panel
from lensview.workflows.pipeline.photometry import image_offsets

_ROOM_FOR_MARKS = (
    2.5  # the side of a finder chart's panels, over the distance of the furthest image
)
ModelRadius = tuple[str, float, float]  # a lens model's verdict, radius and error


@dataclass(frozen=True)
class FigureStyle:
    panels: tuple[str, ...] = PANELS_OF_KIND["colour pair"]
    field_arcsec: float = LENSING_FIELD_ARCSEC
    zoom: float = 1.0  # on top of that
    rgb: tuple[str, ...] = ()
    components: Mapping[str, int] = field(default_factory=dict)  # by id, if not the survey's count

    def __post_init__(self) -> None:
        if not self.panels or not set(self.panels) <= set(PANELS):
            raise LensviewError(f"choose the panels from {', '.join(PANELS)}")


def export_figure(
    labelled: LabelledSurvey,
    rows: Ints,
    style: FigureStyle,
    naming: Naming,
    path: Path,
    workers: Workers,
    *,
    is_finder: bool = False,
) -> None:
    from lensview.io.plots.contact_sheet import check_sheet, write_contact_sheet
    from lensview.io.plots.finder_chart import check_charts, write_finder_charts

    (check_charts if is_finder else check_sheet)(path, len(rows))
    survey = labelled.survey
    verdicts = zip(labelled.verdicts(rows), labelled.results.values["score"][rows], strict=True)
    notes = [_grade_or_score(verdict.grade, score) for verdict, score in verdicts]
    columns = labelled.computed.models(rows, labelled.handwork).columns(rows)
    names = "model_verdict", "radius_px", "radius_error_px"
    models = zip(*(columns[name].tolist() for name in names), strict=True)
    noted = list(zip(labelled.candidates(rows), notes, models, strict=True))
    basis = labelled.computed.basis_if_any
    shared = basis, survey.settings, survey.typical, survey.description.band, style, naming
    portraits = workers.each("Drawing", _portrait, noted, *shared, is_finder)
    (write_finder_charts if is_finder else write_contact_sheet)(portraits, path)


def _grade_or_score(grade: str, score: float) -> str:
    return grade or (f"score {score:.1f}" if math.isfinite(score) else "")


def _radius_text(drawn_px: float, model: ModelRadius, quick_px: float, arcsec: float) -> str:
    scale = arcsec if math.isfinite(arcsec) else 1
    verdict, radius, error = model
    own = verdict, radius * scale, error * scale
    best = QuotedRadius.best_of(drawn_px * scale, own, quick_px * scale)
    text, unit = (best.text(2), "″") if math.isfinite(arcsec) else (best.text(1), " px")
    return text and f"θE {'' if best.is_quick else '= '}{text}{unit}"


def _portrait(
    noted: tuple[Candidate, str, ModelRadius],
    basis: Basis | None,
    settings: Settings,
    typical: tuple[StampLocation, ...],
    usual_band: str,
    style: FigureStyle,
    naming: Naming,
    is_finder: bool,
) -> Portrait:
    candidate, note, model = noted
    try:
        stamp, work = candidate.read(settings.band)
        panels = plain_panel(stamp, style.panels, style.rgb)
    except BadStamp:
        return Portrait(candidate.location.id, "unreadable")
    whole = panels["original"]
    host = work.corrections.centre or stamp.middle
    drawn_px = work.marks.circle[2] if work.marks.circle else math.nan
    quick_px = math.nan
    with suppress(BadStamp):  # then the original will do
        if basis:
            settings = replace(
                settings, components=style.components.get(stamp.id, settings.components)
            )
            analysis = corrected(stamp, work, basis, settings, typical=typical, rgb=style.rgb)
            panels = fitted_panels(analysis, style.panels)
            host = analysis.residual.centre
            if QuotedRadius.best_of(drawn_px, model, math.nan).is_quick:  # it needs the detectors
                quick_px = analysis.findings.einstein_radius_px
    sky = stamp.sky
    side = side_px(style.field_arcsec, sky.pixel_arcsec, min(stamp.image.shape)) / max(
        style.zoom, 1
    )
    if is_finder and work.marks.images:
        reach = np.abs(np.subtract(work.marks.images, host)).max()
        side = min(max(side, _ROOM_FOR_MARKS * reach), max(stamp.image.shape))
    kept = math.ceil(side) + 2
    left, bottom = (
        max(min(round(middle - kept / 2), length - kept), 0)
        for middle, length in zip(host, stamp.image.shape[::-1], strict=True)
    )
    if short_band(stamp.band) != short_band(usual_band):
        note = f"in {stamp.band or 'another band'}  {note}".strip()
    return Portrait(
        naming.name(stamp.id, *published_position(stamp, work)) + "†" * bool(work.parts),
        note,
        {name: each[bottom : bottom + kept, left : left + kept] for name, each in panels.items()},
        (left, bottom),
        host,
        side,
        sky.pixel_arcsec,
        sky.compass(*host),
        sky.position(*host) if sky.has_wcs else stamp.position,
        work.marks,
        image_offsets(stamp, host, work.marks),
        whole if is_finder else None,
        stamp.band,
        _radius_text(drawn_px, model, quick_px, sky.pixel_arcsec),
    )
