"""The text that says where an object's pixels are: its parts as JSON, then ``#`` and an index."""

import json
from collections.abc import Sequence
from typing import NamedTuple

_ENCODER = json.JSONEncoder(separators=(",", ":"), check_circular=False)


class Part(NamedTuple):
    """A file, or one array in it. Band and role overrule what the file itself says."""

    path: str
    band: str = ""
    role: str = ""
    key: str = ""


def locator_of(parts: Sequence[Part]) -> str:
    """For one object; add its index for an object in a stack."""
    return _ENCODER.encode(parts) + "#"


def parse_locator(locator: str) -> tuple[list[Part], int | None]:
    parts, _, index = locator.rpartition("#")
    return [Part(*part) for part in json.loads(parts)], int(index) if index else None
