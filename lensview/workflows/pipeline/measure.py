"""Turn stamps into rows of numbers. This is what batch workers run."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lensview.io.images.fits_output import file_name, write_image
from lensview.io.images.stamps import read_stamp
from lensview.io.resources import built_in_scorer
from lensview.model.analysis import Findings
from lensview.model.arrays import Floats
from lensview.model.basis import Basis
from lensview.model.errors import BadStamp, LensviewError
from lensview.model.results import OK, ResultBatch, blank_rows
from lensview.model.settings import Settings
from lensview.model.stamp import Stamp, StampLocation
from lensview.science.detectors.islands import sharpest_fwhm_px
from lensview.science.detectors.search import SearchImage, search
from lensview.science.scoring.features import HostGalaxy, describe
from lensview.science.scoring.network import log_odds
from lensview.workflows.pipeline.analysis import scene_of, subtract


@dataclass(frozen=True, eq=False)
class Measured:
    values: dict[str, float]  # by column
    features: Floats
    searched: SearchImage
    findings: Findings
    residual: Floats  # in the stamp's units


def measure_stamp(stamp: Stamp, basis: Basis, settings: Settings) -> Measured:
    subtraction = subtract(stamp, basis)
    components = settings.components or subtraction.automatic_components
    left = subtraction.residual(components)
    significance = left / subtraction.noise
    q, q_fit = subtraction.quality(significance)
    searched = scene_of(subtraction, significance)
    findings = search(searched, settings.islands)
    galaxy = HostGalaxy(subtraction.galaxy, subtraction.axis_ratio, subtraction.angle, q, q_fit)
    radius_px = findings.einstein_radius_px
    values = {
        "ring_score": findings.ring.significance,
        "island_score": min(findings.island_score, 1e30),
        "radius_px": radius_px,
        "radius_arcsec": radius_px * stamp.sky.pixel_arcsec,
        "components": components,
        "q": q,
        "q_fit": q_fit,
        "ra": stamp.position[0],
        "dec": stamp.position[1],
        "size_px": subtraction.half_light_radius_px,
        "images": findings.image_count,
        "coverage_deg": 360 * findings.ellipse.coverage,
        "sharpest_px": sharpest_fwhm_px(findings.components),
    }
    residual = (left * np.float64(subtraction.frame.sigma)).astype(stamp.image.dtype)
    return Measured(values, describe(searched, findings, galaxy), searched, findings, residual)


def measure_stamps(
    locations: Sequence[StampLocation], basis: Basis, settings: Settings, residuals: Path | None
) -> ResultBatch:
    """One bad stamp costs one row."""
    batch = Batch(len(locations))
    for index, location in enumerate(locations):
        batch.signatures[index] = location.signature
        try:
            stamp = read_stamp(location, settings.band)
            batch.fingerprints[index] = location.fingerprint or stamp.fingerprint
            batch.put(index, measured := measure_stamp(stamp, basis, settings))
        except Exception as error:
            batch.statuses[index] = cause_of(error)
            continue
        if residuals:
            cards: dict[str, Any] = {
                "NCOMP": (measured.values["components"], "PCA components"),
                "BASIS": basis.name,
            }
            write_image(
                residuals / file_name(stamp.id), measured.residual, stamp.sky, stamp.unit, **cards
            )
    return batch.finished()


def cause_of(error: Exception) -> str:
    """A status for whatever one stamp raised. An error that would meet every stamp is raised again."""
    if isinstance(error, LensviewError) and not isinstance(error, BadStamp):
        raise error
    return str(error) if isinstance(error, BadStamp) else f"the analysis failed: {error!r}"


class Batch:
    """`ResultBatch` in the making."""

    def __init__(self, count: int) -> None:
        self.signatures, self.fingerprints = np.zeros(count, np.uint64), np.zeros(count, "S20")
        self.statuses = [OK] * count
        self._values = blank_rows(count)
        self._features = np.full((count, len(built_in_scorer()["mean"])), np.nan, np.float32)

    def put(self, index: int, measured: Measured, **more: float) -> None:
        self._features[index] = measured.features
        for name, value in (measured.values | more).items():
            self._values[name][index] = value

    def finished(self) -> ResultBatch:
        """With the built-in scorer's verdict as `score`."""
        self._values["score"] = log_odds(self._features, built_in_scorer())
        statuses = np.array(self.statuses)
        return ResultBatch(
            self.signatures, self.fingerprints, statuses, self._values, self._features
        )
