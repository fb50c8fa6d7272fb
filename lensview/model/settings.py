"""Settings and preferences, which are stored in the workspace."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from lensview.model.analysis import Corrections, LensHint
from lensview.model.errors import LensviewError
from lensview.model.field import LENSING_FIELD_ARCSEC
from lensview.model.handwork import Marks
from lensview.model.labels.grades import GRADES, PAINTED, REPEATS
from lensview.model.reading import PIXELS, PLANES, Reading, Roles
from lensview.model.steps import weights

PANELS = ("colour", "original", "model", "residual", "colour residual", "denoised")
PANELS_OF_KIND = {
    "pair": ("original", "residual"),
    "original": ("original",),
    "residual": ("residual",),
    "colour": ("colour",),
    "colour pair": ("colour", "colour residual"),
}
QT_STAMP, FINDER, MODELLING = EXPORT_FORMS = ("qt-stamp", "finder", "modelling")
THUMBNAIL_KINDS = tuple(PANELS_OF_KIND)
RECIPES = ("lensview", "published")
SIZE_HANDLINGS = ("one", "bins", "rescale")
SCORERS = ("built-in", "adapted")
_LEDGER = re.compile(rf"^(pass \d+|{REPEATS}|{PAINTED}) ")  # stands before an id in the preferences
_ISLANDS = weights("islands")
T = TypeVar("T")


@dataclass(frozen=True)
class IslandParameters:
    """p0 to p5 of the paper's section 3.2. The defaults were fitted to simulated lenses."""

    least_flux: float = _ISLANDS["least_flux"]  # in units of the noise per pixel
    angle_tolerance: float = _ISLANDS["angle_tolerance"]  # radians
    radius_factor: float = _ISLANDS["radius_factor"]
    neighbour_points: float = _ISLANDS["neighbour_points"]
    radius_tolerance: float = _ISLANDS["radius_tolerance"]
    least_zeta: float = _ISLANDS["least_zeta"]


@dataclass(frozen=True)
class Settings:
    """How a survey is read and analysed. The defaults need no knowledge of the survey."""

    band: str = ""  # empty for each object's default band
    planes: str = ""  # bands or objects, for files that do not say which they hold
    roles: Roles = ()
    pixels: str = ""  # linear or stretched, whatever the files suggest
    zero_points: tuple[tuple[str, float], ...] = ()  # by band in lower case; "" is for every band
    catalogue: str = ""  # a table of further columns
    basis_from: tuple[str, ...] = ()
    components: int | None = None  # None for an automatic count for each stamp
    recipe: str = RECIPES[0]
    sizes: str = SIZE_HANDLINGS[0]
    scorer: str = SCORERS[0]
    repeat_share: float = 0.0  # of the objects, shown twice in blind grading
    painted_share: float = 0.0  # likewise, shown again with a painted arc
    blind_model: bool = False  # whether blind graders may see the lens model
    islands: IslandParameters = IslandParameters()

    def __post_init__(self) -> None:
        for name, choices in (
            ("planes", ("", *PLANES)),
            ("pixels", ("", *PIXELS)),
            ("recipe", RECIPES),
            ("sizes", SIZE_HANDLINGS),
            ("scorer", SCORERS),
        ):
            if getattr(self, name) not in choices:
                raise LensviewError(f"{name} must be one of {', '.join(filter(None, choices))}")

    @property
    def reading(self) -> Reading:
        return Reading(self.planes, self.roles, self.pixels)


@dataclass(frozen=True)
class Adjustment:
    """What a grader changed in the fit of one object."""

    components: int | None = None
    corrections: Corrections = Corrections()
    lens_hint: LensHint | None = None
    marks: Marks = Marks()


@dataclass
class Preferences:
    """One grader's place in the list, and their choices. Never shared with the team."""

    current_id: str = ""
    current_ledger: str = "grades"
    band: str = ""
    is_blind: bool = False
    shuffle_seed: int = 0
    filter: str = ""
    sort_by: str = "file order"  # or "shuffle", or a column
    descending: bool = False
    auto_advance: bool = True
    components_for_all: int | None = None
    stretch: str = "asinh"
    contrast: float = 1.0
    field_arcsec: float = LENSING_FIELD_ARCSEC
    colour_map: str = "grey"
    residual_colour_map: str = "blue and orange"
    show_mask: bool = False
    show_markers: bool = True
    show_islands: bool = False
    show_plots: bool = True
    in_colour: bool = False
    colour_bands: list[str] = field(default_factory=list)  # red, green and blue; or the usual
    mosaic_captions: bool = False
    purity: float = 0.95
    fwhm_px: float = 2.5  # as last measured; for the hidden painted lenses
    mosaic_kind: str = "pair"
    mosaic_size: int = 24
    mosaic_pass: int = 1
    pending_marks: dict[str, str] = field(default_factory=dict)  # by "<pass> <id>", until confirmed
    # An object's own has only its component count; the rest is with the labels.
    adjustments: dict[str, Adjustment] = field(default_factory=dict)
    fingerprints: dict[str, str] = field(default_factory=dict)  # of the ids in those two

    @property
    def adjustments_of_objects(self) -> dict[str, Adjustment]:
        return {key: own for key, own in self.adjustments.items() if not _LEDGER.match(key)}

    @property
    def ids(self) -> set[str]:
        """Those that have a pending mark or an adjustment."""
        return {_LEDGER.sub("", key) for key in (*self.pending_marks, *self.adjustments)}

    def rename(self, ids: Mapping[str, str]) -> None:
        """Move what is kept under each old id to the new one."""

        def renamed(entries: dict[str, T]) -> dict[str, T]:
            names = {key: _LEDGER.sub("", key) for key in entries}
            return {
                key.removesuffix(name) + ids.get(name, name): entries[key]
                for key, name in names.items()
            }

        self.pending_marks = renamed(self.pending_marks)
        self.adjustments = renamed(self.adjustments)
        self.fingerprints = renamed(self.fingerprints)

    def adjustment_of(self, name: str, ledger: str) -> Adjustment:
        return self.adjustments.get(_adjustment_key(name, ledger), Adjustment())

    def set_adjustment(self, name: str, ledger: str, adjustment: Adjustment) -> None:
        self.adjustments[key := _adjustment_key(name, ledger)] = adjustment
        if adjustment == Adjustment():
            del self.adjustments[key]


def _adjustment_key(name: str, ledger: str) -> str:
    """A hidden test has its own, or the grader would know it by their earlier marks."""
    return name if ledger == GRADES else f"{ledger} {name}"
