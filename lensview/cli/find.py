"""lensview find"""

from argparse import Namespace
from pathlib import Path

from lensview.cli import options as common


class Find(common.Command):
    """Rank every stamp, and write a table."""

    @staticmethod
    def add_arguments(parser: common.Parser) -> None:
        common.add_survey_options(parser)
        add = parser.add_argument
        add("-o", "--output", type=Path, required=True, metavar="TABLE", help=".csv, .fits, .vot")
        add("--residuals", type=Path, metavar="DIR", help="also write each residual, as <id>.fits")
        add("--components", type=common.positive, metavar="K", help="default: automatic per stamp")
        common.add_batch_options(parser)

    @staticmethod
    def run(options: Namespace) -> None:
        from lensview.io.table_output import check_table_path, write_table
        from lensview.workflows.find import find_lenses

        check_table_path(options.output)
        survey = common.survey_from(options)
        survey.check_not_input(options.output)
        with common.workers_from(options) as workers:
            columns = find_lenses(survey, workers, options.residuals)
        write_table(columns, options.output)
        failed = int((columns["status"] != "ok").sum())
        note = f"; {failed} could not be analysed (see the status column)" if failed else ""
        common.say(f"Wrote {len(survey)} rows to {options.output}{note}")
