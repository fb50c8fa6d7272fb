"""Prepare one object for the screen, in stages, reusing what an earlier look worked out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from lensview.io.stamps import all_fingerprints, read_stamp
from lensview.model.analysis import Detection, Residual
from lensview.model.basis import Basis
from lensview.model.errors import BadStamp
from lensview.model.settings import Adjustment, IslandParameters
from lensview.model.stamp import Source, Stamp
from lensview.science.frame import Frame, make_frame

if TYPE_CHECKING:
    from lensview.science.subtraction import Subtraction


@dataclass(frozen=True)
class Request:
    source: Source
    band: str
    basis: Basis | None  # None while it is being learnt
    adjustment: Adjustment
    islands: IslandParameters
    fingerprint: str = ""  # that the pixels must have, if any is on record


@dataclass(frozen=True, eq=False)
class View:
    """What is ready so far. With no `stamp`, `problem` says why."""

    request: Request
    stamp: Stamp | None = None
    frame: Frame | None = None
    levels: tuple[float, float] = (0.0, 1.0)  # from the sky to the galaxy's peak, in the frame
    compass: tuple[float, float] = (np.nan, np.nan)
    subtraction: "Subtraction | None" = None
    residual_peak: float = 1.0  # at the automatic count, so that it holds still under the slider
    residual: Residual | None = None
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
        from lensview.workflows import analyse

        subtraction = view.subtraction
        if subtraction is None:
            subtraction = analyse.subtract(
                view.stamp, request.basis, request.adjustment.corrections
            )
            automatic = np.abs(subtraction.residual() / subtraction.noise)
            view = replace(view, subtraction=subtraction, residual_peak=_inner_peak(automatic))
        residual = view.residual
        if residual is None:
            residual = analyse.residual_of(subtraction, request.adjustment.components)
            yield (view := replace(view, residual=residual))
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
    if (old.source, old.band) != (request.source, request.band):
        return View(request)
    view = replace(earlier, request=request, problem="")
    if (old.basis, old.adjustment.corrections) != (request.basis, request.adjustment.corrections):
        return replace(view, subtraction=None, residual=None, detection=None)
    if old.adjustment != request.adjustment:
        return replace(view, residual=None, detection=None)
    return view if old.islands == request.islands else replace(view, detection=None)


def _load(request: Request) -> View:
    stamp = read_stamp(request.source, request.band)
    if request.fingerprint not in (
        "",
        stamp.fingerprint,
    ) and request.fingerprint not in all_fingerprints(request.source):
        raise BadStamp("its pixels have changed since it was listed; open the stamps again")
    frame = make_frame(stamp.image, stamp.rms)
    height, width = stamp.image.shape
    compass = stamp.sky.compass(width / 2, height / 2)
    levels = float(np.quantile(frame.image, 0.05)), max(_inner_peak(frame.image), 5)
    return View(request, stamp, frame, levels, compass)


def _inner_peak(image: np.ndarray) -> float:
    """Nearly the top value in the middle third, so that a star further out does not dim it."""
    height, width = image.shape
    inner = np.nan_to_num(image[height // 3 : -(height // 3), width // 3 : -(width // 3)])
    return float(np.quantile(inner, 0.998))
