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
        add = parser.add
        add("paths IMAGE", "tiles, with their bands and weights", nargs="+", type=Path)
        add("-o --output STAMPS.h5", type=Path, required=True)
        add("--catalogue --catalog TABLE", "cut at its positions instead", type=Path)
        add("--size PX", "of a stamp (default: 64)", type=common.positive, default=64)
        add("--band NAME", "to detect in", default="")
        add("--mag LOW HIGH", type=float)
        add("--radius LOW HIGH", "half-light radius, in pixels", type=float)
        add("--ellipticity LOW HIGH", "1 - b / a", type=float)
        add("--colour --color g-r LOW HIGH", action="append", default=[])
        common.add_where_option(parser)
        add("--min-snr SNR", "default: 30, or none with --catalogue", type=float)
        add("--keep-stars", "and what lies in their glare", action="store_true")
        add("--keep-edges", "stamps that are over a quarter empty", action="store_true")
        add("--zero-point MAG", "or g=30,r=29.5 (default: the header's)", type=common.zero_points)
        add("--pixel-scale ARCSEC", "for a tile with no WCS", type=common.amount)
        common.add_reading_options(parser)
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
        conditions = []
        for option, column in _RANGES.items():
            if limits := getattr(options, option):
                conditions += between(column, *limits)
        for colour, low, high in options.colour:
            conditions += [Condition(colour, ">=", low), Condition(colour, "<=", high)]
        conditions += map(Condition.parse, options.where)
        with common.workers_from(options) as workers, cache_folder(None, options.output) as cache:
            names = "catalogue", "band", *common.READING_OPTIONS
            choices = {name: getattr(options, name) for name in names}
            choices |= {"zero_points": options.zero_point, "side_px": options.size}
            detected = catalogue_tiles(options.paths, workers, cache, **choices)
            usual = cut.usual_conditions(
                detected,
                keep_stars=options.keep_stars,
                keep_edges=options.keep_edges,
                least_snr=options.min_snr,
            )
            rows, report = cut.choose(detected, usual + conditions)
            print(report)
            if empty := detected.uncalibrated:
                common.say(f"Left {', '.join(empty)} empty: {next(iter(empty.values()))}")
            geometry = {"side_px": options.size, "pixel_arcsec": options.pixel_scale}
            cut.write_stamps(detected, rows, options.output, workers, **geometry)
        common.say(f"Wrote {len(rows)} stamps to {options.output}")
