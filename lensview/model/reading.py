"""What the user has said about files that do not explain themselves."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from lensview.model.errors import LensviewError

PLANES = ("bands", "objects")
PIXELS = ("linear", "stretched")
ROLES = {
    "science": "an image of the sky",
    "noise": "rms, variance or weight, whichever fits",
    "rms": "the noise of each pixel",
    "variance": "the square of the rms",
    "weight": "the inverse of the variance",
    "mask": "0 on good pixels",
    "valid": "0 on bad pixels",
    "psf": "the point spread function",
    "ignore": "anything else",
}
_INTERNAL = {"science": "image", "ignore": "other"}  # as the locators of workspaces spell them
FORGET = "auto"
Roles = tuple[tuple[str, str], ...]  # a plane's name in lower case, and its role


@dataclass(frozen=True)
class Reading:
    planes: str = ""  # one of `PLANES`
    roles: Roles = ()
    pixels: str = ""  # one of `PIXELS`

    def rule_for(self, name: str, number: str = "") -> tuple[str, str] | None:
        """The stated word and the role for a path or a plane's name, or for an extension's number.

        Of several words in one name, the longest counts.
        """
        found = [
            (word, _INTERNAL.get(role, role))
            for word, role in self.roles
            if (word == number if word.isdecimal() else whole_word(re.escape(word)).search(name))
        ]
        return max(found, key=lambda rule: len(rule[0]), default=None)

    def role_of(self, name: str, number: str = "") -> str:
        rule = self.rule_for(name, number)
        return rule[1] if rule else ""


def users_word(role: str) -> str:
    return next((word for word, own in _INTERNAL.items() if own == role), role)


@lru_cache(maxsize=256)
def whole_word(pattern: str) -> re.Pattern[str]:
    """Matches between separators, in any letter case. The first group is the word."""
    return re.compile(rf"(?:^|[_. /-])({pattern})(?=[_. /-]|$)", re.IGNORECASE)


def merged_roles(stored: Roles, stated: Mapping[str, str] | Iterable[Sequence[str]]) -> Roles:
    """The stored roles with newly stated ones. The role `FORGET` takes a statement back."""
    pairs = stated.items() if isinstance(stated, Mapping) else stated
    roles = dict(stored) | {str(name).lower(): role.lower() for name, role in pairs}
    for role in roles.values():
        if role not in (*ROLES, FORGET):
            raise LensviewError(f"“{role}” is no role; they are {', '.join(ROLES)} and {FORGET}")
    return tuple(sorted((name, role) for name, role in roles.items() if role != FORGET))


@dataclass(frozen=True, eq=False)
class PlaneSummary:
    """One of an object's planes, to show to the user."""

    name: str  # by which its role is stated
    role: str
    pixels: np.ndarray  # (y, x); of a large plane, only the middle


class UnclearRoles(LensviewError):
    """The user must say what the planes called `unclear` are."""

    def __init__(self, cause: str, unclear: Sequence[str], planes: Sequence[PlaneSummary]) -> None:
        options = " ".join(f"--role {name}=ROLE" for name in unclear)
        super().__init__(f"{cause}; give {options}, with one of {', '.join(ROLES)}")
        self.cause = cause
        self.unclear = unclear
        self.planes = planes
