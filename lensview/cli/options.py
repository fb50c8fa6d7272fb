"""What the commands have in common."""

import argparse
import math
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from lensview.model.errors import LensviewError
from lensview.model.reading import FORGET, PIXELS, PLANES, ROLES
from lensview.model.settings import RECIPES, SCORERS, SIZE_HANDLINGS

if TYPE_CHECKING:
    from lensview.workflows.parallel.workers import Workers
    from lensview.workflows.survey.survey import Survey

READING_OPTIONS = ("planes", "roles", "pixels")
_SURVEY_OPTIONS = (
    "workspace",
    "band",
    *READING_OPTIONS,
    "zero_points",
    "catalogue",
    "basis_from",
    "components",
    "recipe",
    "sizes",
    "scorer",
    "repeat_share",
    "painted_share",
)


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        formatter = argparse.RawDescriptionHelpFormatter
        super().__init__(allow_abbrev=False, formatter_class=formatter, **options)

    def add(self, usage: str, help_text: str | None = None, **options: Any) -> None:
        """`usage` is the option's names and then its values, as in ``-o --output TABLE``."""
        first, *rest = usage.split()
        values = tuple(word for word in rest if word[0] != "-")
        if len(values) > 1:
            options |= {"metavar": values, "nargs": len(values)}
        elif values:
            options["metavar"] = values[0]
        self.add_argument(first, *rest[: len(rest) - len(values)], help=help_text, **options)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


class Command:
    """A command's docstring is its help."""

    @classmethod
    def summary(cls) -> str:
        return (cls.__doc__ or "").splitlines()[0]

    @staticmethod
    def add_arguments(parser: Parser) -> None:
        raise NotImplementedError

    @staticmethod
    def run(options: argparse.Namespace) -> int | None:
        raise NotImplementedError


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above zero")
    return int(text)


def count(text: str) -> int:
    return 0 if text == "0" else positive(text)


def amount(text: str) -> float:
    if not 0 < float(text) < float("inf"):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number above zero")
    return float(text)


def share(text: str) -> float:
    """Accepts 0.99, 99 and 99%."""
    value = float(text.removesuffix("%"))
    value = value / 100 if value > 1 or text.endswith("%") else value
    if not 0 < value < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a share between 0 and 1")
    return value


def zero_points(text: str) -> dict[str, float]:
    pairs = [item.rpartition("=") for item in text.split(",")]
    with suppress(ValueError):
        found = {band.strip(): float(value) for band, _, value in pairs}
        if len(found) == len(pairs) and all(map(math.isfinite, found.values())):
            return found
    raise argparse.ArgumentTypeError(f"write {text!r} as 29.5, or as g=30,r=29.5")


def add_zero_point_option(parser: Parser) -> None:
    text = "or g=30,r=29.5, for measured magnitudes (default: the header's)"
    parser.add("--zero-point MAG", text, dest="zero_points", type=zero_points)


def add_workspace_options(parser: Parser, grader: str = "") -> None:
    add = parser.add
    add("-w --workspace DIR", "default: beside the stamps", type=Path)
    add("--grader NAME", grader or "whose labels (default: your login name)")


def add_survey_options(parser: Parser, *, paths: str | int = "+", grader: str = "") -> None:
    add = parser.add
    add("paths PATH", "stamps, or a workspace", nargs=paths, type=Path)
    add_workspace_options(parser, grader)
    add("--band NAME", "the band to analyse (default: VIS, else r, else i)")
    add(
        "--basis-from PATH",
        "other stamps to learn the PCA basis from, or a saved basis",
        type=Path,
        action="append",
    )
    add_reading_options(parser)
    add("--catalogue --catalog TABLE", "further columns, by id or position; or none", type=Path)
    add("--recipe", "published: the paper's subtraction, as a baseline", choices=RECIPES)
    add("--sizes", "one basis (default), one per size bin, or rescaled", choices=SIZE_HANDLINGS)
    add("--scorer", "adapted: also learn from arcs painted into these stamps", choices=SCORERS)


def add_reading_options(parser: Parser) -> None:
    parser.add("--planes", "what a file's images are, if it does not say", choices=PLANES)
    text = "of an extension (by name or number), a dataset, or files with a word in their names; "
    text += f"repeatable. One of {', '.join(ROLES)}"
    parser.add("--role NAME=ROLE", text, dest="roles", type=_named_role, action="append")
    parser.add("--pixels", "overrule what the files suggest", choices=(*PIXELS, FORGET))


def _named_role(text: str) -> tuple[str, str]:
    name, _, role = text.rpartition("=")
    if not name.strip():
        raise argparse.ArgumentTypeError(f"write {text!r} as NAME=ROLE, such as ERR=noise")
    return name.strip(), role.strip()


def add_where_option(parser: Parser) -> None:
    text = 'keep only rows that meet it, such as "mag<21" or grade=A,B; repeatable'
    parser.add("--where CONDITION", text, action="append", default=[])


def check_not_among(output: Path, inputs: Sequence[Path | None]) -> None:
    if output.resolve() in [path.resolve() for path in inputs if path]:
        raise LensviewError(f"{output} is one of the inputs; choose another name")


def add_batch_options(parser: Parser) -> None:
    where = parser.add_mutually_exclusive_group()
    add_jobs_option(where)
    where.add_argument("--scheduler", metavar="ADDRESS", help="of a Dask cluster to run on")


def add_jobs_option(parser: argparse._ActionsContainer) -> None:
    parser.add_argument("--jobs", type=positive, metavar="N", help="processes (default: all cores)")


def survey_options(options: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(options, name, None) for name in _SURVEY_OPTIONS}


def survey_from(options: argparse.Namespace, **how: Any) -> "Survey":
    """`how` are options of `open_survey`."""
    from lensview.workflows.survey.survey import open_survey

    survey = open_survey(options.paths, **survey_options(options) | how)
    say(str(survey.description))
    aside = [f"Set aside {entry}" for entry in survey.set_aside]
    if len(aside) > 5:
        aside[4:] = [f"Set aside {len(aside) - 4} more files"]
    for notice in (*aside, *survey.notices):
        say(notice)
    return survey


def say(message: str) -> None:
    print(message, file=sys.stderr)


@contextmanager
def workers_from(options: argparse.Namespace) -> Iterator["Workers"]:
    """Workers whose progress shows in a terminal."""
    from tqdm import tqdm

    from lensview.workflows.parallel.workers import Workers

    bars: dict[str, tqdm[NoReturn]] = {}

    def report(stage: str, done: int, total: int) -> None:
        if stage not in bars:
            close_bars()
            # In a log file, a line now and then is enough.
            pace = {"delay": 10, "mininterval": 30, "maxinterval": 60}
            pace = {} if sys.stderr.isatty() else pace
            bars[stage] = tqdm(
                desc=stage, total=total, unit="", leave=False, smoothing=0.05, **pace
            )
        bars[stage].update(done - bars[stage].n)

    def close_bars() -> None:
        while bars:
            bars.popitem()[1].close()

    jobs, scheduler = (getattr(options, name, None) for name in ("jobs", "scheduler"))
    try:
        with Workers(jobs, scheduler=scheduler, report=report) as workers:
            yield workers
    finally:
        close_bars()
