"""Prepare one object for the screen, in stages, reusing what an earlier look worked out."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from lensview.io.images.stamps import read_stamp
from lensview.model.analysis import Detection, Residual
from lensview.model.arrays import Floats
from lensview.model.bands import colour_bands, wavelength_order
from lensview.model.basis import Basis
from lensview.model.colour import BandImages, ColourImage
from lensview.model.errors import BadStamp
from lensview.model.labels.grades import GRADES, PAINTED
from lensview.model.settings import Adjustment, IslandParameters
from lensview.model.stamp import Stamp, StampLocation
from lensview.science.image.frame import Frame, make_frame
from lensview.science.image.stretch import original_levels, residual_limit

if TYPE_CHECKING:
    from lensview.science.subtraction.base import Subtraction

COLOUR = "colour"
_TEST_SNR, _TEST_SEED = (30.0, 150.0), 50


@dataclass(frozen=True)
class Request:
    location: StampLocation
    band: str
    basis: Basis | None  # None while it is being learnt
    adjustment: Adjustment
    islands: IslandParameters
    ledger: str = GRADES  # `PAINTED` asks for a hidden arc
    fwhm_px: float = 2.5  # of that arc
    also: str = ""  # another band to prepare, or `COLOUR`
    typical: tuple[StampLocation, ...] = ()  # for the white balance

    @property
    def key(self) -> tuple[str, str]:
        return self.location.id, self.ledger


@dataclass(frozen=True, eq=False)
class View:
    """What is ready so far. With no `stamp`, `problem` says why."""

    request: Request
    stamp: Stamp | None = None
    frame: Frame | None = None
    levels: tuple[float, float] = (0.0, 1.0)  # from the sky to the galaxy's peak, in the frame
    compass: tuple[float, float] = (np.nan, np.nan)
    hidden_arc: Floats | None = None  # in the frame
    subtraction: "Subtraction | None" = None
    residual_limit: float = 9.0  # at the automatic count, so that it holds still under the slider
    residual: Residual | None = None
    bands: dict[str, BandImages] = field(default_factory=dict)  # the others
    colours: tuple[ColourImage, ColourImage] | None = None  # original and residual
    detection: Detection | None = None
    problem: str = ""

    @property
    def is_complete(self) -> bool:
        return bool(self.problem or self.detection or (self.stamp and not self.request.basis))


def develop(request: Request, earlier: View | None = None) -> Iterator[View]:
    """Yield ever more complete views: the original, then the residual, then what it holds."""
    view = reuse(request, earlier)
    try:
        if view.stamp is None:
            yield (view := _load(request))
        if request.basis is None or view.stamp is None:
            return
        # Imported late, so that the first original does not wait for the fitting code.
        from lensview.workflows.pipeline import analysis as analyse

        stamp, subtraction, residual = view.stamp, view.subtraction, view.residual
        if subtraction is None:
            subtraction = analyse.subtract(stamp, request.basis, request.adjustment.corrections)
            limit = residual_limit(subtraction.residual() / subtraction.noise)
            view = replace(view, subtraction=subtraction, residual_limit=limit)
        if residual is None:
            residual = analyse.residual_of(subtraction, request.adjustment.components)
            view = replace(view, residual=residual)
            yield (view := _with_bands(view, stamp, subtraction) if request.also else view)
        yield replace(
            view, detection=view.detection or analyse.detect(subtraction, residual, request.islands)
        )
    except BadStamp as error:
        yield replace(view, problem=str(error))


def reuse(request: Request, earlier: View | None) -> View:
    """As much of an earlier view as still answers the request."""
    if earlier is None or earlier.stamp is None:
        return View(request)
    old = earlier.request
    if (old.location, old.band, old.ledger) != (request.location, request.band, request.ledger):
        return View(request)
    view = replace(earlier, request=request, problem="")
    if (old.basis, old.adjustment.corrections) != (request.basis, request.adjustment.corrections):
        return replace(
            view, subtraction=None, residual=None, bands={}, colours=None, detection=None
        )
    if (old.adjustment, old.also) != (request.adjustment, request.also):
        return replace(view, residual=None, colours=None, detection=None)
    return view if old.islands == request.islands else replace(view, detection=None)


def _load(request: Request) -> View:
    stamp, arc = read_stamp(request.location, request.band), None
    if request.ledger == PAINTED:
        from lensview.workflows.pipeline.painting import arc_ranges_for, painted

        stamp, arc, _ = painted(
            stamp, replace(arc_ranges_for(stamp, request.fwhm_px), snr=_TEST_SNR), _TEST_SEED
        )
    frame = make_frame(stamp.image, stamp.rms)
    height, width = stamp.image.shape
    compass = stamp.sky.compass(width / 2, height / 2)
    return View(
        request,
        stamp,
        frame,
        original_levels(frame.image),
        compass,
        None if arc is None else arc / frame.sigma,
    )


def _with_bands(view: View, stamp: Stamp, subtraction: "Subtraction") -> View:
    from lensview.workflows.pipeline.colour import fit_bands, in_colour

    request = view.request
    wanted = colour_bands(stamp.bands) if request.also == COLOUR else [request.also]
    fitted = fit_bands(
        request.location, stamp, subtraction, [name for name in wanted if name not in view.bands]
    )
    if view.hidden_arc is not None:  # in every band, and bluer, or colour would give it away
        for name, band in fitted.items():
            arc = view.hidden_arc * (
                1.3 if wavelength_order(name) < wavelength_order(stamp.band) else 0.5
            )
            fitted[name] = replace(band, original=band.original + arc, residual=band.residual + arc)
    bands = view.bands | fitted
    if request.also != COLOUR:
        return replace(view, bands=bands)
    used = {name: bands[name] for name in wanted if name in bands}
    return replace(
        view,
        bands=bands,
        colours=in_colour(stamp, subtraction, request.adjustment.components, used, request.typical),
    )
