"""The subtraction beside Imfit's single and double Sérsic fits, on real galaxies.

    python benchmarks/imfit.py STAMPS PAINTED [COUNT]

STAMPS are plain galaxies; PAINTED is paint_arcs.py's output for them, at FWHM_PX. The brightest are
used. Imfit gets lensview's mask, centre and noise map, the PSF, and a start from lensview's fit.
"""

import sys
import time
from itertools import islice
from pathlib import Path

import numpy as np
import pyimfit
from astropy.io import fits
from common import report
from yardstick.measure import arc_kept, read_rows

import lensview

FWHM_PX = 2.8


def imfit_residual(subtraction, profiles: int, fwhm_px: float = FWHM_PX) -> np.ndarray:
    """In units of the sky noise, as lensview's is."""
    image, (x, y), radius = (
        subtraction.frame.image.astype(float),
        subtraction.centre,
        subtraction.half_light_radius_px,
    )
    model = pyimfit.SimpleModelDescription()
    model.x0.setValue(x + 1, [x - 1, x + 3])
    model.y0.setValue(y + 1, [y - 1, y + 3])
    angle = np.degrees(subtraction.angle) + 90
    for number, (size, index) in enumerate([(1, 2)] if profiles == 1 else [(0.5, 2.5), (1.4, 1)]):
        sersic = pyimfit.make_imfit_function("Sersic", label=f"part{number}")
        sersic.PA.setValue(angle, [angle - 180, angle + 180])
        sersic.ell.setValue(min(1.02 - subtraction.axis_ratio, 0.85), [0, 0.9])
        sersic.n.setValue(index, [0.3, 8])
        sersic.I_e.setValue(max(subtraction.galaxy.max() / 6 / profiles, 0.1), [0, 1e6])
        sersic.r_e.setValue(size * radius, [0.2, 200])
        model.addFunction(sersic)
    sky = pyimfit.make_imfit_function("FlatSky", label="sky")
    sky.I_sky.setValue(0, [-1e3, 1e3])
    model.addFunction(sky)
    psf = np.exp(-4 * np.log(2) * (np.hypot(*np.indices((15, 15)) - 7) / fwhm_px) ** 2)
    fitter = pyimfit.Imfit(model, psf=psf, maxThreads=1)
    noise = np.nan_to_num(subtraction.noise, nan=1).astype(float)
    fitter.fit(
        image, error=noise, mask=(subtraction.mask | ~subtraction.valid).astype(float), ftol=1e-5
    )
    return image - fitter.getModelImage()


def residuals(stamp, basis):
    """Each method's name, residual and time, and lensview's fit."""
    start = time.perf_counter()
    subtraction = lensview.analyse(stamp, basis).subtraction
    yield "lensview", subtraction.residual(), time.perf_counter() - start, subtraction
    for name, profiles in (("Imfit, one Sérsic", 1), ("Imfit, two Sérsics", 2)):
        start = time.perf_counter()
        yield name, imfit_residual(subtraction, profiles), time.perf_counter() - start, subtraction


def is_alone(stamp, basis) -> bool:
    """Imfit is given one galaxy, so a companion that lensview subtracts would count against it."""
    residual = lensview.analyse(stamp, basis).residual
    return not (residual.companions or residual.stars)


def main(hosts: str, painted: Path, count: int = 12) -> None:
    plain, lensed = lensview.open_survey(hosts), lensview.open_survey(painted / "stamps")
    basis, truth = lensview.learn_basis(lensed), read_rows(painted / "truth.csv")
    names = [name for name, row in truth.items() if float(row["snr"]) > 30]
    names.sort(key=lambda name: -np.nansum(plain[name].image[27:38, 27:38]))
    q_fit, kept, seconds = {}, {}, {}
    lone = (name for name in names if is_alone(plain[name], basis))
    for name in islice(lone, count):
        print(name, file=sys.stderr)
        for method, residual, took, fit in residuals(plain[name], basis):
            q_fit.setdefault(method, []).append(fit.quality(residual / fit.noise)[1])
            seconds.setdefault(method, []).append(took)
        for method, residual, _, fit in residuals(lensed[name], basis):
            arc = fits.getdata(painted / "arcs" / f"{name}.fits") / fit.frame.sigma
            kept.setdefault(method, []).append(arc_kept(np.nan_to_num(residual), arc))
    for method in q_fit:
        figures = {
            "q_fit, median": np.median(q_fit[method]),
            "q_fit, p90": np.quantile(q_fit[method], 0.9),
        }
        figures |= {
            "arc kept, median": np.median(kept[method]),
            "arc kept, median distance from 1": np.median(np.abs(np.subtract(kept[method], 1))),
        }
        report(method, figures | {"time, median (s)": np.median(seconds[method])})


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), *map(int, sys.argv[3:]))
