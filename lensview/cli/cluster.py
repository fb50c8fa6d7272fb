"""lensview cluster"""

from argparse import BooleanOptionalAction, Namespace
from pathlib import Path

from lensview.cli import options as common
from lensview.model.errors import LensviewError
from lensview.model.selection import Condition
from lensview.model.shapes import FEATURES, METHODS, WEIGHTINGS, ShapeOptions

_CHOICES = (
    "on_residual",
    "resolution",
    "kernel",
    "weighting",
    "standardise",
    "dimensions",
    "method",
)


class Cluster(common.Command):
    """Group objects by shape, with persistent homology."""

    @staticmethod
    def add_arguments(parser: common.Parser) -> None:
        common.add_survey_options(
            parser, grader="whose grades --where means (default: the consensus)"
        )
        add = parser.add_argument
        add("-o", "--output", type=Path, required=True, metavar="TABLE")
        add("--clusters", type=common.positive, default=10, metavar="N", help="default: 10")
        common.add_where_option(parser)
        add(
            "--features",
            choices=FEATURES,
            default=FEATURES[0],
            help="published: the paper's recipe",
        )
        add("--method", choices=METHODS, help="default: ward, or complete for the published recipe")
        add(
            "--residual",
            dest="on_residual",
            action=BooleanOptionalAction,
            help="work on the PCA residual",
        )
        add("--resolution", type=common.positive, metavar="N", help="of a persistence image")
        add(
            "--kernel",
            type=common.amount,
            metavar="SHARE",
            help="its Gaussian's width, as a share of its side",
        )
        add("--weighting", choices=WEIGHTINGS, help="of each feature, by its persistence")
        add("--standardise", action=BooleanOptionalAction, help="give every value unit variance")
        add(
            "--dimensions",
            type=common.positive,
            metavar="N",
            help="of pca and embedding (default: 20)",
        )
        add("--vectors", type=Path, metavar="FILE.h5", help="also save the vectors")
        add(
            "--figures",
            type=Path,
            metavar="DIR",
            help="also save a dendrogram, diagrams and contact sheets",
        )
        add(
            "--diagram",
            action="append",
            default=[],
            metavar="ID",
            help="draw this object's diagram there",
        )
        common.add_batch_options(parser)

    @staticmethod
    def run(options: Namespace) -> None:
        import numpy as np

        from lensview.io.atomic import check_writable
        from lensview.io.tables.writing import check_table_path, write_table
        from lensview.workflows.exchange.labelled_survey import LabelledSurvey
        from lensview.workflows.morphology import grouping as shapes
        from lensview.workflows.morphology import output as cluster_output
        from lensview.workflows.pipeline.find import results_for
        from lensview.workflows.pipeline.learn import learn_basis
        from lensview.workflows.pipeline.resuming import cache_folder

        check_table_path(options.output)
        chosen = ShapeOptions.of(
            options.features, **{name: getattr(options, name) for name in _CHOICES}
        )
        conditions = [Condition.parse(text) for text in options.where]
        survey = common.survey_from(options)
        for path in filter(
            None,
            (options.output, options.vectors, options.figures and options.figures / "clusters.csv"),
        ):
            check_writable(path)
            survey.check_not_input(path)
        if unknown := set(options.diagram) - set(survey.ids):
            raise LensviewError(f"there is no object called {unknown.pop()}")
        with (
            common.workers_from(options) as workers,
            cache_folder(survey.workspace, options.output) as cache,
        ):
            labelled = LabelledSurvey.of(
                survey, results_for(survey, conditions, workers), workers, options.grader
            )
            rows = np.flatnonzero(labelled.columns.meeting(conditions)[: len(survey)])
            shapes.check_count(len(rows), 2 if chosen.method == "hdbscan" else options.clusters)
            basis = learn_basis(survey, workers, cache=cache)
            space = shapes.shape_space(survey, rows, basis, chosen, cache, workers)
            grouping, grades = (
                shapes.group(space, chosen.method, options.clusters),
                labelled.columns["grade"].tolist(),
            )
            write_table(cluster_output.cluster_columns(survey, grouping), options.output)
            if options.vectors:
                cluster_output.write_vectors(survey, grouping, chosen, options.vectors)
            if options.figures:
                shown = [survey.objects.row_of[name] for name in options.diagram]
                cluster_output.write_figures(
                    survey, basis, grouping, chosen, grades, shown, options.figures, workers
                )
        print("\n".join(map(shapes.in_words, grouping.summary(grades))))
        aside = (
            f"; {len(space.set_aside)} set aside (see the status column)" if space.set_aside else ""
        )
        common.say(f"Wrote {len(rows)} rows to {options.output}{aside}")
