"""The commands that open the window."""

import gc
import os
import sys
from argparse import BooleanOptionalAction, Namespace
from pathlib import Path
from typing import Any

from lensview.cli import options as common
from lensview.model.errors import LensviewError


class Open(common.Command):
    """Open stamps in the window, subtract each galaxy, and grade what is left."""

    @staticmethod
    def add_arguments(parser: common.Parser) -> None:
        common.add_survey_options(parser, paths="*")
        common.add_zero_point_option(parser)
        _add_team_options(parser)

    @staticmethod
    def run(options: Namespace) -> int:
        for path in (*options.paths, *(options.basis_from or ())):
            if not path.exists():
                raise LensviewError(f"no such file or folder: {path}")
        paths = options.paths or ([options.workspace] if options.workspace else [])
        return _run_window(paths, options)


class Demo(common.Command):
    """Simulate a small survey, and open it."""

    @staticmethod
    def add_arguments(parser: common.Parser) -> None:
        common.add_workspace_options(parser)
        _add_team_options(parser)

    @staticmethod
    def run(options: Namespace) -> int:
        return _run_window([], options, demo=True)


def _add_team_options(parser: common.Parser) -> None:
    add = parser.add
    add(
        "--blind",
        "hide names, scores and others' grades, and shuffle",
        action=BooleanOptionalAction,
    )
    add("--shuffle SEED", "list the objects in a seeded order", type=common.count)
    for option, name in (("--repeats", "repeat_share"), ("--painted", "painted_share")):
        add(
            f"{option} SHARE",
            "of hidden tests in blind grading, e.g. 0.05",
            dest=name,
            type=_test_share,
        )


def _test_share(text: str) -> float:
    return 0.0 if text == "0" else common.share(text)


def _run_window(paths: list[Path], options: Namespace, *, demo: bool = False) -> int:
    screens = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform == "linux" and not any(map(os.environ.get, screens)):
        raise LensviewError("there is no display for the window; `lensview find` needs none")
    # The analysis would otherwise have to turn BLAS's threads off, and on again, at every step.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()  # it would slow the imports; the window collects on a timer
    try:
        from lensview.gui.app import run
    except ImportError as error:
        raise LensviewError(f"Qt cannot start ({error}); see Install in the README") from error
    from lensview.gui.opening import OpenRequest

    own: dict[str, Any] = {} if options.blind is None else {"is_blind": options.blind}
    if options.shuffle is not None:
        own |= {"shuffle_seed": options.shuffle, "sort_by": "shuffle", "filter": ""}
    return run(OpenRequest(tuple(paths), options.grader, common.survey_options(options), demo, own))
