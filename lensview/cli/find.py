"""lensview find"""

from argparse import Namespace
from pathlib import Path

from lensview.cli import options as common


class Find(common.Command):
    """Rank every stamp, and write a table."""

    @staticmethod
    def add_arguments(parser: common.Parser) -> None:
        common.add_survey_options(parser)
        add = parser.add
        add("-o --output TABLE", ".csv, .fits, .vot", type=Path, required=True)
        add("--residuals DIR", "also write each residual, as <id>.fits", type=Path)
        add("--quick", "the same scores; subtract only what might be a lens", action="store_true")
        add("--components K", "default: automatic per stamp", type=common.positive)
        add("--purity P", "flag what passes each detector, e.g. 0.99", type=common.share)
        add("--save-basis FILE", "keep the basis, for --basis-from", type=Path)
        add("--new-basis", "learn the workspace's basis again", action="store_true")
        common.add_batch_options(parser)

    @staticmethod
    def run(options: Namespace) -> None:
        from lensview.io.atomic import check_writable
        from lensview.io.tables.writing import check_table_path, write_table
        from lensview.io.workspace.basis_file import save_basis
        from lensview.workflows.exchange.fits_files import correct_residuals
        from lensview.workflows.pipeline.find import result_columns, scored
        from lensview.workflows.pipeline.thresholds import thresholds_for

        check_table_path(options.output)
        survey = common.survey_from(options)
        if options.save_basis:
            survey.check_analysable()
        for path in filter(None, (options.output, options.save_basis)):
            check_writable(path)
            survey.check_not_input(path)
        with (
            common.workers_from(options) as workers,
            scored(
                survey,
                workers,
                options.residuals,
                output=options.output,
                new_basis=options.new_basis,
                quick=options.quick,
            ) as scoring,
        ):
            results = scoring.results
            thresholds = thresholds_for(options.purity, results) if options.purity else None
            write_table(result_columns(survey, results, thresholds), options.output)
            if options.residuals:
                count = correct_residuals(
                    survey, scoring.basis, options.residuals, workers, options.grader
                )
                if count:
                    common.say(f"{count} of the residuals have corrections that were set by hand")
            if options.save_basis:
                save_basis(scoring.basis, options.save_basis)
        failed = len(results.problems)
        note = f"; {failed} could not be analysed (see the status column)" if failed else ""
        common.say(f"Wrote {len(survey)} rows to {options.output}{note}")
        if survey.settings.scorer == "adapted" and not scoring.adaptation_weight:
            common.say("The score was not adapted: the stamps are too few, or too many are lenses")
        if thresholds:
            common.say(str(thresholds))
