"""Turn stamps into rows of numbers. This is what batch workers run."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from lensview.io.images.fits_output import file_name, write_image
from lensview.io.images.stamps import read_stamp
from lensview.io.resources import built_in_scorer
from lensview.model.arrays import Floats
from lensview.model.basis import Basis
from lensview.model.errors import BadStamp, LensviewError
from lensview.model.handwork import Handwork
from lensview.model.results import OK, ResultBatch
from lensview.model.settings import Settings
from lensview.model.stamp import Stamp, StampLocation
from lensview.workflows.pipeline.analysis import Analysis

Row = tuple[dict[str, float], Floats]  # the numbers by column, and the features


def measure_each(
    locations: Sequence[StampLocation], band: str, width: int, measure: Callable[[int, Stamp], Row]
) -> ResultBatch:
    """Call `measure` with each stamp and its index. A bad stamp gets its cause as its status."""
    batch = ResultBatch.blank([location.signature for location in locations], width)
    statuses = [OK] * len(locations)
    for index, location in enumerate(locations):
        try:
            stamp = read_stamp(location, band)
            batch.fingerprints[index] = location.fingerprint or stamp.fingerprint
            row, batch.features[index] = measure(index, stamp)
            for name, value in row.items():
                batch.values[name][index] = value
        except BadStamp as error:
            statuses[index] = str(error)
        except LensviewError:  # this is a fault of the run, which every stamp would have
            raise
        except Exception as error:
            statuses[index] = f"the analysis failed: {error!r}"
    return replace(batch, statuses=np.array(statuses))


def measure_stamps(
    locations: Sequence[StampLocation], basis: Basis, settings: Settings, residuals: Path | None
) -> ResultBatch:
    """Analyse and score stamps. If a folder `residuals` is given, each residual is written there."""

    def measure(_: int, stamp: Stamp) -> Row:
        analysis = Analysis.of(stamp, basis, settings)
        row = analysis.row
        if residuals:
            write_residual(analysis, Handwork(), residuals)
        return row, analysis.description

    return measure_each(locations, settings.band, feature_count(), measure)


def feature_count() -> int:
    """The length of `Analysis.description`."""
    arrays = built_in_scorer()
    return len(arrays["hidden biases"]) + len(arrays["features"])


def write_residual(analysis: Analysis, work: Handwork, folder: Path) -> None:
    stamp = analysis.stamp
    image = analysis.residual.image.astype(stamp.image.dtype)
    cards = fit_cards(analysis, work)
    write_image(folder / file_name(stamp.id), image, stamp.sky, stamp.unit, **cards)


def fit_cards(analysis: Analysis, work: Handwork) -> dict[str, Any]:
    cards = {
        "NCOMP": (analysis.residual.components, "PCA components"),
        "BASIS": analysis.basis.name,
    }
    return cards | ({"BY_HAND": work.words, "BY_WHOM": work.grader} if work.parts else {})
