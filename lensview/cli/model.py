"""lensview model"""

import json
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

        from lensview.io.atomic import check_writable, write_bytes
        from lensview.io.tables.writing import check_table_path, write_table
        from lensview.model.lens_table import ModelVerdict
        from lensview.workflows.exchange.labelled_survey import LabelledSurvey
        from lensview.workflows.pipeline.find import results_for
        from lensview.workflows.pipeline.learn import learn_basis
        from lensview.workflows.pipeline.lens_models import fit_models
        from lensview.workflows.pipeline.resuming import cache_folder

        check_table_path(options.output)
        keywords = options.output.with_suffix(".lenstronomy.json")
        conditions = [Condition.parse(text) for text in options.where]
        survey = common.survey_from(options)
        for path in (options.output, keywords):
            check_writable(path)
            survey.check_not_input(path)
        with (
            common.workers_from(options) as workers,
            cache_folder(survey.workspace, options.output) as cache,
        ):
            results = results_for(
                survey, conditions, workers, needs_scores=bool(options.top), cache=cache
            )
            labelled = LabelledSurvey.of(survey, results, workers, options.grader)
            rows = results.best_first()
            rows = rows[labelled.columns.meeting(conditions)[rows]][: options.top]
            if not len(rows):
                raise LensviewError("no object meets the conditions")
            basis = learn_basis(survey, workers, cache=cache)
            models = fit_models(survey, rows, basis, cache, workers)
            table = models.table(survey, rows)
            write_table(table, options.output)
            text = json.dumps(models.for_lenstronomy(survey, rows), indent=1)
            write_bytes(keywords, text.encode())
        lenses = np.count_nonzero(table["model_verdict"] == ModelVerdict.LENS)
        failed = len(models.problems)
        note = f"; {failed} could not be modelled (see the status column)" if failed else ""
        common.say(
            f"Wrote {len(rows)} rows to {options.output}, of which {lenses} are called lens, "
            f"and the models to {keywords.name}{note}"
        )
