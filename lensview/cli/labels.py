"""lensview import, export and team"""

import re
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from lensview.cli import options as common
from lensview.model.errors import LensviewError
from lensview.model.field import LENSING_FIELD_ARCSEC, WHOLE_FIELD
from lensview.model.selection import Condition
from lensview.model.settings import EXPORT_FORMS, PANELS, PANELS_OF_KIND


def _pairs(texts: list[str]) -> dict[str, str]:
    # A comma before the sign belongs to the name, as in "Yes, a lens=A".
    items = (item for text in texts for item in re.findall(r"([^=]*(?:=[^,]*|$)),?", text) if item)
    pairs = [item.partition("=") for item in items]
    if not all(old.strip() and new.strip() for old, _, new in pairs):
        raise LensviewError(f"write {' '.join(texts)} as NAME=VALUE, with commas between several")
    return {old.strip(): new.strip() for old, _, new in pairs}


def _names(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(str.strip, text.split(",")))))


def _add_cuts_option(parser: common.Parser) -> None:
    text = "the mean vote that a grade must exceed (default: A=2,B=1.5,C=0.5)"
    parser.add("--cuts A=2.5,B=1.5", text, action="append", default=[])


def _with_cuts(options: Namespace) -> Any:
    survey = common.survey_from(options, may_be_empty=True, despite_doubt=True)
    return replace(survey, scheme=survey.scheme.with_cuts(_pairs(options.cuts)))


class Import(common.Command):
    """Bring in grades or scores from other tools, or a colleague's label file."""

    @staticmethod
    def add_arguments(parser: common.Parser) -> None:
        common.add_survey_options(parser, paths=1)
        add = parser.add
        add("tables TABLE", nargs="+", type=Path)
        add("--grade COLUMN", "default: grade, classification, label or class")
        add("--map OLD=NEW", "translate a grade", action="append", default=[])
        add("--score COLUMN", "default: any named like a score", action="append", default=[])
        add("--radius ARCSEC", "of a match by position", type=common.amount, default=1.5)
        common.add_jobs_option(parser)

    @staticmethod
    def run(options: Namespace) -> None:
        from lensview.workflows.exchange.applying import apply_import
        from lensview.workflows.exchange.importing import ImportChoices, plan_import

        choices = ImportChoices(
            grader=options.grader,
            renames=_pairs(options.map),
            grade_column=options.grade,
            score_columns=options.score,
            radius_arcsec=options.radius,
        )
        survey = common.survey_from(options, for_grading=True, on_trial=True, despite_doubt=True)
        with common.workers_from(options) as workers:
            plan = plan_import(survey, options.tables, choices, workers)
        print("\n".join(apply_import(survey, plan)))


class Export(common.Command):
    """Write a catalogue, LaTeX table, regions, training set, figure, or files for modelling.

    The name of the output decides: a catalogue (.csv, .ecsv, .fits, .vot), a paper's table (.tex),
    DS9 regions (.reg), a training set (.h5) or a contact sheet (.pdf, .png).
    """

    @staticmethod
    def add_arguments(parser: common.Parser) -> None:
        common.add_survey_options(parser, grader="only this grader's labels (default: everyone's)")
        add = parser.add
        add("-o --output FILE", type=Path, required=True)
        common.add_where_option(parser)
        add("--all", "also the objects that nobody has labelled", action="store_true")
        add("--top N", "only the best, by verdict and then by score", type=common.positive)
        _add_cuts_option(parser)
        text = "Qt-stamp-visualizer's CSV; a finder chart on each page; or a folder of FITS files"
        add("--format", text, choices=EXPORT_FORMS, default="")
        add("--measure", "the arc and host of every object, marked or not", action="store_true")
        common.add_zero_point_option(parser)
        add("--columns A,B", "of a table, in place of the usual ones", type=_names, default=())
        add("--prefix TEXT", "of the IAU-style names, such as the survey's acronym", default="")
        add("--ids", "in figures and LaTeX, show ids and not those names", action="store_true")
        add("--split TRAIN VALIDATION TEST", type=float, default=(0.8, 0.1, 0.1))
        add("--seed", "of the split, or of Qt-stamp-visualizer's shuffle", type=common.count)
        text = f"a figure's panels, from: {', '.join(PANELS)} (default: a pair, in colour if it can be)"
        add("--show A,B", text, default="colour pair")
        field = parser.add_mutually_exclusive_group().add_argument
        text = f"the side of those panels (default: {LENSING_FIELD_ARCSEC:g})"
        field(
            "--field", metavar="ARCSEC", help=text, type=common.amount, default=LENSING_FIELD_ARCSEC
        )
        field("--zoom", help="or how far to zoom in from the whole stamp", type=common.amount)
        common.add_batch_options(parser)

    @staticmethod
    def run(options: Namespace) -> None:
        from lensview.model.sky import Naming
        from lensview.workflows.exchange.export import ExportChoices, export
        from lensview.workflows.exchange.figures import FigureStyle

        conditions = tuple(Condition.parse(text) for text in options.where)
        choices = ExportChoices(
            grader=options.grader,
            conditions=conditions,
            everything=options.all,
            top=options.top,
            form=options.format,
            shares=tuple(options.split),
            seed=options.seed,
            style=FigureStyle(
                PANELS_OF_KIND.get(options.show) or _names(options.show.lower()),
                WHOLE_FIELD if options.zoom else options.field,
                options.zoom or 1,
            ),
            naming=Naming(options.prefix, options.ids),
            measures_all=options.measure,
            columns=options.columns,
        )
        with common.workers_from(options) as workers:
            common.say(export(_with_cuts(options), options.output, choices, workers))


class Team(common.Command):
    """Report the graders' agreement, consistency and completeness, and what each pass kept."""

    @staticmethod
    def add_arguments(parser: common.Parser) -> None:
        common.add_survey_options(parser)
        _add_cuts_option(parser)

    @staticmethod
    def run(options: Namespace) -> None:
        from lensview.workflows.team.report import team_report

        print(team_report(_with_cuts(options)))
