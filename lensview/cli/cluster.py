"""lensview cluster"""

from argparse import BooleanOptionalAction, Namespace
from dataclasses import fields
from pathlib import Path

from lensview.cli import options as common
from lensview.model.errors import LensviewError
from lensview.model.selection import Condition
from lensview.model.shapes import FEATURES, METHODS, WEIGHTINGS, ShapeOptions


class Cluster(common.Command):
    """Group objects by shape, with persistent homology."""

    @staticmethod
    def add_arguments(parser: common.Parser) -> None:
        common.add_survey_options(
            parser, grader="whose grades --where means (default: the consensus)"
        )
        add = parser.add
        add("-o --output TABLE", type=Path, required=True)
        add("--clusters N", "default: 10", type=common.positive, default=10)
        common.add_where_option(parser)
        add("--features", "published: the paper's recipe", choices=FEATURES, default=FEATURES[0])
        add("--method", "default: ward, or complete for the published recipe", choices=METHODS)
        add(
            "--residual",
            "work on the PCA residual",
            dest="on_residual",
            action=BooleanOptionalAction,
        )
        add("--resolution N", "of a persistence image", type=common.positive)
        add("--kernel SHARE", "its Gaussian's width, as a share of its side", type=common.amount)
        add("--weighting", "of each feature, by its persistence", choices=WEIGHTINGS)
        add("--standardise", "give every value unit variance", action=BooleanOptionalAction)
        add("--dimensions N", "of pca and embedding (default: 20)", type=common.positive)
        add("--vectors FILE.h5", "also save the vectors", type=Path)
        add("--figures DIR", "also save a dendrogram, diagrams and contact sheets", type=Path)
        add("--diagram ID", "draw this object's diagram there", action="append", default=[])
        common.add_batch_options(parser)

    @staticmethod
    def run(options: Namespace) -> None:
        import numpy as np

        from lensview.io.atomic import check_writable
        from lensview.io.tables.writing import check_table_path, write_table
        from lensview.workflows.exchange.labelled_survey import LabelledSurvey
        from lensview.workflows.morphology import grouping, output
        from lensview.workflows.pipeline.resuming import cache_folder

        check_table_path(options.output)
        names = (field.name for field in fields(ShapeOptions))
        chosen = ShapeOptions.of(**{name: getattr(options, name) for name in names})
        conditions = [Condition.parse(text) for text in options.where]
        survey = common.survey_from(options)
        summary = options.figures and options.figures / "clusters.csv"
        for path in filter(None, (options.output, options.vectors, summary)):
            check_writable(path)
            survey.check_not_input(path)
        if options.figures:
            output.check_figure_folder(options.figures, options.diagram)
        if unknown := set(options.diagram) - set(survey.ids):
            raise LensviewError(f"there is no object called {unknown.pop()}")
        with (
            common.workers_from(options) as workers,
            cache_folder(survey.workspace, options.output) as cache,
        ):
            labelled = LabelledSurvey.of(survey, cache, workers, options.grader)
            rows = np.flatnonzero(labelled.meeting(conditions)[: len(survey)])
            grouping.check_count(len(rows), 2 if chosen.method == "hdbscan" else options.clusters)
            works, basis = labelled.handwork, labelled.computed.basis
            space = grouping.shape_space(survey, rows, works, basis, chosen, cache, workers)
            groups = grouping.group(space, chosen.method, options.clusters)
            grades = labelled.columns["grade"].tolist()
            write_table(output.cluster_columns(survey, groups), options.output)
            if options.vectors:
                output.write_vectors(survey, groups, chosen, options.vectors)
            if options.figures:
                output.write_figures(
                    labelled, groups, chosen, options.diagram, options.figures, workers
                )
        print("\n".join(map(grouping.in_words, groups.summary(grades))))
        aside = (
            f"; {len(space.set_aside)} set aside (see the status column)" if space.set_aside else ""
        )
        common.say(f"Wrote {len(rows)} rows to {options.output}{aside}")
