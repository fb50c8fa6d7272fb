"""lensview import, export and team"""

import re
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from lensview.cli import options as common
from lensview.model.errors import LensviewError
from lensview.model.selection import Condition
from lensview.model.settings import THUMBNAIL_KINDS


def _pairs(texts: list[str]) -> dict[str, str]:
    # A comma before the sign belongs to the name, as in "Yes, a lens=A".
    items = (item for text in texts for item in re.findall(r"([^=]*(?:=[^,]*|$)),?", text) if item)
    pairs = [item.partition("=") for item in items]
    if not all(old.strip() and new.strip() for old, _, new in pairs):
        raise LensviewError(f"write {' '.join(texts)} as NAME=VALUE, with commas between several")
    return {old.strip(): new.strip() for old, _, new in pairs}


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
    """Write a catalogue (.csv, .fits, .vot), training set (.h5) or contact sheet (.pdf, .png)."""

    @staticmethod
    def add_arguments(parser: common.Parser) -> None:
        common.add_survey_options(parser, grader="only this grader's labels (default: everyone's)")
        add = parser.add
        add("-o --output FILE", type=Path, required=True)
        common.add_where_option(parser)
        add("--all", "also the objects that nobody has labelled", action="store_true")
        add("--top N", "only the best, by verdict and then by score", type=common.positive)
        _add_cuts_option(parser)
        add("--format", "Qt-stamp-visualizer's CSV", choices=["qt-stamp"])
        add("--split TRAIN VALIDATION TEST", type=float, default=(0.8, 0.1, 0.1))
        add("--seed", "of the split, or of Qt-stamp-visualizer's shuffle", type=common.count)
        add(
            "--show",
            "on a contact sheet (default: a pair, in colour if it can be)",
            choices=THUMBNAIL_KINDS,
        )
        add("--zoom", "on a contact sheet", type=common.amount, default=1.0)
        common.add_batch_options(parser)

    @staticmethod
    def run(options: Namespace) -> None:
        from lensview.workflows.exchange.export import ExportChoices, export

        conditions = tuple(Condition.parse(text) for text in options.where)
        choices = ExportChoices(
            grader=options.grader,
            conditions=conditions,
            everything=options.all,
            top=options.top,
            qt_stamp=bool(options.format),
            shares=tuple(options.split),
            seed=options.seed,
            kind=options.show or "colour pair",
            zoom=options.zoom,
        )
        with common.workers_from(options) as workers:
            common.say(export(_with_cuts(options), options.output, choices, workers))


class Team(common.Command):
    """Report each grader's agreement, consistency and completeness."""

    @staticmethod
    def add_arguments(parser: common.Parser) -> None:
        common.add_survey_options(parser)
        _add_cuts_option(parser)

    @staticmethod
    def run(options: Namespace) -> None:
        from lensview.workflows.team.reading import team_report

        print(team_report(_with_cuts(options)))
