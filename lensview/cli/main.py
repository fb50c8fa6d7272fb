"""Choose a command, run it, and turn errors into one line."""

import io
import sys
from collections.abc import Sequence

from lensview import __version__
from lensview.cli import cluster, cut, evaluate, fetch, find, labels, model, simulate, window
from lensview.cli.options import Parser
from lensview.model.errors import LensviewError

_COMMANDS = {
    "demo": window.Demo,
    "find": find.Find,
    "cut": cut.Cut,
    "fetch": fetch.Fetch,
    "simulate": simulate.Simulate,
    "evaluate": evaluate.Evaluate,
    "model": model.Model,
    "cluster": cluster.Cluster,
    "import": labels.Import,
    "export": labels.Export,
    "team": labels.Team,
    "tune-islands": evaluate.TuneIslands,
}


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every console has ″ and °
    words = list(sys.argv[1:] if arguments is None else arguments)
    if words and words[0] in _COMMANDS:
        name = words.pop(0)
        command = _COMMANDS[name]
        parser = Parser(prog=f"lensview {name}", description=command.__doc__)
    else:
        command = window.Open
        parser = Parser(prog="lensview", description=command.__doc__, epilog=_command_list())
        parser.add_argument("--version", action="version", version=f"lensview {__version__}")
    command.add_arguments(parser)
    options = parser.parse_intermixed_args(words)
    try:
        return command.run(options) or 0
    except (LensviewError, OSError) as error:
        print(f"lensview: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("lensview: interrupted", file=sys.stderr)
        return 130


def _command_list() -> str:
    lines = [f"  {name:14}{command.summary()}" for name, command in _COMMANDS.items()]
    return "\n".join(["other commands, each with its own --help:", *lines])
