"""Hot and dead pixels, cosmic rays and short bad columns: what is sharper than any PSF.

Three pixels in a row, less their background, give left × right / middle² = exp(−1 / σ²) for a
Gaussian, wherever its centre lies. So the test needs no PSF, and spares the images of a quasar.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from lensview.model.arrays import Floats, Mask
from lensview.model.flags import NO_FLAG, Flag
from lensview.science.defects.saturation import without_saturation
from lensview.science.image.frame import Frame
from lensview.science.image.noise import TYPICAL_PHOTON_NOISE, WHITE_SMOOTHED, smooth
from lensview.science.image.outliers import seeded_patches

_SHARPEST = 0.04  # that ratio for a FWHM of 1.1 px, as in an undersampled space telescope
_SHARPEST_IF_MANY, _MANY = 0.12, 5  # among so many certain cosmic rays, blunter ones are likely too
_LEAST_HEIGHT = 7  # σ; the noise of its neighbours hides the sharpness of a fainter pixel
_REACH = 3  # pixels to either side, over which the background is taken
_COLUMN_BLOCK = 8  # pixels that are averaged along a column, to find a faint one
_LEAST_COLUMN_PX = 12  # a shorter straight defect is called a cosmic ray
_LEAST_RAY_PIXELS = 3  # fewer are called hot pixels
_DARK_SEED, _DARK_WING = 6, 2.5  # σ of the blurred image, below the darkest sky
_DARKEST_SKY = 0.1  # the quantile of the blurred image that stands for it
_NEIGHBOURS = np.ones((3, 3), bool)

Found = tuple[Flag, Mask]
_DARK_PX = 13  # a wider dark area is the sky's own unevenness
_SHARPEST_COLUMN, _COLUMN_BLOCKS = 0.3, 3  # no galaxy is so thin for so long from the stamp's edge


def without_bad_pixels(frame: Frame) -> Frame:
    """The frame with no weight on such pixels, and with `flags` that name them."""
    frame = without_saturation(frame)
    for find in (_partial_columns, _sharp_pixels, _dark_patches):
        flags, mask = find(frame)
        if flags:
            frame = frame.without(flags, mask)
    return frame


def _sharp_pixels(frame: Frame) -> Found:
    """The kinds and the (y, x) mask of the pixels that are too sharp, with a margin of one pixel."""
    image = frame.patched
    ratios = np.minimum(_sharpness(image, frame.noise), _sharpness(image.T, frame.noise.T).T)
    found = (ratios < _SHARPEST) & (frame.weight > 0)
    if not found.any():
        return NO_FLAG, found
    if ndimage.label(found, _NEIGHBOURS)[1] >= _MANY:
        found = (ratios < _SHARPEST_IF_MANY) & (frame.weight > 0)
    flags = _kinds(found, image < frame.blurred)
    return flags, ndimage.binary_dilation(found, _NEIGHBOURS)


def _partial_columns(frame: Frame) -> Found:
    """The (y, x) mask of rows and columns that are too sharp once they are averaged along their length."""
    found = np.zeros(frame.image.shape, bool)
    by_column = frame.patched, frame.noise, found
    for image, rms, mask in (by_column, [each.T for each in by_column]):
        blocks = image[: len(image) // _COLUMN_BLOCK * _COLUMN_BLOCK]
        means = blocks.reshape(-1, _COLUMN_BLOCK, image.shape[1]).mean(axis=1)
        noise = (
            rms[_COLUMN_BLOCK // 2 : len(blocks) : _COLUMN_BLOCK]
            * frame.correlation
            / _COLUMN_BLOCK**0.5
        )
        ratios = _sharpness(means, noise)
        if np.count_nonzero(ratios < _SHARPEST_COLUMN) < _COLUMN_BLOCKS:
            continue
        # Either pixel of a wider column may be its peak.
        ratios = ndimage.minimum_filter1d(ratios, 3)
        runs = sliding_window_view(ratios, min(_COLUMN_BLOCKS, len(ratios)), axis=0).max(axis=-1)
        is_bad = (runs < _SHARPEST).any(axis=0) | (runs[[0, -1]] < _SHARPEST_COLUMN).any(axis=0)
        mask[:, is_bad] = True
    return (Flag.BAD_COLUMN if found.any() else NO_FLAG), found


def _dark_patches(frame: Frame) -> Found:
    """The kinds and the (y, x) mask of small areas far darker than the sky, which no light can make."""
    noise = WHITE_SMOOTHED * frame.correlation * frame.noise
    sky = np.sort(frame.blurred[::3, ::3], axis=None)
    depth = (sky[int(_DARKEST_SKY * len(sky))] - frame.blurred) / noise
    if depth.max() < _DARK_SEED:
        return NO_FLAG, depth > np.inf
    # The corners of a stamp that its galaxy fills are dark too, but no darker than their surroundings.
    padded = smooth(np.pad(frame.patched, _DARK_PX, "edge"))
    around = (ndimage.grey_closing(padded, _DARK_PX) - padded)[
        _DARK_PX:-_DARK_PX, _DARK_PX:-_DARK_PX
    ]
    depth = np.minimum(depth, around / noise)
    depth *= (frame.weight > 0) * (frame.blurred < 0)
    found = seeded_patches(depth, _DARK_SEED, _DARK_WING)
    return _kinds(found, found), ndimage.binary_dilation(found)


def _sharpness(image: Floats, noise: Floats) -> Floats:
    """left × right / middle² along each row, of the peaks and pits that stand out; 1 elsewhere."""
    ratios = np.ones(image.shape, np.float32)
    bend = np.zeros_like(ratios)
    bend[:, 1:-1] = 2 * image[:, 1:-1] - image[:, :-2] - image[:, 2:]
    y, x = np.divmod(np.flatnonzero(np.abs(bend) > _LEAST_HEIGHT * noise), image.shape[1])
    if not len(x):
        return ratios
    columns = np.clip(x[:, None] + np.arange(-_REACH, _REACH + 1), 0, image.shape[1] - 1)
    rows = image[y[:, None], columns]
    margin = noise[y, x] * np.sqrt(1 + TYPICAL_PHOTON_NOISE * np.abs(rows[:, [0, -1]]).max(axis=1))
    rows *= np.sign(bend[y, x])[:, None]
    # The lowest pixel nearby is taken as the background, so that a slope never sharpens a source.
    left, middle, right = rows[:, _REACH - 1 : _REACH + 2].T - rows.min(axis=1)
    rise = rows[:, _REACH] - np.maximum(rows[:, :_REACH].min(axis=1), rows[:, -_REACH:].min(axis=1))
    is_peak = rise > np.maximum(_LEAST_HEIGHT * margin, middle / 2)  # on both sides
    is_peak &= middle >= np.maximum(left, right)
    ratio = (left + margin) * (right + margin) / (middle + margin) ** 2
    ratios[y[is_peak], x[is_peak]] = ratio[is_peak]
    return ratios


def _kinds(found: Mask, is_dark: Mask) -> Flag:
    """Name each connected patch by its shape and its sign."""
    patches, _ = ndimage.label(found, _NEIGHBOURS)
    flags = NO_FLAG
    for number, box in enumerate(ndimage.find_objects(patches), 1):
        own = patches[box] == number
        length, width = max(own.shape), min(own.shape)
        if length >= max(_LEAST_COLUMN_PX, 4 * width):
            flags |= Flag.BAD_COLUMN
        elif is_dark[box][own].all():
            flags |= Flag.DEAD_PIXEL
        else:
            flags |= Flag.COSMIC_RAY if own.sum() >= _LEAST_RAY_PIXELS else Flag.HOT_PIXEL
    return flags
