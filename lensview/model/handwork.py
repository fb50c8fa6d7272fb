"""What a grader has corrected or marked on one object. It is kept with the labels, as JSON."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from lensview.model.analysis import Corrections, LensHint
from lensview.model.arrays import Point
from lensview.model.footprint import Footprint
from lensview.model.labels.grades import BY_HAND, Label, Ledgers

_WORDS = {"ignored": "mask", "unmasked": "mask", "added": "galaxies", "removed": "galaxies"}
Works = Mapping[str, tuple["Handwork", ...]]  # by id, with the latest last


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
    lens: LensHint | None = None
    band: str = ""  # in whose pixels it is
    footprint: Footprint | None = None  # of those pixels; lensview 0.1 did not record it
    grader: str = ""

    @property
    def parts(self) -> dict[str, Any]:
        """The fields of the corrections and the marks that are set, and any hint for the lens."""
        parts = vars(self.corrections) | vars(self.marks) | {"lens": self.lens}
        return {name: value for name, value in parts.items() if value}

    @classmethod
    def from_parts(cls, parts: Mapping[str, Any], **rest: Any) -> "Handwork":
        fit, marks = (
            {name: parts[name] for name in vars(kind()) if name in parts}
            for kind in (Corrections, Marks)
        )
        return cls(Corrections(**fit), Marks(**marks), parts.get("lens"), **rest)

    @classmethod
    def of(cls, label: Label, grader: str = "") -> "Handwork":
        parts = _frozen(json.loads(label.comment or "{}"))
        if "lens" in parts:
            parts["lens"] = LensHint(**parts["lens"])
        footprint = Footprint(**parts["footprint"]) if "footprint" in parts else None
        return cls.from_parts(parts, band=label.band, footprint=footprint, grader=grader)

    def as_text(self) -> str:
        where = {"footprint": self.footprint} if self.footprint else {}
        return json.dumps(self.parts | where, default=vars) if self.parts else ""

    @property
    def words(self) -> str:
        """What was set by hand, separated by commas."""
        return ",".join(dict.fromkeys(_WORDS.get(name, name) for name in self.parts))

    def moved(
        self, place: Callable[[Point], Point], scale: float, shape: tuple[int, ...]
    ) -> "Handwork":
        """On other pixels, where lengths are `scale` times these. Galaxies beyond them are dropped."""

        def move(value: Any) -> Any:
            if not value:
                return value
            if isinstance(value, LensHint):
                radius = value.radius_px and value.radius_px * scale
                return LensHint(move(value.images), radius, move(value.source))
            if isinstance(value[0], tuple):
                return tuple(map(move, value))
            return (*place(value[:2]), *(radius * scale for radius in value[2:]))

        def inside(*places: Point) -> tuple[Point, ...]:
            return tuple((x, y) for x, y in places if -1 < x < shape[1] and -1 < y < shape[0])

        parts = {name: move(value) for name, value in self.parts.items()}
        parts |= {name: inside(*parts[name]) for name in ("added", "removed") if name in parts}
        if "centre" in parts and not inside(parts["centre"]):
            del parts["centre"]
        return self.from_parts(parts, grader=self.grader)


def _frozen(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _frozen(each) for name, each in value.items()}
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def pooled(works: Sequence[Handwork]) -> Handwork:
    """Several graders' work as one, in which each part is that of the last who set it."""
    authors = {name: work for work in works for name in work.parts}
    parts = {name: work.parts[name] for name, work in authors.items()}
    return Handwork.from_parts(parts, grader=",".join(sorted({w.grader for w in authors.values()})))


def handwork_of(team: Mapping[str, Ledgers]) -> Works:
    given = [(label, name) for name, own in team.items() for label in own.get(BY_HAND, {}).values()]
    works: dict[str, tuple[Handwork, ...]] = defaultdict(tuple)
    for label, grader in sorted(given, key=lambda each: each[0].time):
        works[label.id] += (Handwork.of(label, grader),)
    return dict(works)


def without_marks(works: Works, *, with_lens: bool = False) -> Works:
    """Only what changes the fit of the galaxy, and `with_lens` that of the lens."""
    fits = {
        name: [replace(each, marks=Marks(), lens=each.lens if with_lens else None) for each in own]
        for name, own in works.items()
    }
    kept = {name: tuple(each for each in own if each.parts) for name, own in fits.items()}
    return {name: own for name, own in kept.items() if own}


def salt_of(works: Sequence[Handwork]) -> int:
    """A hash that tells a result with this work from one without. It is zero for no work."""
    text = repr([(work.band, work.as_text()) for work in works])
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8]) if works else 0
