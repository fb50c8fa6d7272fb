"""Prepare one object for the screen, in stages, reusing what an earlier look worked out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum, auto
from typing import TYPE_CHECKING

import numpy as np

from lensview.io.images.stamps import read_stamp
from lensview.model.analysis import Detection
from lensview.model.bands import wavelength_order
from lensview.model.basis import Basis
from lensview.model.colour import BandImages, ColourImage
from lensview.model.errors import BadStamp, StretchedPixels
from lensview.model.labels.grades import GRADES, PAINTED
from lensview.model.settings import Adjustment, IslandParameters
from lensview.model.stamp import Stamp, StampLocation
from lensview.science.image.frame import Frame, make_frame
from lensview.science.image.stretch import original_levels
from lensview.science.subtraction.residual import Residual
from lensview.workflows.pipeline.pictures import picture_bands, picture_of

if TYPE_CHECKING:
    from lensview.workflows.pipeline.analysis import Analysis

COLOUR, ALL_BANDS, UNMASKED = "colour", "all bands", "nothing masked"
_TEST_SNR = (30.0, 150.0)  # of a hidden arc, which an attentive grader should see
_TEST_SEED = 50  # clear of those that the scorer trains on


@dataclass(frozen=True)
class Request:
    location: StampLocation
    band: str
    basis: Basis | None  # None for the moment that it takes to load one
    adjustment: Adjustment
    islands: IslandParameters
    ledger: str = GRADES  # `PAINTED` asks for a hidden arc
    fwhm_px: float = 2.5  # of that arc
    also: str = ""  # another band to prepare, `COLOUR`, `ALL_BANDS` or `UNMASKED`
    typical: tuple[StampLocation, ...] = ()  # for the white balance
    rgb: tuple[str, ...] = ()  # the bands of the colour picture, if not the usual ones

    @property
    def key(self) -> tuple[str, str]:
        return self.location.id, self.ledger


@dataclass(frozen=True, eq=False)
class Original:
    stamp: Stamp
    frame: Frame
    levels: tuple[float, float]  # from the sky to the galaxy's peak, in the frame
    compass: tuple[float, float]


@dataclass(frozen=True, eq=False)
class Picture:
    """A stamp that was stretched for the eye, and has no analysis."""

    stamp: Stamp
    pixels: np.ndarray  # (y, x, RGB)
    bands: tuple[str, ...]


class Stage(IntEnum):
    """How far a view has come. The window asks the analysis only for what its stage has computed."""

    ORIGINAL = auto()
    RESIDUAL = auto()
    SEARCHED = auto()


@dataclass(frozen=True, eq=False)
class View:
    """What is ready so far. If it can go no further, `problem` says why."""

    request: Request
    original: Original | None = None
    analysis: "Analysis | None" = None
    stage: Stage = Stage.ORIGINAL
    problem: BadStamp | None = None
    picture: Picture | None = None  # in place of `original`

    @property
    def stamp(self) -> Stamp | None:
        shown = self.original or self.picture
        return shown.stamp if shown else None

    @property
    def residual(self) -> Residual | None:
        return self.analysis.residual if self.analysis and self.stage >= Stage.RESIDUAL else None

    @property
    def is_provisional(self) -> bool:
        """Whether it has a residual from the built-in basis."""
        return bool(self.residual and self.request.basis and self.request.basis.is_built_in)

    @property
    def colours(self) -> tuple[ColourImage, ColourImage] | None:
        is_ready = self.request.also == COLOUR and self.residual
        return self.analysis.colours if self.analysis and is_ready else None

    @property
    def other_band(self) -> BandImages | None:
        name = self.request.also
        if (
            self.analysis
            and self.residual
            and name not in ("", COLOUR, ALL_BANDS, UNMASKED, self.analysis.stamp.band)
        ):
            return self.analysis.band(name)
        return None

    @property
    def second_opinion(self) -> Residual | None:
        is_ready = self.request.also == UNMASKED and self.residual
        return self.analysis.second_opinion if self.analysis and is_ready else None

    @property
    def all_bands(self) -> dict[str, BandImages | None]:
        if not (self.analysis and self.residual and self.request.also == ALL_BANDS):
            return {}
        names = sorted(self.analysis.stamp.bands, key=wavelength_order)
        return {name: self.analysis.band(name) for name in names}

    @property
    def detection(self) -> Detection | None:
        return self.analysis.detection if self.analysis and self.stage >= Stage.SEARCHED else None

    @property
    def is_complete(self) -> bool:
        return bool(self.problem or self.detection or (self.original and not self.request.basis))


def develop(request: Request, earlier: View | None = None) -> Iterator[View]:
    """Yield ever more complete views: with the original, then the residual, then the detection."""
    view = reuse(request, earlier)
    try:
        original = view.original or _load(request)
        if isinstance(original, Picture):
            yield View(request, problem=StretchedPixels(), picture=original)
            return
        if view.original is None:
            yield (view := View(request, original))
        if request.basis is None:
            return
        analysis = view.analysis or _analysis_for(request, request.basis, original)
        if view.stage < Stage.RESIDUAL:
            ready = View(request, original, analysis, Stage.RESIDUAL)
            residual = analysis.residual
            _ = (
                residual.q_curve,
                residual.verdict,
                analysis.flags,
                analysis.residual_limit,
                ready.colours,
                ready.other_band,
                ready.all_bands,
                ready.second_opinion,
            )
            yield (view := ready)
        _ = analysis.detection
        yield replace(view, stage=Stage.SEARCHED)
    except BadStamp as error:
        yield replace(view, problem=error.with_traceback(None))


def reuse(request: Request, earlier: View | None) -> View:
    """A view with those parts of an earlier one that are still valid for this request."""
    if earlier and earlier.picture and earlier.request == request:
        return earlier
    if earlier is None or earlier.original is None:
        return View(request)
    old = earlier.request
    analysis = earlier.analysis
    if (old.location, old.band, old.ledger) != (request.location, request.band, request.ledger):
        return View(request)
    fits = [
        (each.basis, each.adjustment.corrections, each.islands, each.rgb) for each in (old, request)
    ]
    if analysis is None or fits[0] != fits[1]:
        return View(request, earlier.original)
    if old.adjustment.components != request.adjustment.components:
        analysis = analysis.with_components(request.adjustment.components)
    elif old.also == request.also:
        return View(request, earlier.original, analysis, earlier.stage)
    return View(request, earlier.original, analysis)


def _load(request: Request) -> Original | Picture:
    stamp = read_stamp(request.location, request.band)
    if stamp.is_stretched:
        usual = picture_bands(stamp, in_colour=request.also == COLOUR, rgb=request.rgb)
        bands = (request.also,) if request.also in filter(None, stamp.bands) else usual
        return Picture(stamp, picture_of(stamp, bands), bands)
    if request.ledger == PAINTED:
        from lensview.workflows.pipeline.painting import arc_ranges_for, painted

        ranges = replace(arc_ranges_for(stamp, request.fwhm_px), snr=_TEST_SNR)
        stamp, _, _ = painted(stamp, ranges, _TEST_SEED)
    frame = make_frame(stamp.image, stamp.rms)
    compass = stamp.sky.compass(*stamp.middle)
    return Original(stamp, frame, original_levels(frame.image), compass)


def _analysis_for(request: Request, basis: Basis, original: Original) -> "Analysis":
    # Imported late, so that the first original does not wait for the fitting code.
    from lensview.workflows.pipeline.analysis import Analysis

    return Analysis(
        original.stamp,
        basis,
        components=request.adjustment.components,
        corrections=request.adjustment.corrections,
        islands=request.islands,
        typical=request.typical,
        rgb=request.rgb,
    )
