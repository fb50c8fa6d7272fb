"""Subtract the analysed band's galaxies from the other bands."""

from functools import partial

import numpy as np
from scipy import ndimage

from lensview.model.arrays import Floats, Mask, Point
from lensview.model.colour import BandImages
from lensview.model.stamp import Stamp
from lensview.science.defects.lines import find_line
from lensview.science.defects.pixels import without_bad_pixels
from lensview.science.image.centre import clip_centre
from lensview.science.image.frame import make_frame, pixel_axes
from lensview.science.image.grid_map import MOST_SHIFT_PX, GridMap
from lensview.science.image.noise import robust_sigma, smooth
from lensview.science.mge.fit import fit_mge
from lensview.science.mge.region import Masking
from lensview.science.scene.discs import with_disc_host
from lensview.science.scene.fit import Scene
from lensview.science.subtraction.base import Subtraction
from lensview.science.subtraction.published import PublishedSubtraction
from lensview.science.subtraction.robust import RobustSubtraction

_BLURS_PX = (0, 0.5, 0.8, 1.1, 1.5, 2, 2.6, 3.3, 4.2, 5.5)  # up to infrared against optical
_SHARPENINGS = 5  # of those are also tried the other way, for a band that is sharper
_WINDOW_PX = 6  # the σ of the weight under which two bands are compared: the galaxy's bright part
_MOST_TEMPLATES = 10  # the brightest sources near the galaxy; the rest are only masked
_MASKED_SHARE = 0.35  # under a half, so that a mask grows when it is blurred
_ROUNDS = 6  # one more than in the analysed band, since the sources start out masked
_MASKING = Masking(10, 5, 1, 200)  # the templates do that work, and treat every band alike
_LOPSIDEDNESS = 0.03  # of the galaxy's peak: how much a PSF's coma and trefoil typically leave


def main_band(subtraction: Subtraction, residual: Floats) -> BandImages:
    """The analysed band's images. `residual` is the one on show, as (y, x) in units of the sky noise."""
    light = subtraction.galaxy + subtraction.companion_light
    original = subtraction.residual() + light + subtraction.frame.background
    sigma = subtraction.frame.sigma
    flux = float(subtraction.galaxy[subtraction.aperture].sum()) * sigma
    return BandImages(original, residual, subtraction.noise, sigma, 0.0, flux)


def other_band(main: Stamp, subtraction: Subtraction, other: Stamp) -> BandImages:
    """Fit the same galaxies on another band's own pixels, each with its own centre and profile.

    So the band's PSF can be anything. The arcs and neighbours that the analysed band shows are
    fitted too, each with a colour of its own, and left in the residual. The images come back as
    (y, x) on the analysed band's pixels, in this band's σ, and NaN where it has no data.
    """
    mapping = GridMap.registered(main, other)
    frame = without_bad_pixels(make_frame(other.image, other.rms))
    blur_px, shift = _blur_and_shift(
        subtraction, mapping.onto_main(frame.patched, main.image.shape)
    )
    shape = frame.image.shape
    places = (subtraction.centre, *subtraction.companions, *subtraction.stars)
    centres = [clip_centre(mapping.place((x + shift[0], y + shift[1])), shape) for x, y in places]
    fit: Subtraction
    lopsided: Floats | float = 0.0
    if isinstance(subtraction, RobustSubtraction):

        def as_in_this_band(image: Floats | Mask) -> Floats:
            blurred = ndimage.gaussian_filter(image.astype(np.float32), max(blur_px, 0))
            return mapping.from_main(ndimage.shift(blurred, shift[::-1], order=1), shape)

        templates, rest = _sources(subtraction)
        ignore = as_in_this_band(rest) > _MASKED_SHARE
        templates = [as_in_this_band(each) for each in templates]
        templates += [each - smooth(each) for each in templates]  # for another width of the PSF
        fit_to = partial(
            fit_mge,
            centres=centres,
            ignore=ignore,
            templates=templates,
            masking=_MASKING,
            rounds=_ROUNDS,
        )
        scene = fit_to(frame)
        if line := find_line(frame, scene.host):
            frame = frame.without(*line)
            scene = fit_to(frame)
        if subtraction.scene.host.is_disc:
            scene = with_disc_host(scene)
        fit = RobustSubtraction(Scene(frame, scene), subtraction.basis)
        lopsided = _lopsidedness(fit, templates, ignore)
    else:
        fit = PublishedSubtraction(frame, subtraction.basis, centre=centres[0])
    own = main_band(fit, fit.residual() - lopsided)
    images = (
        mapping.onto_main(each, main.image.shape)
        for each in (own.original, own.residual, own.noise, fit.galaxy)
    )
    original, residual, noise, galaxy = images
    # A band that was resampled to finer pixels is noisier than its neighbouring pixels suggest.
    scatter = max(robust_sigma(own.significance[~fit.mask]), 1)
    original, residual, galaxy = original / scatter, residual / scatter, galaxy / scatter
    sigma = own.sigma * scatter * mapping.area
    flux = float(np.nansum(galaxy[subtraction.aperture])) * sigma
    return BandImages(original, residual, noise, sigma, blur_px, flux)


def _lopsidedness(fit: Subtraction, templates: list[Floats], ignore: Mask) -> Floats:
    """The light that a lopsided PSF leaves at the galaxy's core, where the model is point-symmetric.

    Any such PSF adds odd derivatives of the galaxy. They are fitted beside the sources' `templates`.
    """
    orders = [(0, 1), (1, 0), (0, 3), (1, 2), (2, 1), (3, 0)]
    odd = np.array(
        [ndimage.gaussian_filter(fit.galaxy, 1, order, mode="nearest") for order in orders]
    )
    odd *= _LOPSIDEDNESS * fit.galaxy.max() / (np.abs(odd).max(axis=(1, 2), keepdims=True) + 1e-9)
    used = fit.aperture & ~ignore
    error = np.hypot(fit.noise * fit.frame.correlation, _LOPSIDEDNESS * fit.galaxy)[used]
    design = np.array([*odd, *templates])[:, used] / error
    prior = np.diag([1.0] * len(odd) + [1e-9] * len(templates))
    amplitudes = np.linalg.solve(design @ design.T + prior, design @ (fit.residual()[used] / error))
    return np.tensordot(amplitudes[: len(odd)], odd, 1).astype(np.float32)


def _sources(subtraction: Subtraction) -> tuple[list[Floats], Mask]:
    """The light of each masked source near the galaxy, with a peak of 1; and a mask of all the rest."""
    light = np.where(subtraction.valid, subtraction.residual(), 0)
    patches, count = ndimage.label(subtraction.mask)
    flux = ndimage.sum_labels(light * subtraction.aperture, patches, np.arange(1, count + 1))
    chosen = [number + 1 for number in np.argsort(-flux)[:_MOST_TEMPLATES] if flux[number] > 0]
    templates = [light * (patches == number) for number in chosen]
    rest = subtraction.mask & ~np.isin(patches, chosen)
    return [each / each.max() for each in templates], rest


def _blur_and_shift(subtraction: Subtraction, other: Floats) -> tuple[float, Point]:
    """The Gaussian blur and the shift, in pixels, with which the analysed band best matches another.

    A negative blur is one that the other band needs.
    """
    column, row = (round(value) for value in subtraction.centre)
    reach = 3 * _WINDOW_PX
    near = np.s_[max(row - reach, 0) : row + reach + 1, max(column - reach, 0) : column + reach + 1]
    first, second = subtraction.frame.patched[near], np.nan_to_num(other[near])
    x, y = pixel_axes(other.shape)
    window = np.exp(-((x[near] - column) ** 2 + (y[near] - row) ** 2) / (2 * _WINDOW_PX**2)).ravel()

    def matched(blur: float) -> list[Floats]:
        # Both are smoothed a little, so that blurring earns nothing by taming the noise.
        pair = (first, blur), (second, -blur)
        return [
            ndimage.gaussian_filter(image, np.hypot(1, max(extra, 0)), mode="nearest")
            for image, extra in pair
        ]

    def likeness(ours: Floats, theirs: Floats) -> float:
        covariance = np.cov([ours.ravel(), theirs.ravel()], aweights=window)
        return float(covariance[0, 1] / np.sqrt(covariance[0, 0] * covariance[1, 1] + 1e-30))

    blurs = [*_BLURS_PX, *(-blur for blur in _BLURS_PX[1 : _SHARPENINGS + 1])]
    ours, theirs = matched(max(blurs, key=lambda blur: likeness(*matched(blur))))
    # To first order, a shifted copy is the image less its gradient times the shift.
    terms = np.array([ours, *np.gradient(ours), np.ones_like(ours)]).reshape(4, -1) * np.sqrt(
        window
    )
    scale, down, across, _ = np.linalg.lstsq(terms.T, theirs.ravel() * np.sqrt(window))[0]
    shift = -np.array([across, down]) / scale if scale > 0 else np.zeros(2)
    shift *= np.hypot(*shift) < MOST_SHIFT_PX
    second = ndimage.shift(second, -shift[::-1], order=1, mode="nearest")
    return max(blurs, key=lambda blur: likeness(*matched(blur))), (float(shift[0]), float(shift[1]))
