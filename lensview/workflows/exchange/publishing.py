"""The catalogue as a paper's table, or as DS9's regions."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lensview.io.regions import Region, write_regions
from lensview.io.tables.latex import Column, escaped, write_latex
from lensview.io.tables.writing import Columns
from lensview.model.analysis import FitVerdict
from lensview.model.column_notes import Notes
from lensview.model.errors import LensviewError
from lensview.model.field import scale_of
from lensview.model.flags import Flag
from lensview.model.labels.scheme import Scheme
from lensview.model.lens_table import QuotedRadius
from lensview.model.sky import Naming, sexagesimal
from lensview.workflows.exchange.catalogue import published_positions
from lensview.workflows.team.columns import OWN_NAME

_DAGGER, _DOUBT, _EMPTY = r"$^\dagger$", r"$^\ast$", r"\dots"
_OTHER_BAND = r"$^\ddagger$"
# The title, unit and format of each. Of several in a group, the first that has any value is shown.
_USUAL = (
    {"grade": ("Grade", "", "")},
    {"score": ("Score", "", ".1f")},
    {"circle_arcsec": ("Radius", "(arcsec)", ".2f"), "circle_px": ("Radius", "(px)", ".1f")},
    {"host_mag": ("Galaxy", "(mag)", ".2f"), "host_flux": ("Galaxy", "(flux)", "#.3g")},
    {"arc_mag": ("Arc", "(mag)", ".2f"), "arc_flux": ("Arc", "(flux)", "#.3g")},
    {"arc_snr": ("Arc", "S/N", ".0f")},
    {OWN_NAME: ("Other name", "", "")},
)
_MOST_COLOURS = 2  # more would not fit on the page
_REGION_ARCSEC = 3.0
_REGION_COLOURS = ("green", "yellow", "orange", "red")  # from the best grade down


def write_paper_table(
    columns: Columns, notes: Notes, chosen: Sequence[str], band: str, naming: Naming, path: Path
) -> str:
    """The name and position, and then the `chosen` columns or else the usual ones.

    `band` is the survey's. Returns the letters that LaTeX could not set.
    """
    ra, dec = published_positions(columns)
    places = list(zip(ra.tolist(), dec.tolist(), strict=True))
    by_hand = columns.get("by_hand", [""] * len(ra))
    names = [
        _signed(escaped(naming.name(name, *place))) + _DAGGER * bool(words)
        for name, place, words in zip(columns["id"], places, by_hand, strict=True)
    ]
    names = [name + _DOUBT * doubt for name, doubt in zip(names, _doubts(columns), strict=True)]
    is_other = np.array([Flag.OTHER_BAND.words[0] in each for each in columns.get("flags", ())])
    for row in np.flatnonzero(is_other).tolist():
        names[row] += _OTHER_BAND
    table = [Column("Name", "", names, "l")]
    if np.isfinite(ra + dec).any():
        texts = [sexagesimal(*p) if math.isfinite(sum(p)) else (_EMPTY, _EMPTY) for p in places]
        table.append(Column("RA", "(J2000)", [text for text, _ in texts], "c"))
        table.append(Column("Dec", "(J2000)", [_signed(text) for _, text in texts], "c"))
    styles = {name: style for group in _USUAL for name, style in group.items()}
    for name in chosen or _usual(columns):
        unit = notes[name].unit if name in notes else ""
        style = (
            escaped(name.replace("_", " ")),
            unit and f"({escaped(unit)})",
            ".2f" if unit == "mag" else ".6g",
        )
        title, unit, form = styles.get(name, style)
        cells = [_cell(value, form) for value in columns[name].tolist()]
        if name.startswith("circle_") and not chosen:
            cells = _radius_cells(columns, name.removeprefix("circle_"))
        table.append(Column(title, unit, cells, "l" if columns[name].dtype == object else "r"))
    caption = _caption(columns, is_usual=not chosen)
    if is_other.any():
        others = escaped(", ".join(sorted(set(columns["band"][is_other]))))
        caption += (
            f" {_OTHER_BAND}Has no usable {escaped(band)} image, and was analysed in {others}."
        )
    return write_latex(table, caption, path)


def _radius_cells(columns: Columns, unit: str) -> list[str]:
    count = len(columns["id"])
    names = "model_verdict", f"model_radius_{unit}", f"model_radius_error_{unit}"
    models = zip(*(columns.get(name, [math.nan] * count) for name in names), strict=True)
    rows = zip(columns[f"circle_{unit}"], columns.get("by_hand", [""] * count), models, strict=True)
    radii = (
        QuotedRadius.best_of(circle if "circle" in words else math.nan, model, circle)
        for circle, words, model in rows
    )
    return [escaped(radius.text(1 if unit == "px" else 2)) or _EMPTY for radius in radii]


def _doubts(columns: Columns) -> list[bool]:
    verdicts = columns.get("fit_verdict", [""] * len(columns["id"]))
    return [verdict not in ("", FitVerdict.GOOD, FitVerdict.OVERFIT) for verdict in verdicts]


def _usual(columns: Columns) -> list[str]:
    def filled(names: Sequence[str]) -> list[str]:
        present = (name for name in names if name in columns)
        return [n for n in present if any(_cell(v, "g") != _EMPTY for v in columns[n].tolist())]

    *numbers, known = (filled(list(group))[:1] for group in _USUAL)
    colours = filled([name for name in columns if re.fullmatch(r"arc_(?!flux|mag|snr).+-.+", name)])
    return [name for group in (*numbers, colours[:_MOST_COLOURS], known) for name in group]


def _caption(columns: Columns, *, is_usual: bool) -> str:
    caption = "Strong lens candidates."
    if is_usual and "flux_band" in columns:
        bands = escaped(", ".join(sorted(set(columns["flux_band"]) - {""})))
        caption += (
            " A radius with an error is the Einstein radius of a lens model, one after $\\approx$ is"
            " a quick estimate, and any other is that of a circle drawn by hand."
        )
        caption += " The galaxy is measured on its model,"
        caption += f" and the arc on the residual{f', in {bands}' * bool(bands)}."
        caption += " Magnitudes are AB." * ("host_mag" in _usual(columns))
    caption += f" {_DOUBT}The galaxy's fit is doubtful." * any(_doubts(columns))
    return caption + f" {_DAGGER}Corrected or marked by hand." * ("by_hand" in columns)


def _signed(text: str) -> str:
    """With a declination's minus sign in place of its hyphen."""
    return re.sub(r"(^|J[\d.]+)([-+])(?=\d)", r"\1$\2$", text)


def _cell(value: object, form: str) -> str:
    if isinstance(value, str):
        return _signed(escaped(value)) or _EMPTY
    if not isinstance(value, int | float) or not math.isfinite(value):
        return _EMPTY
    text = re.sub(r"e\+?(-?)0*(\d+)", r"\\times10^{\1\2}", format(value, f"z{form}").rstrip("."))
    return f"${text}$" if "-" in text or "^" in text else text


def write_catalogue_regions(
    columns: Columns, scheme: Scheme, pixel_arcsec: float, naming: Naming, path: Path
) -> int:
    """A circle on each object, on the sky or else on its tile. Returns how many have a place."""
    x, y = published_positions(columns)
    by_hand = columns.get("by_hand", [""] * len(x))
    names = columns["iau_name"] if naming.prefix and "iau_name" in columns else columns["id"]
    radii = np.full(len(x), _REGION_ARCSEC)
    if "circle_ra" in columns:
        is_drawn = np.isfinite(columns["circle_ra"]) & ["circle" in words for words in by_hand]
        drawn = [columns[f"circle_{name}"] for name in ("ra", "dec", "arcsec")]
        x, y, radii = np.where(is_drawn, drawn, [x, y, radii])
    system, per_arcsec = "icrs", 1 / 3600
    if (
        np.isnan(x).all()
        and {"x", "y"} <= columns.keys()
        and len(set(columns.get("tile", ()))) == 1
    ):
        system, per_arcsec = "image", 1 / scale_of(pixel_arcsec)
        x, y = columns["x"] + 1, columns["y"] + 1
    best_first = sorted(scheme.votes, key=lambda grade: -scheme.votes[grade])
    colours = dict(zip(best_first, _REGION_COLOURS, strict=False))
    regions = []
    for row in np.flatnonzero(np.isfinite(x + y)).tolist():
        grade = columns["grade"][row]
        text = " ".join(filter(None, (names[row], grade, by_hand[row] and "(by hand)")))
        numbers = x[row], y[row], radii[row] * per_arcsec
        regions.append(Region("circle", numbers, colours.get(grade, "cyan"), text))
    if not regions:
        raise LensviewError("these objects have no positions, so there are no regions to write")
    write_regions(regions, system, path)
    return len(regions)
