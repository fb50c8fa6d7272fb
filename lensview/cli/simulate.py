"""lensview simulate"""

import math
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from lensview.cli import options as common
from lensview.model.errors import LensviewError
from lensview.model.stamp import MAX_SIDE_PX, MIN_SIDE_PX

_SHARPEST_PX = 1.2  # the canvas cannot sample a narrower PSF


class Simulate(common.Command):
    """Write simulated stamps and their truth, or paint arcs into real ones."""

    @staticmethod
    def add_arguments(parser: common.Parser) -> None:
        add = parser.add
        add("-o --output DIR", "a new folder", type=Path, required=True)
        add("--plain N", "non-lenses (default: 400)", type=common.count, default=400)
        add("--lenses N", "default: 100", type=common.count, default=100)
        add(
            "--telescope",
            "random gives another for each seed (default: euclid)",
            choices=("euclid", "hubble", "ground", "random"),
        )
        add("--colour", "write three bands", action="store_true")
        add("--no-impostors", "only smooth hosts: no discs, mergers or stars", action="store_true")
        add("--tidy", "no companions and no defects", action="store_true")
        add("--quasars", "lens point sources", action="store_true")
        add("--halo", "add an NFW halo to each lens", action="store_true")
        add("--snr LOW HIGH", "default: 10 200 for euclid", type=common.amount)
        add("--radius LOW HIGH", "Einstein radii in pixels", type=common.amount)
        add("--fwhm PX", "of the PSF", type=common.amount)
        add("--size PX", "of a stamp", type=common.positive)
        add("--pixel-scale ARCSEC", "default: the telescope's", type=common.amount)
        add("--sky-rms ELECTRONS", "the noise of one pixel", type=common.amount)
        add("--arcs", "also write each lensed source alone", action="store_true")
        add("--seed", "another gives another sky (default: 1)", type=common.count, default=1)
        add("--paint-into PATH", "paint arcs into one band of these; needs --fwhm", type=Path)
        add("--share", "of them to paint (default: 0.3)", type=common.share, default=0.3)
        add("--band NAME", "of them to paint")
        common.add_jobs_option(parser)

    @staticmethod
    def run(options: Namespace) -> None:
        from lensview.workflows.acquire.simulate import Output

        output = Output(options.output, options.seed, options.arcs, options.colour)
        count = (_paint if options.paint_into else _simulate)(options, output)
        common.say(f"Wrote {count} stamps to {options.output / 'stamps'}, and truth.csv beside it")


def _range(pair: list[float] | None, factor: float = 1) -> tuple[float, float] | None:
    return (min(pair) * factor, max(pair) * factor) if pair else None


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _simulate(options: Namespace, output: Any) -> int:
    from lensview.science.simulation.variety import tidied
    from lensview.workflows.acquire.simulate import choose_kinds, named_survey, simulate_survey

    telescope, population = named_survey(options.telescope or "euclid", options.seed)
    scale = options.pixel_scale or telescope.pixel_arcsec
    seeing_px = telescope.psf.fwhm_px * telescope.pixel_arcsec / scale
    psf = replace(telescope.psf, fwhm_px=options.fwhm or max(seeing_px, _SHARPEST_PX))
    camera = _given(size_px=options.size, sky_rms=options.sky_rms)
    telescope = replace(telescope, pixel_arcsec=scale, psf=psf, **camera)
    if options.fwhm or options.sky_rms:
        telescope = replace(telescope, is_steady=True)
    if not MIN_SIDE_PX <= telescope.size_px <= MAX_SIDE_PX:
        raise LensviewError(f"--size must be {MIN_SIDE_PX} to {MAX_SIDE_PX}")
    if psf.fwhm_px > telescope.size_px / 2:
        raise LensviewError(
            "the PSF would fill the stamp; raise --size or --pixel-scale, or lower --fwhm"
        )
    population = replace(population, halo=options.halo)
    if snr := _range(options.snr):
        population = replace(population, snr=snr, snr_follows_host=False)
    if radii := _range(options.radius, scale):
        population = replace(population, einstein_radius_arcsec=radii, radius_follows_host=False)
    if options.no_impostors:
        population = replace(population, hosts={"plain": 1})
    if options.tidy:
        telescope, population = tidied(telescope, population)
    ring_px = math.ceil(2 * population.einstein_radius_arcsec[1] / scale - 1e-9)
    if options.lenses and ring_px > telescope.size_px:
        raise LensviewError(
            f"the largest rings would not fit; give --size {ring_px} or more, or a smaller --radius"
        )
    kinds = choose_kinds(options.plain, options.lenses, quasars=options.quasars, seed=options.seed)
    as_the_sky = not (options.no_impostors or options.tidy or options.radius)
    with common.workers_from(options) as workers:
        return simulate_survey(output, kinds, telescope, population, workers, as_the_sky=as_the_sky)


def _paint(options: Namespace, output: Any) -> int:
    from lensview.workflows.acquire.simulate import paint_survey
    from lensview.workflows.survey.survey import open_survey

    if given := [name for name in ("telescope", "colour", "tidy") if getattr(options, name)]:
        raise LensviewError(f"--{given[0]} is for simulated skies, not for --paint-into")
    if options.fwhm is None:
        raise LensviewError("--paint-into needs the PSF's width in pixels; give --fwhm")
    ranges = _given(fwhm_px=options.fwhm, radius_px=_range(options.radius), snr=_range(options.snr))
    ranges |= {"halo": options.halo, "point_share": float(options.quasars)}
    with common.workers_from(options) as workers:
        hosts = open_survey(options.paint_into, band=options.band)
        return paint_survey(output, hosts, options.share, ranges, workers)
