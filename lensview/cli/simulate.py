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
        add, amount = parser.add_argument, common.amount
        add("-o", "--output", type=Path, required=True, metavar="DIR", help="a new folder")
        add(
            "--plain", type=common.count, default=400, metavar="N", help="non-lenses (default: 400)"
        )
        add("--lenses", type=common.count, default=100, metavar="N", help="default: 100")
        add("--no-impostors", action="store_true", help="no spirals, ring galaxies or mergers")
        add("--quasars", action="store_true", help="lens point sources")
        add("--halo", action="store_true", help="add an NFW halo to each lens")
        add("--snr", type=amount, nargs=2, metavar=("LOW", "HIGH"), help="default: 10 200")
        add(
            "--radius",
            type=amount,
            nargs=2,
            metavar=("LOW", "HIGH"),
            help="Einstein radii in pixels",
        )
        add("--fwhm", type=amount, metavar="PX", help="of the PSF (default: 0.18 arcsec)")
        add("--size", type=common.positive, default=128, metavar="PX", help="default: 128")
        add("--pixel-scale", type=amount, default=0.1, metavar="ARCSEC", help="default: 0.1")
        add("--sky-rms", type=amount, metavar="ELECTRONS", help="default: 18.9, as Euclid VIS")
        add("--arcs", action="store_true", help="also write each lensed source alone")
        add("--seed", type=common.count, default=1)
        add(
            "--paint-into",
            type=Path,
            metavar="PATH",
            help="paint arcs into these stamps; needs --fwhm",
        )
        add("--share", type=common.share, default=0.3, help="of them to paint (default: 0.3)")
        add("--band", metavar="NAME", help="of them to paint")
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
        return paint_survey(
            output,
            open_survey(options.paint_into, band=options.band),
            options.share,
            ranges,
            workers,
        )
