"""A team's grades and tags, and what the labels given under an earlier scheme mean in it."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

from lensview.model.errors import LensviewError


@dataclass(frozen=True)
class Grade:
    name: str
    meaning: str
    key: str
    vote: float | None  # None for a flag, which takes no part in a consensus
    above: float | None = None  # the mean vote that a consensus must exceed to give this grade


@dataclass(frozen=True)
class Scheme:
    grades: tuple[Grade, ...] = (
        Grade("A", "sure lens", "1", 3, 2.0),
        Grade("B", "probable", "2", 2, 1.5),
        Grade("C", "possible", "3", 1, 0.5),
        Grade("X", "not a lens", "4", 0),
        Grade("I", "interesting", "5", None),
    )
    tags: tuple[str, ...] = (
        "Merger",
        "Spiral",
        "Ring",
        "Elliptical",
        "Disc",
        "Edge-on",
        "Artefact",
        "Star",
    )
    tag_keys: tuple[str, ...] = tuple(f"Ctrl+{number}" for number in range(1, 9))
    # The original name of each renamed grade or tag, which identifies it across schemes.
    first_grade_names: dict[str, str] = field(default_factory=dict)
    first_tag_names: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        keys = [
            key.casefold() for key in (*(grade.key for grade in self.grades), *self.tag_keys) if key
        ]
        for kind, names in (("grade", self.names), ("tag", self.tags), ("key", keys)):
            if twice := [name for name in names if names.count(name) > 1]:
                raise LensviewError(f"the {kind} {twice[0]} is listed twice")
            if kind != "key" and any(not name or "," in name for name in names):
                raise LensviewError(f"each {kind} needs a name with no comma in it")
        cuts = [
            g.above for g in sorted(self.grades, key=lambda g: g.vote or 0) if g.above is not None
        ]
        if cuts != sorted(cuts):
            raise LensviewError("a higher grade needs a higher cut")
        if not self.votes:
            raise LensviewError("at least one grade needs a vote")

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Scheme":
        return cls(
            _with_usable_cuts([Grade(**grade) for grade in stored["grades"]]),
            tuple(stored["tags"]),
            tuple(stored.get("tag_keys", ())),
            stored.get("first_grade_names", {}),
            stored.get("first_tag_names", {}),
        )

    @cached_property
    def names(self) -> list[str]:
        return [grade.name for grade in self.grades]

    @cached_property
    def votes(self) -> dict[str, float]:
        return {grade.name: grade.vote for grade in self.grades if grade.vote is not None}

    @cached_property
    def ranks(self) -> dict[str, int]:
        return {name: rank for rank, name in enumerate(self.names)}

    @cached_property
    def lowest(self) -> str:
        """The grade of a non-lens."""
        return min(self.votes, key=self.votes.__getitem__)

    def key_of(self, tag: str) -> str:
        return dict(zip(self.tags, self.tag_keys, strict=False)).get(tag, "")

    def grade_for(self, mean_vote: float) -> str:
        """The grade for a mean vote. A grade with no cut starts halfway up from the vote below it."""
        ladder = sorted(
            (g for g in self.grades if g.vote is not None), key=lambda g: -self.votes[g.name]
        )
        for grade, below in pairwise(ladder):
            halfway = (self.votes[grade.name] + self.votes[below.name]) / 2
            if mean_vote > (halfway if grade.above is None else grade.above):
                return grade.name
        return self.lowest

    def with_cuts(self, cuts: Mapping[str, str]) -> "Scheme":
        try:
            numbers = {name: float(value) for name, value in cuts.items()}
        except ValueError as error:
            raise LensviewError(f"a cut must be a number: {error}") from None
        if unknown := numbers.keys() - self.votes.keys():
            raise LensviewError(
                f"{unknown.pop()} is not a grade with a vote; they are {', '.join(self.votes)}"
            )
        return replace(
            self, grades=tuple(replace(g, above=numbers.get(g.name, g.above)) for g in self.grades)
        )

    def grades_renamed_since(self, earlier: "Scheme") -> dict[str, str]:
        """The present name of each grade that had another in the `earlier` scheme."""
        renamed = _renamed(
            earlier.names, earlier.first_grade_names, self.names, self.first_grade_names
        )
        # A scheme that was edited as text has no first names, so its grades are known by their meaning.
        for old in (*earlier.grades, *Scheme().grades):
            if old.name not in self.names and old.name not in renamed:
                is_listed = old in earlier.grades
                same = [
                    new.name
                    for new in self.grades
                    if not (is_listed and new.name in earlier.names)
                    and (
                        (old.meaning and new.meaning == old.meaning)
                        or (
                            is_listed
                            and new.vote == old.vote
                            and (new.vote is not None or new.key == old.key)
                        )
                    )
                ]
                if len(same) == 1:
                    renamed[old.name] = same[0]
        return renamed

    def tags_renamed_since(self, earlier: "Scheme") -> dict[str, str]:
        return _renamed(earlier.tags, earlier.first_tag_names, self.tags, self.first_tag_names)

    def edited(
        self,
        grades: Mapping[int, Grade],
        tags: Mapping[int, tuple[str, str]],
        used: Container[str],
    ) -> "Scheme":
        """The scheme after the user has edited its table.

        `grades` and `tags` are by row, and a tag is its name and key. `used` are the grades that
        labels hold. If an unused grade changes in name, meaning and vote, it counts as a new grade
        and not as the old one renamed.
        """
        old_grades = dict(enumerate(self.grades))
        for row, grade in grades.items():
            is_typed = row not in old_grades or grade.above != old_grades[row].above
            if is_typed and not _has_usable_cut(grade, grades.values()):
                raise LensviewError(
                    f"the cut of {grade.name} must lie from the vote below it up to, and not at, "
                    "its own vote; correct it, or leave it empty"
                )
        names = {row: grade.name for row, grade in grades.items()}
        formerly = _typed_over(self.names, names)
        for row in grades.keys() & old_grades.keys():
            old, new = old_grades[row], grades[row]
            if new.meaning and new.meaning == old.meaning:
                formerly[new.name] = old.name
            elif new.vote != old.vote and old.name not in used:
                formerly.pop(new.name, None)
        tag_names = {row: name for row, (name, _) in tags.items()}
        return Scheme(
            _with_usable_cuts(list(grades.values())),
            tuple(tag_names.values()),
            tuple(key for _, key in tags.values()),
            _first_names(names.values(), formerly, self.first_grade_names),
            _first_names(
                tag_names.values(), _typed_over(self.tags, tag_names), self.first_tag_names
            ),
        )


def _has_usable_cut(grade: Grade, grades: Iterable[Grade]) -> bool:
    """Whether the cut lies between the vote below and the grade's own, so that unanimity gives it."""
    if grade.above is None or grade.vote is None:
        return True
    lower = [each.vote for each in grades if each.vote is not None and each.vote < grade.vote]
    return not lower or max(lower) <= grade.above < grade.vote


def _with_usable_cuts(grades: Sequence[Grade]) -> tuple[Grade, ...]:
    """The grades, without any cut that no longer lies between its votes."""
    lowest = min((grade.vote for grade in grades if grade.vote is not None), default=None)
    return tuple(
        grade
        if grade.vote not in (None, lowest) and _has_usable_cut(grade, grades)
        else replace(grade, above=None)
        for grade in grades
    )


def _typed_over(old: Sequence[str], new: Mapping[int, str]) -> dict[str, str]:
    """The name that each new one replaced in its row. A name that only moved replaced nothing."""
    return {
        name: old[row]
        for row, name in new.items()
        if row < len(old) and name not in old and old[row] not in new.values()
    }


def _first_names(
    names: Iterable[str], formerly: Mapping[str, str], first_names: Mapping[str, str]
) -> dict[str, str]:
    found = {name: first_names.get(old, old) for name, old in formerly.items()}
    for name in names:
        if name not in found:
            first = first_names.get(name, name)
            while first in found.values():  # a new grade has taken a renamed one's old name
                first += "'"
            found[name] = first
    return {name: first for name, first in found.items() if first != name}


def _renamed(
    old: Iterable[str],
    old_firsts: Mapping[str, str],
    new: Iterable[str],
    new_firsts: Mapping[str, str],
) -> dict[str, str]:
    by_first_name = {new_firsts.get(name, name): name for name in new}
    now = {name: by_first_name.get(old_firsts.get(name, name), name) for name in old}
    return {name: present for name, present in now.items() if present != name}
