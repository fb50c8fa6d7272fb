"""Tell lensview's own outputs from other files, so that it replaces only its own.

A file that the user names is always replaced. This is for those whose names lensview chooses.
"""

import json
import re
import struct
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from lensview.model.errors import LensviewError
from lensview.model.quiet import quietly

MAKER = "lensview"  # stands in the metadata of its figures
_PNG_END = b"\0\0\0\0IEND\xaeB`\x82"
_PNG_MARK = b"tEXtComment\0A figure by " + MAKER.encode()
_SIZE_STEP, _SIZE_REST = 1021, 777


class Kind(NamedTuple):
    name: str
    holds_for: Callable[[Path], bool]

    def is_kind_of(self, path: Path) -> bool:
        with suppress(Exception), quietly():  # a foreign file can fail in any way
            return self.holds_for(path)
        return False


def check_replaceable(paths: Iterable[Path], kind: Kind) -> None:
    for path in paths:
        if (path.exists() or path.is_symlink()) and not kind.is_kind_of(path):
            raise LensviewError(
                f"{path} would be replaced, but it is not {kind.name} that lensview wrote; "
                "move it, or choose another place for the output"
            )


def remove_own(paths: Iterable[Path], kind: Kind) -> None:
    """Remove the outputs of an earlier run, which would otherwise pass for this run's."""
    for path in filter(kind.is_kind_of, paths):
        path.unlink()


def marked_png(content: bytes) -> bytes:
    """A PNG file with a comment that calls it a figure, padded to a size that `may_be_figure` accepts."""
    text = _PNG_MARK + b" " * ((_SIZE_REST - len(content) - len(_PNG_MARK) - 8) % _SIZE_STEP)
    chunk = struct.pack(">I", len(text) - 4) + text + struct.pack(">I", crc32(text))
    return content.removesuffix(_PNG_END) + chunk + _PNG_END


def may_be_figure(size: int) -> bool:
    """Whether a PNG file of this size need be opened. So a folder of pictures is listed unread."""
    return size % _SIZE_STEP == _SIZE_REST


def _is_figure(path: Path) -> bool:
    content = path.read_bytes()
    return _PNG_MARK in content or f"/Creator ({MAKER})".encode() in content


def _has_cards(path: Path, *, with_planes: bool) -> bool:
    from astropy.io import fits

    header = fits.getheader(path)
    return "NCOMP" in header and "BASIS" in header and ("MASKBITS" in header) == with_planes


def _holds_models(path: Path) -> bool:
    return all("kwargs_lens" in model for model in json.loads(path.read_bytes()).values())


def table_with(*columns: str) -> Kind:
    """A CSV table, which is known by these of its headings."""

    def holds_for(path: Path) -> bool:
        with path.open(encoding="utf-8-sig") as file:
            return set(columns) <= set(re.split(r"[,\r\n]", file.readline(100_000)))

    return Kind("a table", holds_for)


FIGURE = Kind("a figure", _is_figure)
RESIDUAL = Kind("a residual", lambda path: _has_cards(path, with_planes=False))
FOR_MODELLING = Kind("a file for modelling", lambda path: _has_cards(path, with_planes=True))
MODELS = Kind("a file of lens models", _holds_models)
