"""The way from one stamp to its results. The table, the window, exports and Python all ask this."""

from contextlib import AbstractContextManager, nullcontext, suppress
from copy import copy
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from lensview.io.resources import evidence_weights
from lensview.model.analysis import Corrections, Detection, Findings, LensHint
from lensview.model.arrays import Floats
from lensview.model.bands import colour_bands
from lensview.model.basis import Basis
from lensview.model.colour import BandImages, ColourImage
from lensview.model.errors import BadStamp, LensviewError, StretchedPixels
from lensview.model.field import scale_of
from lensview.model.lazy import lazy
from lensview.model.results import MORPHOLOGIES, verdict_number
from lensview.model.settings import IslandParameters, Settings
from lensview.model.shapes import Persistence, ShapeOptions
from lensview.model.stamp import Stamp, StampLocation
from lensview.science.detectors.islands import sharpest_fwhm_px
from lensview.science.detectors.search import SearchImage, search
from lensview.science.image.centre import clip_centre
from lensview.science.image.curvelet import denoise
from lensview.science.image.frame import make_frame, within
from lensview.science.image.noise import VISIBLE_PEAK, sky_correlation
from lensview.science.image.polar import to_polar
from lensview.science.image.stretch import residual_limit
from lensview.science.scene.fit import fit_scene
from lensview.science.scoring.features import HostGalaxy, features_of
from lensview.science.subtraction.bands import main_band, other_band
from lensview.science.subtraction.base import Subtraction
from lensview.science.subtraction.published import PublishedSubtraction
from lensview.science.subtraction.residual import Residual
from lensview.science.subtraction.robust import RobustSubtraction
from lensview.workflows.pipeline.colour import in_colour
from lensview.workflows.pipeline.first_stage import FirstStage, networks

# Lens models and shapes load when they are first used, so that the first residual does not wait for them.
if TYPE_CHECKING:
    from lensview.science.modelling.lens_model import LensModel
    from lensview.science.modelling.solver import Checkpoint

_ARC_REACH_ARCSEC = 3  # few galaxies have a wider ring
_FOR_EVERY_COUNT = "subtraction", "_unmasked", "flags", "residual_limit", "first_stage"
_EVERYWHERE = 0.0, 0.0, np.inf  # a disc
_NEAR_RADIUS, _CLEAR_RING = (0.4, 1.9), 3  # noise seldom gives a ring so significant
_MOST_ISLAND_POINTS = 1e30  # the table holds single precision


T = TypeVar("T")
_thread_pools = cache(ThreadpoolController)


def _one_thread() -> AbstractContextManager[object]:
    """Use one BLAS thread, as the workers do: other rounding can change a score."""
    pools = _thread_pools()
    is_threaded = any(pool.num_threads > 1 for pool in pools.lib_controllers)
    return pools.limit(limits=1) if is_threaded else nullcontext()


class step(lazy[T]):
    """A lazy part of an analysis."""

    def __get__(self, instance: object, owner: type | None = None) -> T:
        with _one_thread():
            return super().__get__(instance, owner)


class Analysis:
    """Each part is computed when it is first asked for, and kept. Any may raise `BadStamp`.

    `typical` are the objects that set the white balance of its colours, and `rgb` are their bands if
    not the usual ones. To add a step, add a `step`.
    """

    def __init__(
        self,
        stamp: Stamp,
        basis: Basis,
        *,
        components: int | None = None,
        corrections: Corrections | None = None,
        islands: IslandParameters | None = None,
        typical: tuple[StampLocation, ...] = (),
        rgb: tuple[str, ...] = (),
    ) -> None:
        basis.check_components(components)
        if stamp.is_stretched:
            raise StretchedPixels
        self.stamp = stamp
        self.basis = basis
        self._components = components
        self._corrections = corrections or Corrections()
        self._islands = islands or IslandParameters()
        self._typical = typical
        self._rgb = rgb
        self._bands: dict[str, BandImages | None] = {}

    @classmethod
    def of(cls, stamp: Stamp, basis: Basis, settings: Settings, **more: Any) -> Self:
        """The analysis with a survey's settings. `more` are the constructor's other options."""
        return cls(stamp, basis, components=settings.components, islands=settings.islands, **more)

    def with_components(self, components: int | None) -> Self:
        """Another analysis, which shares the costly fits of this one."""
        other = copy(self)
        other._components = components
        for name, part in vars(Analysis).items():
            if isinstance(part, step) and name not in _FOR_EVERY_COUNT:
                vars(other).pop(name, None)
        return other

    @step
    def subtraction(self) -> Subtraction:
        """The fit of the galaxy, for every component count."""
        return self._subtracted(self._corrections)

    @step
    def _unmasked(self) -> Subtraction:
        return self._subtracted(replace(self._corrections, unmasked=(_EVERYWHERE,)))

    def _subtracted(self, corrections: Corrections) -> Subtraction:
        frame = make_frame(self.stamp.image, self.stamp.rms)
        corrections = _checked(corrections, frame.image.shape)
        try:
            if self.basis.recipe == "published":
                return PublishedSubtraction(frame, self.basis, centre=corrections.centre)
            return RobustSubtraction(fit_scene(frame, corrections), self.basis)
        except (ValueError, RuntimeError) as error:
            raise BadStamp(f"the galaxy could not be fitted ({error})") from error

    @step
    def residual(self) -> Residual:
        return Residual(self.subtraction, self._components)

    @step
    def second_opinion(self) -> Residual:
        """The residual of a fit that masks nothing but defects, and what the user has brushed over.

        It has the usual fit's count: its own automatic one would rise until it had erased any arc.
        """
        return Residual(self._unmasked, self.residual.components)

    @step
    def flags(self) -> tuple[str, ...]:
        """What is wrong with the stamp, in the words of the table's column."""
        return (self.subtraction.flags | self.stamp.band_flags).words

    @step
    def residual_limit(self) -> float:
        """The end of the residual's colour scale, in σ. It is the same for every component count."""
        fit = self.subtraction
        radius_px = _ARC_REACH_ARCSEC / scale_of(self.stamp.sky.pixel_arcsec)
        return residual_limit(fit.residual() / fit.noise, fit.centre, radius_px)

    @step
    def search_image(self) -> SearchImage:
        fit = self.subtraction
        image = np.where(fit.valid, self.residual.significance, 0)
        # A galaxy that fills its stamp passes for correlated noise until it has been subtracted.
        correlation = min(fit.frame.correlation, sky_correlation(image, fit.valid & ~fit.mask))
        return SearchImage(image, fit.centre, correlation, fit.half_light_radius_px)

    @step
    def findings(self) -> Findings:
        return search(self.search_image, self._islands)

    def has_light_near(self, radius_px: float) -> bool:
        """Whether the residual holds more than noise about this radius: a source, or a faint ring."""
        ring = self.findings.ring
        inner, outer = (share * radius_px for share in _NEAR_RADIUS)
        if ring.significance > _CLEAR_RING and inner < ring.peak_radius_px < outer:
            return True
        peaks, centre = self.search_image.peaks, self.search_image.centre
        is_near = within(peaks.shape, centre, outer) & ~within(peaks.shape, centre, inner)
        return bool(peaks[is_near].max(initial=0) > VISIBLE_PEAK)

    @step
    def detection(self) -> Detection:
        """The findings, with the pictures that show them."""
        denoised = denoise(self.residual.significance, correlation=self.search_image.correlation)
        radii = self.findings.ring.radii_px
        polar = to_polar(denoised, self.residual.centre, radii, outside=np.nan)
        return Detection(denoised, polar, self.findings)

    @step
    def features(self) -> dict[str, float]:
        """What the scorer's second stage sees of the residual."""
        fit, residual = self.subtraction, self.residual
        host = HostGalaxy(fit.galaxy, fit.axis_ratio, fit.angle, residual.q, residual.q_fit)
        return features_of(self.search_image, self.findings, host)

    @step
    def first_stage(self) -> FirstStage:
        return FirstStage.of(self.stamp)

    @property
    def colour_score(self) -> float:
        """What the other bands add to the score. 0 with one band."""
        return self.first_stage.colour_score

    @property
    def morphology(self) -> str:
        return MORPHOLOGIES[self.first_stage.morphology]

    @property
    def score(self) -> float:
        """The built-in scorer's log-odds that this is a lens, to the table's precision."""
        return self._scores["score"]

    @step
    def _scores(self) -> dict[str, float]:
        first = self.first_stage
        if not first.needs_residual:
            return first.row()
        return first.row(networks().residual_evidence(first.alone, self.features))

    @step
    def row(self) -> dict[str, float]:
        """Its numbers in the table, by column."""
        residual = self.residual
        findings = self.findings
        return self._scores | {
            "ring_score": findings.ring.significance,
            "island_score": min(findings.island_score, _MOST_ISLAND_POINTS),
            "radius_px": findings.einstein_radius_px,
            "radius_arcsec": findings.einstein_radius_px * self.stamp.sky.pixel_arcsec,
            "components": residual.components,
            "q": residual.q,
            "q_fit": residual.q_fit,
            "fit_verdict": verdict_number(residual.verdict),
            "ra": self.stamp.position[0],
            "dec": self.stamp.position[1],
            "size_px": self.subtraction.half_light_radius_px,
            "companions": len(residual.companions),
            "flags": self.subtraction.flags | self.stamp.band_flags,
            "images": findings.image_count,
            "coverage_deg": 360 * findings.ellipse.coverage,
            "sharpest_px": sharpest_fwhm_px(findings.sources),
        }

    @step
    def lens_model(self) -> "LensModel":
        """The lens that best explains the residual."""
        return self.model_lens(None)

    def model_lens(self, hint: LensHint | None, checkpoint: "Checkpoint" = None) -> "LensModel":
        """Fit a lens anew, from the user's hint if there is one. `checkpoint` may raise to end it."""
        from lensview.science.modelling.fit import fit_lens
        from lensview.science.modelling.lens_model import LensModel
        from lensview.science.modelling.observation import observe

        if hint and hint.radius_px is not None and not 0 < hint.radius_px < np.inf:
            raise LensviewError(f"a radius must be a positive number, not {hint.radius_px}")
        correlation = self.search_image.correlation
        seen = observe(self.subtraction, self.residual.in_sky_sigmas, correlation, self.stamp)
        quick_px = self.findings.einstein_radius_px
        try:
            with _one_thread():
                fit = fit_lens(seen, quick_px, hint, checkpoint)
                return LensModel(
                    fit, quick_px, self.subtraction, self.residual.verdict, evidence_weights
                )
        except ValueError as error:
            raise BadStamp(f"no lens could be fitted ({error})") from error

    def band(self, name: str) -> BandImages | None:
        """Any of the object's bands, less its galaxy. None if it cannot be read or fitted."""
        if name == self.stamp.band:
            return main_band(self.subtraction, self.residual.in_sky_sigmas)
        if name not in self._bands and self.stamp.read_band:
            with suppress(BadStamp, ValueError, RuntimeError):
                self._bands[name] = other_band(
                    self.stamp, self.subtraction, self.stamp.read_band(name)
                )
        return self._bands.setdefault(name, None)

    @step
    def colours(self) -> tuple[ColourImage, ColourImage] | None:
        """The original and the residual; None with fewer than two usable bands."""
        names = dict.fromkeys(
            [self.stamp.band, *colour_bands(self.stamp.bands or ("",), self._rgb)]
        )
        return in_colour(
            {name: band for name in names if (band := self.band(name))}, self._typical, self._rgb
        )

    def persistence(self, options: ShapeOptions) -> Persistence:
        from lensview.science.morphology import vectors

        return vectors.persistence_of(self.stamp.image, self.search_image, options)

    def shape_vector(self, options: ShapeOptions) -> Floats:
        from lensview.science.morphology import vectors

        return vectors.vector_of(self.stamp.image, self.search_image, options)


def analyse(
    stamp: Stamp | Floats,
    basis: Basis,
    *,
    components: int | None = None,
    corrections: Corrections | None = None,
    islands: IslandParameters | None = None,
) -> Analysis:
    """Subtract the galaxy now, and do the rest on request. Raises `BadStamp` if it cannot be fitted."""
    stamp = stamp if isinstance(stamp, Stamp) else Stamp("", stamp)
    analysis = Analysis(
        stamp, basis, components=components, corrections=corrections, islands=islands
    )
    _ = analysis.residual
    return analysis


def _checked(corrections: Corrections, shape: tuple[int, ...]) -> Corrections:
    """Refuse a place that is off the stamp, and move a centre on its edge a pixel inwards."""
    height, width = shape
    centre = corrections.centre
    for place in (*([] if centre is None else [centre]), *corrections.added, *corrections.removed):
        if np.shape(place) != (2,):
            raise LensviewError(f"a place is (x, y), and several are ((x, y), ...); not {place}")
        if not (-1 <= place[0] <= width and -1 <= place[1] <= height):
            raise BadStamp(f"the chosen place, {place}, is outside the stamp")
    return (
        corrections if centre is None else replace(corrections, centre=clip_centre(centre, shape))
    )
