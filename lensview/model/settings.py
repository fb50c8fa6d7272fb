"""Choices that outlast a run."""

from dataclasses import dataclass, field

from lensview.model.analysis import Corrections


@dataclass(frozen=True)
class Settings:
    """How a survey is read and analysed. The defaults need no knowledge of the survey."""

    band: str = ""  # empty for each object's default band
    basis_from: tuple[str, ...] = ()
    components: int | None = None  # None for an automatic count for each stamp


@dataclass(frozen=True)
class Adjustment:
    """What a grader changed in the fit of one object."""

    components: int | None = None
    corrections: Corrections = Corrections()  # noqa: RUF009 (frozen)


@dataclass
class Preferences:
    """One grader's place in the list, and their choices. Never shared with the team."""

    current_id: str = ""
    band: str = ""
    sort_by: str = "#"
    descending: bool = False
    auto_advance: bool = True
    components_for_all: int | None = None
    stretch: str = "asinh"
    contrast: float = 1.0
    colour_map: str = "grey"
    residual_colour_map: str = "blue and orange"
    show_mask: bool = False
    show_markers: bool = True
    adjustments: dict[str, Adjustment] = field(default_factory=dict)
