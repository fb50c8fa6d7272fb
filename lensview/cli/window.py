"""The commands that open the window."""

import os
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from lensview.cli import options as common
from lensview.model.errors import LensviewError


class Open(common.Command):
    """Open stamps in the window, subtract each galaxy, and grade what is left."""

    @staticmethod
    def add_arguments(parser: common.Parser) -> None:
        common.add_survey_options(parser, paths="*")

    @staticmethod
    def run(options: Namespace) -> int:
        for path in (*options.paths, *(options.basis_from or ())):
            if not path.exists():
                raise LensviewError(f"no such file or folder: {path}")
        paths = options.paths or ([options.workspace] if options.workspace else [])
        return _run_window(paths, options.grader, common.survey_options(options))


class Demo(common.Command):
    """Simulate a small survey, and open it."""

    @staticmethod
    def add_arguments(parser: common.Parser) -> None:
        common.add_workspace_options(parser)

    @staticmethod
    def run(options: Namespace) -> int:
        return _run_window([], options.grader, common.survey_options(options), demo=True)


def _run_window(
    paths: list[Path], grader: str | None, choices: dict[str, Any], *, demo: bool = False
) -> int:
    screens = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform == "linux" and not any(map(os.environ.get, screens)):
        raise LensviewError("there is no display for the window; `lensview find` needs none")
    try:
        from lensview.gui.app import run
    except ImportError as error:
        raise LensviewError(f"Qt cannot start ({error}); see Install in the README") from error
    from lensview.gui.opening import OpenRequest

    return run(OpenRequest(tuple(paths), grader, choices, demo))
