"""lensview model"""

from argparse import Namespace
from pathlib import Path

from lensview.cli import options as common
from lensview.model.errors import LensviewError
from lensview.model.selection import Condition


class Model(common.Command):
    """Fit a lens model to each stamp, and write a table and lenstronomy's keyword arguments."""

    @staticmethod
    def add_arguments(parser: common.Parser) -> None:
        common.add_survey_options(
            parser, grader="whose grades --where means (default: the consensus)"
        )
        add = parser.add
        add(
            "-o --output TABLE",
            ".csv, .fits, .vot; the models go beside it, as .json",
            type=Path,
            required=True,
        )
        common.add_where_option(parser)
        add("--top N", "only those with the highest scores", type=common.positive)
        common.add_batch_options(parser)

    @staticmethod
    def run(options: Namespace) -> None:
        import numpy as np

        from lensview.io.atomic import check_writable
        from lensview.io.outputs import MODELS, check_replaceable
        from lensview.io.tables.writing import check_table_path, write_table
        from lensview.model.lens_table import ModelVerdict
        from lensview.workflows.exchange.labelled_survey import LabelledSurvey
        from lensview.workflows.pipeline.resuming import cache_folder

        check_table_path(options.output)
        keywords = options.output.with_suffix(".lenstronomy.json")
        conditions = [Condition.parse(text) for text in options.where]
        survey = common.survey_from(options)
        for path in (options.output, keywords):
            check_writable(path)
            survey.check_not_input(path)
        check_replaceable([keywords], MODELS)
        with (
            common.workers_from(options) as workers,
            cache_folder(survey.workspace, options.output) as cache,
        ):
            labelled = LabelledSurvey.of(survey, cache, workers, options.grader)
            rows = np.flatnonzero(labelled.meeting(conditions)[: len(survey)])
            if not len(rows):
                raise LensviewError("no object meets the conditions")
            if options.top:
                labelled.computed.score(rows)
            rows = rows[np.argsort(-labelled.results.values["score"][rows], kind="stable")]
            rows = rows[: options.top]
            for_all = survey.is_whole and not (conditions or options.top)
            models = labelled.computed.fit_models(rows, labelled.handwork, for_all=for_all)
            table = models.table(survey, rows, labelled.handwork)
            write_table(table, options.output)
            models.write_for_lenstronomy(survey, rows, keywords)
        lenses = np.count_nonzero(table["model_verdict"] == ModelVerdict.LENS)
        failed = len(models.problems)
        note = f"; {failed} could not be modelled (see the status column)" if failed else ""
        if survey.workspace is None:
            note += (
                "; there is no workspace, so later exports will not have them (name one with -w)"
            )
        if corrected := np.count_nonzero(table["by_hand"]):
            note += f"; {corrected} have corrections or hints that were set by hand"
        common.say(
            f"Wrote {len(rows)} rows to {options.output}, of which {lenses} are called lens, "
            f"and the models to {keywords.name}{note}"
        )
