"""lensview cut"""

from argparse import Namespace
from pathlib import Path

from lensview.cli import options as common
from lensview.model.selection import Condition, between

_RANGES = {"mag": "mag", "radius": "radius_px", "ellipticity": "ellipticity"}


class Cut(common.Command):
    """Find the galaxies on survey tiles, and cut a stamp of each."""

    @staticmethod
    def add_arguments(parser: common.Parser) -> None:
        add, limits = parser.add_argument, ("LOW", "HIGH")
        add(
            "paths",
            nargs="+",
            type=Path,
            metavar="IMAGE",
            help="tiles, with their bands and weights",
        )
        add("-o", "--output", type=Path, required=True, metavar="STAMPS.h5")
        add(
            "--catalogue",
            "--catalog",
            type=Path,
            metavar="TABLE",
            help="cut at its positions instead",
        )
        add(
            "--size",
            type=common.positive,
            default=64,
            metavar="PX",
            help="of a stamp (default: 64)",
        )
        add("--band", default="", metavar="NAME", help="to detect in")
        add("--mag", type=float, nargs=2, metavar=limits)
        add("--radius", type=float, nargs=2, metavar=limits, help="half-light radius, in pixels")
        add("--ellipticity", type=float, nargs=2, metavar=limits, help="1 - b / a")
        add("--colour", "--color", nargs=3, action="append", default=[], metavar=("g-r", *limits))
        common.add_where_option(parser)
        add("--min-snr", type=float, metavar="SNR", help="default: 30, or none with --catalogue")
        add("--keep-stars", action="store_true")
        add("--zero-point", type=float, metavar="MAG", help="default: the header's, else 0")
        add("--pixel-scale", type=common.amount, metavar="ARCSEC", help="for a tile with no WCS")
        common.add_planes_option(parser)
        common.add_batch_options(parser)

    @staticmethod
    def run(options: Namespace) -> None:
        from lensview.io.images.stack_file import check_stack_path
        from lensview.workflows.acquire import cut
        from lensview.workflows.acquire.tile_catalogue import catalogue_tiles
        from lensview.workflows.pipeline.resuming import cache_folder

        check_stack_path(options.output)
        cut.check_side(options.size)
        common.check_not_among(options.output, [*options.paths, options.catalogue])
        conditions = [
            c
            for option, column in _RANGES.items()
            if (pair := getattr(options, option))
            for c in between(column, *pair)
        ]
        for colour, low, high in options.colour:
            conditions += [Condition(colour, ">=", low), Condition(colour, "<=", high)]
        conditions += map(Condition.parse, options.where)
        with common.workers_from(options) as workers, cache_folder(None, options.output) as cache:
            choices = {
                name: getattr(options, name)
                for name in ("catalogue", "band", "zero_point", "planes")
            }
            detected = catalogue_tiles(options.paths, workers, cache, **choices)
            usual = cut.usual_conditions(
                detected, keep_stars=options.keep_stars, least_snr=options.min_snr
            )
            rows, report = cut.choose(detected, usual + conditions)
            print(report)
            cut.write_stamps(
                detected,
                rows,
                options.output,
                workers,
                side_px=options.size,
                pixel_arcsec=options.pixel_scale,
            )
        common.say(f"Wrote {len(rows)} stamps to {options.output}")
