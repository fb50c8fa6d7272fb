"""A fitted lens, as users see it."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import fft
from skimage import measure

from lensview.model.analysis import FitVerdict
from lensview.model.arrays import Floats, Point
from lensview.model.lazy import lazy
from lensview.model.lens_table import ModelVerdict, Profiles, keywords
from lensview.science.image.frame import within
from lensview.science.image.noise import WHITE_SMOOTHED, smooth
from lensview.science.lensing.images import images_of, inverse_magnification
from lensview.science.modelling import blobs, mass
from lensview.science.modelling.blur import FOOTPRINT, Blur
from lensview.science.modelling.doubts import Checks, doubt
from lensview.science.modelling.evidence import Gains, describe, weigh
from lensview.science.modelling.fit import Fit
from lensview.science.modelling.observation import ellipticity_of
from lensview.science.subtraction.base import Subtraction

_CURVE_SAMPLES = 64  # across the search for critical curves
_LEAST_IMAGE = 0.03  # of the brightest one's magnification; the lens's own core would hide less
_CLEAR_LIGHT = 3  # σ of the smoothed residual
_NEAR_RING = 2  # Einstein radii
_SOURCE_PLANE_SAMPLES = 96
_LEAST_SOURCE_VIEW = 0.6  # Einstein radii


class LensModel:
    """An isothermal ellipsoid with shear, and a source of up to three elliptical blobs.

    Places are (x, y) in the stamp's pixels, in the source plane too. Images are (y, x) on those
    pixels, in units of the sky noise. Only the radius has been shown to be a measurement.
    """

    def __init__(
        self,
        fit: Fit,
        quick_radius_px: float,
        subtraction: Subtraction,
        fit_verdict: FitVerdict,
        weights: Callable[[], Mapping[str, np.ndarray]],
    ) -> None:
        grid = fit.solver.grid
        self._trial = fit.lens
        self._strain = fit.strain
        self._weights = weights
        self._reach_px = grid.reach_px
        self.fwhm_px = grid.blur.fwhm_px(float(np.exp(fit.lens.log_psf_scale)))
        self._seen = replace(grid.seen, fwhm_px=self.fwhm_px)
        self.lenses = mass.lenses(grid.seen, fit.lens.mass)
        self._main = fit.lens.main_source
        self.has_psf = grid.seen.psf is not None
        self.centre = grid.seen.centre
        self.lens = self.lenses.members[0][1]
        self.einstein_radius_px = mass.einstein_radius_px(grid.seen, fit.lens.mass)
        self.source = self._on_stamp(self._main[blobs.PLACE])
        self.source_radius_px = blobs.half_light_radius_px(self._main)
        self.gains = Gains.of(fit)
        self.checks = Checks.of(
            self._seen, self.light, self.einstein_radius_px, subtraction, fit_verdict
        )
        self.terms = describe(fit, self.gains, self.checks, quick_radius_px)

    @property
    def evidence(self) -> float:
        """The log-odds that this is a lens with this radius."""
        return weigh(self.terms, self._weights())[0]

    @property
    def radius_error_px(self) -> float:
        """The true radius of a simulated lens is within this 68 times in 100."""
        share = np.hypot(weigh(self.terms, self._weights())[1], self._strain)
        return float(share * self.einstein_radius_px)

    @property
    def doubt(self) -> str:
        """Why it is undecided; empty for a lens."""
        return doubt(self.checks, self.evidence)

    @property
    def verdict(self) -> ModelVerdict:
        return ModelVerdict.UNDECIDED if self.doubt else ModelVerdict.LENS

    @lazy
    def images(self) -> Floats:
        """(image, 3): the x, y and signed magnification of each image of the source's middle.

        The brightest is first.
        """
        found = images_of(self.lenses, tuple(self._main[blobs.PLACE]), 2 * self._reach_px)
        images = np.array([(*self._on_stamp(place), factor) for place, factor in found]).reshape(
            -1, 3
        )
        sizes = np.abs(images[:, 2])
        order = np.argsort(-sizes)
        return np.asarray(images[order[sizes[order] > _LEAST_IMAGE * min(sizes.max(initial=0), 3)]])

    @lazy
    def light(self) -> Floats:
        """The lensed source, through the PSF."""
        shape = self._seen.residual.shape
        margin = self._reach_px + 3 * self.fwhm_px
        columns, rows = (
            np.arange(max(int(at - margin), 0), min(int(at + margin) + 1, length))
            for at, length in zip(self.centre, shape[::-1], strict=True)
        )
        x, y = np.meshgrid(columns - self.centre[0], rows - self.centre[1])
        places = np.array(self.lenses.trace(x.astype(np.float32), y.astype(np.float32)))
        footprint = blobs.footprints(places, FOOTPRINT)
        sharp = sum(blobs.draw(each, places, footprint) for each in self._trial.sources)
        padded = tuple(fft.next_fast_len(side + int(3 * self.fwhm_px), True) for side in x.shape)
        blurred = fft.irfft2(
            fft.rfft2(sharp, padded) * Blur(self._seen, padded, 1).transfer(), padded
        )
        light = np.zeros(shape, np.float32)
        light[np.ix_(rows, columns)] = blurred[: len(rows), : len(columns)]
        return light

    @lazy
    def explained_share(self) -> float:
        """Of the squared light that stands clear of the noise near the ring; 0 if there is none."""
        seen = self._seen
        residual, light = (
            smooth(each * np.sqrt(seen.weight)) for each in (seen.residual, self.light)
        )
        is_clear = np.maximum(np.abs(residual), light) > _CLEAR_LIGHT * WHITE_SMOOTHED
        is_clear &= within(light.shape, self.centre, _NEAR_RING * self.einstein_radius_px)
        left, whole = (np.sum(each[is_clear] ** 2) for each in (residual - light, residual))
        return max(float(1 - left / whole), 0.0) if whole and self.checks.is_visible else 0.0

    @property
    def magnification(self) -> float:
        """The lensed light on the stamp, over the source's own."""
        return float(self.light.sum() / np.exp(self._trial.sources[:, blobs.FLUX]).sum())

    @lazy
    def critical_curves(self) -> list[Floats]:
        """Each is (point, xy)."""
        axis = np.linspace(-self._reach_px, self._reach_px, _CURVE_SAMPLES)
        x, y = np.meshgrid(axis, axis)
        inverse = inverse_magnification(self.lenses, x.ravel(), y.ravel()).reshape(x.shape)
        curves = measure.find_contours(inverse, 0)
        return [curve[:, ::-1] * (axis[1] - axis[0]) + axis[0] + self.centre for curve in curves]

    @lazy
    def caustics(self) -> list[Floats]:
        """The `critical_curves`, traced to the source plane."""
        curves = (self.lenses.trace(*(curve - self.centre).T) for curve in self.critical_curves)
        return [np.column_stack(curve) + self.centre for curve in curves]

    def source_plane(self, middle: Point, reach_px: float) -> Floats:
        """The unlensed source, on a square of samples that reaches this far from its `middle`."""
        cell_px = 2 * reach_px / _SOURCE_PLANE_SAMPLES
        axis = (np.arange(_SOURCE_PLANE_SAMPLES) + 0.5) * cell_px - reach_px
        x, y = np.subtract(middle, self.centre)
        places = np.array(np.meshgrid(axis + x, axis + y))
        footprint = np.array([1, 1, 0]) * (FOOTPRINT * cell_px) ** 2
        return np.sum([blobs.draw(each, places, footprint) for each in self._trial.sources], axis=0)

    @property
    def source_view(self) -> tuple[Point, float]:
        """The middle and the reach of a square that holds the source and the main caustic."""
        middle = self._on_stamp(mass.caustic_middle(self._seen, self._trial.mass))
        needed = float(np.abs(np.subtract(self.source, middle)).max()) + 2 * self.source_radius_px
        return middle, max(_LEAST_SOURCE_VIEW * self.einstein_radius_px, needed)

    @property
    def row(self) -> dict[str, Any]:
        """Its cells in the table, by column."""
        arcsec = self._seen.pixel_arcsec
        return {
            "model_verdict": self.verdict,
            "radius_px": self.einstein_radius_px,
            "radius_arcsec": self.einstein_radius_px * arcsec,
            "radius_error_arcsec": self.radius_error_px * arcsec,
            "radius_error_px": self.radius_error_px,
            "evidence": self.evidence,
            "lensed_chi2": self.gains.lensed,
            "counter_image_chi2": self.gains.counter_image,
            "advantage_chi2": self.gains.over_unlensed,
            "explained_share": self.explained_share,
            "images": len(self.images),
            "magnification": self.magnification,
            "centre_x": self.centre[0],
            "centre_y": self.centre[1],
            "axis_ratio": self.lens.axis_ratio,
            "angle_deg": np.degrees(self.lens.angle) % 180,
            "shear_1": self.lens.shear[0],
            "shear_2": self.lens.shear[1],
            "source_x": self.source[0],
            "source_y": self.source[1],
            "source_radius_px": self.source_radius_px,
            "psf_fwhm_px": self.fwhm_px,
        }

    @property
    def lenstronomy(self) -> dict[str, Any]:
        """Its keyword arguments, on the stamp's axes and from the galaxy's centre.

        Lengths are in arcseconds, or in pixels if their size is unknown. Each blob becomes the
        exponential disc with its flux, half-light radius and shape.
        """
        pixel = float(np.nan_to_num(self._seen.pixel_arcsec, nan=1))
        lens = self.lens
        main = {"theta_E": lens.einstein_radius * pixel} | _ellipticity(lens.axis_ratio, lens.angle)
        profiles: Profiles = [
            ("SIE", main | _place((0, 0), pixel)),
            ("SHEAR", {"gamma1": lens.shear[0], "gamma2": lens.shear[1], "ra_0": 0, "dec_0": 0}),
        ]
        for place, other in self.lenses.members[1:]:
            profiles.append(
                ("SIS", {"theta_E": other.einstein_radius * pixel} | _place(place, pixel))
            )
        for blob in self._trial.sources:
            radius = blobs.half_light_radius_px(blob) * pixel
            flux = float(np.exp(blob[blobs.FLUX])) * self._seen.sigma
            disc = {
                "amp": blobs.EXPONENTIAL_AT_HALF_LIGHT * flux / radius**2,
                "R_sersic": radius,
                "n_sersic": 1,
            }
            shape = _ellipticity(*blobs.shape(blob))
            profiles.append(
                ("SERSIC_ELLIPSE", disc | shape | _place(tuple(blob[blobs.PLACE]), pixel))
            )
        return keywords(profiles, is_in_pixels=np.isnan(self._seen.pixel_arcsec))

    def _on_stamp(self, place: Floats | Point) -> Point:
        return float(place[0] + self.centre[0]), float(place[1] + self.centre[1])


def _place(place: Point, pixel: float) -> dict[str, float]:
    return {"center_x": float(place[0] * pixel), "center_y": float(place[1] * pixel)}


def _ellipticity(axis_ratio: float, angle: float) -> dict[str, float]:
    shape = ellipticity_of(axis_ratio, angle)
    return {"e1": float(shape.real), "e2": float(shape.imag)}
