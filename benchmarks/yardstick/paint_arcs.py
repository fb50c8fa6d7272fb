#!/usr/bin/env python3
"""Paint lensed arcs onto a share of real galaxy stamps, and write a truth table.

    pip install astropy lenstronomy
    python paint_arcs.py ../data/kids-field-galaxies/stamps OUT --fwhm 2.8 --radius 4 10

Writes OUT/stamps, OUT/arcs and OUT/truth.csv as make_euclid_like.py does, with the same snr.
Hosts are drawn at random, so nothing but the arc tells a lens from a non-lens.
"""

import argparse
import csv
from pathlib import Path

import numpy as np
from astropy.io import fits
from astropy.stats import sigma_clipped_stats
from lenstronomy.LensModel.lens_model import LensModel
from scipy.ndimage import gaussian_filter

OVERSAMPLE = 3
LENS = LensModel(["SIE"])


def lensed_source(rng, shape, radius, fwhm):
    """A noise-free arc about the stamp's centre; all lengths are in pixels."""
    y, x = ((np.arange(n * OVERSAMPLE) - (n * OVERSAMPLE - 1) / 2) / OVERSAMPLE for n in shape)
    e, angle = rng.uniform(0.01, 0.22), rng.uniform(0, np.pi)
    mass = {"theta_E": radius, "e1": e * np.cos(2 * angle), "e2": e * np.sin(2 * angle)}
    bx, by = LENS.ray_shooting(*np.meshgrid(x, y), [mass | {"center_x": 0, "center_y": 0}])
    offset, direction = 0.25 * radius * np.sqrt(rng.random()), rng.uniform(0, 2 * np.pi)
    r = np.hypot(bx - offset * np.cos(direction), by - offset * np.sin(direction))
    source = np.exp(-1.678 * r / (radius * rng.uniform(0.05, 0.15)))
    blurred = gaussian_filter(source, fwhm / 2.3548 * OVERSAMPLE)
    return blurred.reshape(shape[0], OVERSAMPLE, shape[1], OVERSAMPLE).sum(axis=(1, 3))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("hosts", type=Path, help="folder of single-image FITS stamps")
    parser.add_argument("out", type=Path)
    parser.add_argument("--fwhm", type=float, required=True, help="PSF FWHM in pixels")
    parser.add_argument("--radius", type=float, nargs=2, required=True, help="range in pixels")
    parser.add_argument("--share", type=float, default=0.3, help="share of stamps to paint")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    if any(args.out.glob("*")):
        parser.error(f"{args.out} is not empty")

    rng = np.random.default_rng(args.seed)
    for folder in ("stamps", "arcs"):
        (args.out / folder).mkdir(parents=True, exist_ok=True)
    rows = []
    for path in sorted(args.hosts.glob("*.fits")):
        image, header = fits.getdata(path, header=True)
        image = image.astype(float)
        row = {"id": path.stem, "is_lens": 0, "snr": 0.0, "einstein_radius_px": 0.0}
        row["sky_rms"] = sky_rms = sigma_clipped_stats(image)[2]
        if rng.random() < args.share:
            radius = rng.uniform(*args.radius)
            snr = float(np.exp(rng.uniform(np.log(15), np.log(150))))
            arc = lensed_source(rng, image.shape, radius, args.fwhm)
            brightest = np.cumsum(np.sort(arc.ravel())[::-1])
            n = int(np.searchsorted(brightest, 0.9 * brightest[-1])) + 1
            arc *= snr * sky_rms * np.sqrt(n) / brightest[n - 1]
            image += arc
            fits.writeto(args.out / "arcs" / path.name, arc.astype(np.float32), overwrite=True)
            row |= {"is_lens": 1, "snr": round(snr, 2), "einstein_radius_px": round(radius, 2)}
        fits.writeto(
            args.out / "stamps" / path.name, image.astype(np.float32), header, overwrite=True
        )
        rows.append(row)
    with open(args.out / "truth.csv", "w", newline="") as table:
        writer = csv.DictWriter(table, rows[0])
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    main()
