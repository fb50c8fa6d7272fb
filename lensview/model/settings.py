"""Settings and preferences, which are stored in the workspace."""

from dataclasses import dataclass, field

from lensview.model.analysis import Corrections, LensHint
from lensview.model.errors import LensviewError
from lensview.model.reading import PIXELS, PLANES, Reading, Roles

THUMBNAIL_KINDS = ("pair", "original", "residual", "colour", "colour pair")
RECIPES = ("lensview", "published")
SIZE_HANDLINGS = ("one", "bins", "rescale")
SCORERS = ("built-in", "adapted")


@dataclass(frozen=True)
class IslandParameters:
    """p0 to p5 of the paper's section 3.2. The defaults were fitted to simulated lenses."""

    least_flux: float = 19.8  # in units of the noise per pixel
    angle_tolerance: float = 0.281  # radians
    radius_factor: float = 2.44
    neighbour_points: float = 6.48
    radius_tolerance: float = 6.31
    least_zeta: float = 6.99


@dataclass(frozen=True)
class Settings:
    """How a survey is read and analysed. The defaults need no knowledge of the survey."""

    band: str = ""  # empty for each object's default band
    planes: str = ""  # bands or objects, for files that do not say which they hold
    roles: Roles = ()
    pixels: str = ""  # linear or stretched, whatever the files suggest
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
    zoom: float = 1.0
    colour_map: str = "grey"
    residual_colour_map: str = "blue and orange"
    show_mask: bool = False
    show_markers: bool = True
    in_colour: bool = False
    purity: float = 0.95
    fwhm_px: float = 2.5  # as last measured; for the hidden painted lenses
    mosaic_kind: str = "pair"
    mosaic_size: int = 24
    mosaic_pass: int = 1
    pending_marks: dict[str, str] = field(default_factory=dict)  # by "<pass> <id>", until confirmed
    adjustments: dict[str, Adjustment] = field(default_factory=dict)
