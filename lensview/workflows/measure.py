"""Turn stamps into rows of numbers. This is what batch workers run."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lensview.io.fits_output import file_name, write_image
from lensview.io.stamps import read_stamp
from lensview.model.basis import Basis
from lensview.model.errors import BadStamp
from lensview.model.results import OK, Measurements, blank_rows
from lensview.model.settings import Settings
from lensview.model.stamp import Source, Stamp
from lensview.science.rings import find_ring
from lensview.workflows.analyse import subtract


def measure_sources(
    sources: Sequence[Source], basis: Basis, settings: Settings, residuals: Path | None
) -> Measurements:
    """One bad stamp costs one row."""
    values, statuses = blank_rows(len(sources)), [OK] * len(sources)
    fingerprints = np.zeros(len(sources), "S20")
    for index, source in enumerate(sources):
        try:
            stamp = read_stamp(source, settings.band)
            fingerprints[index] = stamp.fingerprint
            for name, value in _measure(stamp, basis, settings, residuals).items():
                values[name][index] = value
        except BadStamp as error:
            statuses[index] = str(error)
    signatures = np.array([source.signature for source in sources], np.uint64)
    features = np.zeros((len(sources), 0))
    return Measurements(signatures, fingerprints, np.array(statuses), values, features)


def _measure(
    stamp: Stamp, basis: Basis, settings: Settings, residuals: Path | None
) -> dict[str, float]:
    subtraction = subtract(stamp, basis)
    components = settings.components or subtraction.automatic_components
    left = subtraction.residual(components)
    if residuals:
        image = (left * np.float64(subtraction.frame.sigma)).astype(stamp.image.dtype)
        cards = {"NCOMP": (components, "PCA components"), "BASIS": basis.name}
        write_image(residuals / file_name(stamp.id), image, stamp.sky, stamp.unit, **cards)
    significance = left / subtraction.noise
    q, q_fit = subtraction.quality(significance)
    ring = find_ring(significance, subtraction.centre, subtraction.frame.correlation)
    ra, dec = stamp.position
    return {
        "score": ring.significance,
        "ring_score": ring.significance,
        "radius_px": ring.peak_radius_px,
        "radius_arcsec": ring.peak_radius_px * stamp.sky.pixel_arcsec,
        "components": components,
        "q": q,
        "q_fit": q_fit,
        "ra": ra,
        "dec": dec,
        "size_px": subtraction.half_light_radius_px,
    }
