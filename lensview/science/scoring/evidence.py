"""All that the network is shown of one residual."""

from dataclasses import dataclass

import numpy as np

from lensview.model.analysis import Findings
from lensview.model.arrays import Floats
from lensview.science.detectors.search import SearchImage
from lensview.science.scoring.features import Features, HostGalaxy, features_of
from lensview.science.scoring.view import polar_view
from lensview.science.subtraction.base import Subtraction
from lensview.science.subtraction.residual import Residual


@dataclass(frozen=True, eq=False)
class Evidence:
    view: Floats
    features: Features


def evidence_of(
    fit: Subtraction, searched: SearchImage, findings: Findings, residual: Residual
) -> Evidence:
    """`searched` is the `residual` or its stack with other bands, and gave the `findings`."""
    original = np.where(fit.valid, searched.image * fit.noise, 0) + fit.galaxy + fit.companion_light
    host = HostGalaxy(fit.galaxy, fit.axis_ratio, fit.angle, residual.q, residual.q_fit)
    return Evidence(
        polar_view(original, searched, fit.valid), features_of(searched, findings, host)
    )
