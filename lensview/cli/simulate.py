"""lensview simulate"""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from lensview.cli import options as common
from lensview.model.errors import LensviewError
from lensview.model.stamp import MAX_SIDE_PX, MIN_SIDE_PX


class Simulate(common.Command):
    """Write simulated stamps and their truth, or paint arcs into real ones."""

    @staticmethod
    def add_arguments(parser: common.Parser) -> None:
        add = parser.add
        add("-o --output DIR", "a new folder", type=Path, required=True)
        add("--plain N", "non-lenses (default: 400)", type=common.count, default=400)
        add("--lenses N", "default: 100", type=common.count, default=100)
        add("--no-impostors", "no spirals, ring galaxies or mergers", action="store_true")
        add("--quasars", "lens point sources", action="store_true")
        add("--halo", "add an NFW halo to each lens", action="store_true")
        add("--snr LOW HIGH", "default: 10 200", type=common.amount)
        add("--radius LOW HIGH", "Einstein radii in pixels", type=common.amount)
        add("--fwhm PX", "of the PSF (default: 0.18 arcsec)", type=common.amount)
        add("--size PX", "default: 128", type=common.positive, default=128)
        add("--pixel-scale ARCSEC", "default: 0.1", type=common.amount, default=0.1)
        add("--sky-rms ELECTRONS", "default: 18.9, as Euclid VIS", type=common.amount)
        add("--arcs", "also write each lensed source alone", action="store_true")
        add("--seed", type=common.count, default=1)
        add("--paint-into PATH", "paint arcs into these stamps; needs --fwhm", type=Path)
        add("--share", "of them to paint (default: 0.3)", type=common.share, default=0.3)
        add("--band NAME", "of them to paint")
        common.add_jobs_option(parser)

    @staticmethod
    def run(options: Namespace) -> None:
        from lensview.workflows.acquire.simulate import Output

        output = Output(options.output, options.seed, options.arcs)
        count = (_paint if options.paint_into else _simulate)(options, output)
        common.say(f"Wrote {count} stamps and truth.csv to {options.output}")


def _range(pair: list[float] | None, factor: float = 1) -> tuple[float, float] | None:
    return (min(pair) * factor, max(pair) * factor) if pair else None


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _simulate(options: Namespace, output: Any) -> int:
    from lensview.science.simulation.canvas import Psf
    from lensview.science.simulation.survey import Population, Telescope
    from lensview.workflows.acquire.simulate import choose_kinds, simulate_survey

    scale = options.pixel_scale
    if not MIN_SIDE_PX <= options.size <= MAX_SIDE_PX:
        raise LensviewError(f"--size must be {MIN_SIDE_PX} to {MAX_SIDE_PX}")
    psf = Psf(options.fwhm or max(0.18 / scale, 1.5))
    telescope = replace(Telescope(options.size, scale, psf), **_given(sky_rms=options.sky_rms))
    ranges = _given(snr=_range(options.snr), einstein_radius_arcsec=_range(options.radius, scale))
    population = Population(halo=options.halo, **ranges)
    if options.lenses and population.einstein_radius_arcsec[1] / scale > options.size / 2:
        raise LensviewError("the largest rings would not fit; raise --size or lower --radius")
    mix = {"impostors": not options.no_impostors, "quasars": options.quasars}
    kinds = choose_kinds(options.plain, options.lenses, seed=options.seed, **mix)
    with common.workers_from(options) as workers:
        return simulate_survey(output, kinds, telescope, population, workers)


def _paint(options: Namespace, output: Any) -> int:
    from lensview.workflows.acquire.simulate import paint_survey
    from lensview.workflows.survey.survey import open_survey

    if options.fwhm is None:
        raise LensviewError("--paint-into needs the PSF's width in pixels; give --fwhm")
    ranges = _given(fwhm_px=options.fwhm, radius_px=_range(options.radius), snr=_range(options.snr))
    ranges |= {"halo": options.halo, "point_share": float(options.quasars)}
    with common.workers_from(options) as workers:
        hosts = open_survey(options.paint_into, band=options.band)
        return paint_survey(output, hosts, options.share, ranges, workers)
