"""lensview evaluate, and lensview tune-islands"""

from argparse import Namespace
from pathlib import Path

from lensview.cli import options as common

_TRUTH_HELP = "columns: id, is_lens, and optionally snr and einstein_radius_px"


class Evaluate(common.Command):
    """Measure completeness and purity, against known lenses or painted arcs."""

    @staticmethod
    def add_arguments(parser: common.Parser) -> None:
        common.add_survey_options(parser)
        add = parser.add
        add("-o --output DIR", type=Path, required=True)
        add("--truth TABLE", f"{_TRUTH_HELP} (default: paint arcs)", type=Path)
        add("--purity P", "of the map (default: 0.95)", type=common.share, default=0.95)
        common.add_batch_options(parser)

    @staticmethod
    def run(options: Namespace) -> None:
        from lensview.workflows.evaluation.evaluate import (
            TABLES,
            check_enough,
            check_folder,
            evaluate,
        )
        from lensview.workflows.evaluation.truth import truth_from_table
        from lensview.workflows.pipeline.find import scored

        survey = common.survey_from(options)
        for name in TABLES:
            survey.check_not_input(options.output / name, options.truth)
        check_folder(options.output)
        survey.check_analysable()
        truth = truth_from_table(survey, options.truth) if options.truth else None
        if truth:
            check_enough(truth)
        with common.workers_from(options) as workers, scored(survey, workers) as scoring:
            done = evaluate(scoring, truth, options.output, workers, purity=options.purity)
        print(f"{'detector':14}{'figure':48}value  (68% interval)")
        for each in done.figures:
            if each.subset == "all":
                value = each.note or f"{each.value:.3f}  ({each.low:.3f} to {each.high:.3f})"
                print(f"{each.detector:14}{each.figure:48}{value}")
        for note in (*done.notes, f"Wrote tables and figures to {options.output}"):
            common.say(note)


class TuneIslands(common.Command):
    """Refit the island finder to your own labels, and keep it in the workspace."""

    @staticmethod
    def add_arguments(parser: common.Parser) -> None:
        common.add_survey_options(parser)
        help_text = f"{_TRUTH_HELP} (default: your grades, A and B against X)"
        parser.add("--truth TABLE", help_text, type=Path)
        common.add_batch_options(parser)

    @staticmethod
    def run(options: Namespace) -> None:
        from lensview.workflows.evaluation.truth import truth_from_grades, truth_from_table
        from lensview.workflows.evaluation.tune_islands import tune_islands
        from lensview.workflows.team.grader import login_name

        survey = common.survey_from(options, for_grading=True, on_trial=True)
        if options.truth:
            truth = truth_from_table(survey, options.truth)
        else:
            truth = truth_from_grades(survey, options.grader or login_name())
        with common.workers_from(options) as workers:
            print(tune_islands(survey, truth, workers))
