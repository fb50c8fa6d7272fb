"""lensview fetch"""

import re
from argparse import Namespace
from pathlib import Path

from lensview.cli import options as common
from lensview.model.selection import Condition, select


class Fetch(common.Command):
    """Download a stamp for each row of a catalogue. Run it again to resume."""

    @staticmethod
    def add_arguments(parser: common.Parser) -> None:
        add = parser.add
        add("table TABLE", "with RA and Dec, and ids if it has them", type=Path)
        add(
            "--survey NAME",
            "legacy, euclid-q1, or a later release: euclid-dr1",
            required=True,
            type=str.lower,
        )
        add("-o --output DIR", type=Path, required=True)
        add("--size PX", "default: 119 for Euclid, 101 for Legacy", type=common.positive)
        add("--bands LIST", "such as VIS,Y,J,H (default: VIS, or g,r,z)", default="")
        common.add_where_option(parser)
        add("--server URL", "in place of the survey's own")
        add("--timeout SECONDS", "for one reply", type=common.amount, default=60)

    @staticmethod
    def run(options: Namespace) -> int:
        from lensview.io.remote.archives import archive_for
        from lensview.io.remote.http import Client
        from lensview.io.tables.reading import read_table
        from lensview.workflows.acquire.fetch import REPORT, FetchRequest, fetch_stamps

        common.check_not_among(options.output / REPORT, [options.table])
        table = read_table(options.table)
        kept, _ = select(table, [Condition.parse(text) for text in options.where])
        bands = re.findall(r"\w" if options.survey == "legacy" else r"\w+", options.bands)
        wanted = FetchRequest.of(options.survey, options.output, options.size, bands)
        server = options.server or archive_for(options.survey).server
        client = Client(server, timeout_s=options.timeout)
        with common.workers_from(options) as workers:
            counts = fetch_stamps(table.only(kept), wanted, client, workers)
        summary = "; ".join(f"{count} {status}" for status, count in counts.most_common())
        again = " Run this again to retry the failures." if counts["failed"] else ""
        common.say(f"{summary}. Each object is listed in {options.output / REPORT}.{again}")
        return 1 if counts["failed"] else 0
