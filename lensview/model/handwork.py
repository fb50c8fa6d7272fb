"""What a grader has corrected or marked on one object. It is kept with the labels, as JSON."""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from lensview.model.analysis import Corrections
from lensview.model.arrays import Point
from lensview.model.labels.grades import BY_HAND, Label, Ledgers

_WORDS = {"ignored": "mask", "added": "galaxies", "removed": "galaxies"}


@dataclass(frozen=True)
class Marks:
    """In the stamp's pixels."""

    ruler: tuple[Point, ...] = ()  # its two ends
    circle: tuple[float, ...] = ()  # x, y and radius
    images: tuple[Point, ...] = ()


@dataclass(frozen=True)
class Handwork:
    corrections: Corrections = Corrections()
    marks: Marks = Marks()
    band: str = ""  # in whose pixels it is
    grader: str = ""

    @property
    def parts(self) -> dict[str, Any]:
        """The fields of the corrections and the marks that are set."""
        return {name: v for name, v in (vars(self.corrections) | vars(self.marks)).items() if v}

    @classmethod
    def from_parts(cls, parts: Mapping[str, Any], band: str = "", grader: str = "") -> "Handwork":
        fit, marks = (
            {name: parts[name] for name in vars(kind()) if name in parts}
            for kind in (Corrections, Marks)
        )
        return cls(Corrections(**fit), Marks(**marks), band, grader)

    @classmethod
    def of(cls, label: Label, grader: str = "") -> "Handwork":
        parts = {name: _tuples(value) for name, value in json.loads(label.comment or "{}").items()}
        return cls.from_parts(parts, label.band, grader)

    def as_text(self) -> str:
        return json.dumps(self.parts) if self.parts else ""

    @property
    def words(self) -> str:
        """What was set by hand, separated by commas."""
        return ",".join(dict.fromkeys(_WORDS.get(name, name) for name in self.parts))

    @property
    def of_the_fit(self) -> "Handwork":
        return replace(self, marks=Marks())

    def moved(self, place: Callable[[Point], Point], scale: float, band: str) -> "Handwork":
        """On another band's pixels, where lengths are `scale` times these."""

        def move(value: Any) -> Any:
            if isinstance(value[0], tuple):
                return tuple(map(move, value))
            return (*place(value[:2]), *(radius * scale for radius in value[2:]))

        parts = {name: move(value) for name, value in self.parts.items()}
        return self.from_parts(parts, band, self.grader)


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value


def pooled(works: Sequence[Handwork]) -> Handwork:
    """Several graders' work as one, in which each part is that of the last who set it."""
    authors = {name: work for work in works for name in work.parts}
    parts = {name: work.parts[name] for name, work in authors.items()}
    return Handwork.from_parts(parts, grader=",".join(sorted({w.grader for w in authors.values()})))


def handwork_of(team: Mapping[str, Ledgers]) -> dict[str, tuple[Handwork, ...]]:
    """By id, with the latest last."""
    given = [(label, name) for name, own in team.items() for label in own.get(BY_HAND, {}).values()]
    works: dict[str, tuple[Handwork, ...]] = defaultdict(tuple)
    for label, grader in sorted(given, key=lambda each: each[0].time):
        works[label.id] += (Handwork.of(label, grader),)
    return dict(works)
