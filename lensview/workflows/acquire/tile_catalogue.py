"""List the objects on survey tiles, with the measurements that a selection needs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from lensview.io.images.plane_names import middle_of
from lensview.io.images.stamps import is_stretched
from lensview.io.images.tiles import is_cut_stamp, open_tile
from lensview.io.images.zero_points import POSSIBLE_MAGS
from lensview.io.tables.positions import has_positions, positions
from lensview.io.tables.reading import read_table
from lensview.model.arrays import Floats, Ints
from lensview.model.bands import find_band, wavelength_order
from lensview.model.catalogue import Catalogue
from lensview.model.errors import LensviewError, NoZeroPoint
from lensview.model.sky import SkyMap, position_name, unit_vectors
from lensview.model.stamp import StampLocation
from lensview.science.detectors.stars import are_in_glare, are_stars
from lensview.science.detectors.tile_sources import Columns, detect_sources
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.pipeline.resuming import cache_key, resumable_map
from lensview.workflows.survey.naming import unique_names
from lensview.workflows.survey.survey import Paths, open_survey

BLOCK_PX, _MARGIN_PX = 1024, 96  # the margin holds a large galaxy that lies on a block's edge
_SAME_OBJECT_PX = 3.0  # about a PSF's width
_MEASURED = ("mag", "radius_px", "ellipticity", "snr", "is_star", "in_glare", "coverage")
DEFAULT_SIDE_PX = 64
_PIXEL_COLUMNS = {
    "x_image y_image": 1,
    "xwin_image ywin_image": 1,
    "x y": 0,
    "xcentroid ycentroid": 0,
}
Strips = Sequence[tuple[int, int]]  # the tile's number, and the first row
Detect = Callable[[Strips], tuple[Columns, dict[str, NoZeroPoint]]]
ZeroPoints = Mapping[str, float]  # by band; "" stands for every band


@dataclass(frozen=True, eq=False)
class TileFacts:
    location: StampLocation
    shape: tuple[int, ...]
    sky: SkyMap
    band: str
    zero_points: dict[str, float]  # of every band
    stated: tuple[str, ...]  # the bands whose zero point the user gave
    has_noise_map: bool
    unit: str
    is_stretched: bool

    def depth_of(self, x: Floats, y: Floats) -> Floats:
        """Distance from the nearest edge; negative off the tile."""
        height, width = self.shape
        return np.nan_to_num(np.min([x, y, width - 1 - x, height - 1 - y], axis=0) + 0.5, nan=-1)


@dataclass(frozen=True, eq=False)
class TileCatalogue:
    """`table` has a row for each object, with its `tile` number, `x` and `y` on that tile."""

    tiles: list[TileFacts]
    table: Catalogue
    tile: Ints
    x: Floats
    y: Floats
    is_from_catalogue: bool
    removed: list[tuple[str, int]]  # before any selection
    uncalibrated: dict[str, NoZeroPoint]  # why each of these columns is empty


def catalogue_tiles(
    paths: Paths,
    workers: Workers,
    cache: Path,
    *,
    catalogue: Path | None = None,
    band: str = "",
    zero_points: ZeroPoints | None = None,
    side_px: int = DEFAULT_SIDE_PX,
    **reading: Any,
) -> TileCatalogue:
    """`reading` are fields of `Reading`. Raises `NoZeroPoint` if the magnitudes are needed."""
    listed = read_table(catalogue) if catalogue else None
    objects = open_survey(paths, beside=False, **reading).objects
    # The stamps of an earlier cut may lie among the tiles.
    sources = [objects[row] for row in range(len(objects))]
    sources = [location for location in sources if not is_cut_stamp(location)] or sources
    tiles = [_facts(location, band, zero_points or {}) for location in sources]
    detect = partial(_detect, tiles, workers, cache, min(side_px, 2 * _MARGIN_PX))
    if listed is None:
        return _of_detections(tiles, detect)
    return _of_catalogue(tiles, listed, detect)


def _facts(location: StampLocation, band: str, given: ZeroPoints) -> TileFacts:
    with open_tile(location, band) as tile:
        names = list(tile.bands)
        stated = dict.fromkeys(names, given[""]) if "" in given else {}
        stated |= {find_band(name, names) or "": value for name, value in given.items() if name}
        # With no zero point, 0 is right for fluxes in maggies. The magnitudes will tell.
        zero_points = {
            name: stated.get(name, float(np.nan_to_num(tile.zero_point(name)))) for name in names
        }
        main = tile.bands[tile.band]
        return TileFacts(
            location,
            tile.shape,
            tile.sky,
            tile.band,
            zero_points,
            tuple(stated),
            any(each.noise for each in tile.bands.values()),
            tile.unit,
            is_stretched(main, main.image.read(middle_of(main.image)), location),
        )


def _of_detections(tiles: list[TileFacts], detect: Detect) -> TileCatalogue:
    strips = [(n, top) for n, tile in enumerate(tiles) for top in range(0, tile.shape[0], BLOCK_PX)]
    found, uncalibrated = detect(strips)
    if not found:
        raise LensviewError("no source was detected; is this an image of the sky?")
    if "mag" in uncalibrated:
        raise uncalibrated["mag"]
    tile = found.pop("tile")
    x = found["x"]
    y = found["y"]
    ra, dec, depth = np.full((3, len(x)), np.nan)
    for number, facts in enumerate(tiles):
        on = tile == number
        ra[on], dec[on] = facts.sky.positions(x[on], y[on])
        depth[on] = facts.depth_of(x[on], y[on])
    kept = np.ones(len(x), bool)
    if len(tiles) > 1 and len(placed := np.flatnonzero(np.isfinite(ra))):
        arcsec = _SAME_OBJECT_PX * np.nanmax([each.sky.pixel_arcsec for each in tiles])
        tree = KDTree(unit_vectors(ra[placed], dec[placed]))
        first, second = placed[tree.query_pairs(np.radians(arcsec / 3600), output_type="ndarray")].T
        nearer_an_edge = np.where(depth[first] < depth[second], first, second)
        kept[nearer_an_edge[tile[first] != tile[second]]] = False
    names = [
        position_name(a, d)
        if np.isfinite(a)
        else f"{tiles[number].location.id}_x{column:05.0f}_y{row:05.0f}"
        for a, d, number, column, row in zip(
            *(each[kept].tolist() for each in (ra, dec, tile, x, y)), strict=True
        )
    ]
    columns = {name: values[kept] for name, values in ({"ra": ra, "dec": dec} | found).items()}
    ids = np.array(unique_names(names), object)
    table = Catalogue("the list of sources", {"id": ids} | columns, {})
    removed = [("also on another tile", int((~kept).sum()))] * (len(tiles) > 1)
    return TileCatalogue(tiles, table, tile[kept], x[kept], y[kept], False, removed, uncalibrated)


def _of_catalogue(tiles: list[TileFacts], listed: Catalogue, detect: Detect) -> TileCatalogue:
    tile = np.zeros(len(listed), int)
    x, y, depth = np.full((3, len(listed)), -1.0)
    for number, facts in enumerate(tiles):
        columns, rows = _pixels_of(listed, facts, is_only_tile=len(tiles) == 1)
        better = facts.depth_of(columns, rows) > np.maximum(depth, 0)
        tile[better] = number
        x[better] = columns[better]
        y[better] = rows[better]
        depth[better] = facts.depth_of(x[better], y[better])
    inside = depth > 0
    if not inside.any():
        may_be_radians = has_positions(listed) and not (positions(listed)[0] > 2 * np.pi).any()
        raise LensviewError(
            f"none of the {len(listed)} positions in {listed.origin} lies on these images"
            + "; if they are in radians, put (rad) after the columns' names" * may_be_radians
        )
    listed = listed.only(inside)
    tile = tile[inside]
    x = x[inside]
    y = y[inside]

    tops = (np.maximum(y, 0) // BLOCK_PX * BLOCK_PX).astype(int)
    strips = sorted(set(zip(tile.tolist(), tops.tolist(), strict=True)))
    found, uncalibrated = detect(strips)
    measured = {name: np.full(len(x), np.nan) for name in (*_MEASURED, *found) if name != "tile"}
    if found:
        places = np.column_stack([found["x"], found["y"], found.pop("tile") * 1e3])
        distance, nearest = KDTree(places).query(np.column_stack([x, y, tile * 1e3]))
        measured = {
            name: np.where(distance < 2 * _SAME_OBJECT_PX, values[nearest], np.nan)
            for name, values in found.items()
        }
    ra, dec = positions(listed) if has_positions(listed) else tiles[0].sky.positions(x, y)
    given = listed.ids() if listed.id_column else [""] * len(x)
    names = [
        name or (position_name(a, d) if np.isfinite(a) else f"x{column:05.0f}_y{row:05.0f}")
        for name, a, d, column, row in zip(given, ra, dec, x, y, strict=True)
    ]
    own = {"id": np.array(unique_names(names), object), "ra": ra, "dec": dec, "x": x, "y": y}
    theirs = {name: listed.typed(name) for name in listed.columns if name.casefold() not in own}
    ours = {n: values for n, values in measured.items() if not listed.find([n]) and n not in own}
    table = Catalogue(listed.origin, own | theirs | ours, {})
    removed = [("outside the images", int((~inside).sum()))]
    uncalibrated = {name: why for name, why in uncalibrated.items() if name in ours}
    return TileCatalogue(tiles, table, tile, x, y, True, removed, uncalibrated)


def _pixels_of(listed: Catalogue, tile: TileFacts, *, is_only_tile: bool) -> tuple[Floats, Floats]:
    if has_positions(listed) and tile.sky.wcs:
        return tile.sky.pixels(*positions(listed))
    for names, first in _PIXEL_COLUMNS.items():
        x, y = map(listed.find, names.split())
        if x and y and is_only_tile:
            return listed.numbers(x) - first, listed.numbers(y) - first
    positions(listed)  # this raises an error that names the missing column
    raise LensviewError(f"{tile.location.id} has no WCS; give pixel positions, in columns x and y")


def _detect(
    tiles: Sequence[TileFacts], workers: Workers, cache: Path, side_px: int, strips: Strips
) -> tuple[Columns, dict[str, NoZeroPoint]]:
    """The sources, and why any of their columns are empty."""

    def file_of(job: list[tuple[TileFacts, int, int]]) -> Path:
        ((facts, top, _),) = job
        key = cache_key(facts.location.signature, facts.location.revision, facts.band, top, side_px)
        return cache / f"sources-{key}.npz"

    jobs = [[(tiles[number], top, number)] for number, top in strips]
    done = resumable_map(
        workers, "Detecting sources", _detect_in_strip, jobs, file_of, side_px, is_heavy=True
    )
    pieces = {(number, top): piece for ((_, top, number),), piece in done if piece}
    uncalibrated: dict[str, NoZeroPoint] = {}
    by_tile = [
        _measurements(facts, _joined(mine), uncalibrated)
        | {"tile": np.full(sum(len(piece["x"]) for piece in mine), number)}
        for number, facts in enumerate(tiles)
        if (mine := [pieces[strip] for strip in sorted(pieces) if strip[0] == number])
    ]
    return _joined(by_tile), uncalibrated


def _joined(pieces: Sequence[Columns]) -> Columns:
    names = dict.fromkeys(name for piece in pieces for name in piece)
    return {
        n: np.concatenate([piece.get(n, np.nan * piece["x"]) for piece in pieces]) for n in names
    }


def _measurements(
    tile: TileFacts, sources: Columns, uncalibrated: dict[str, NoZeroPoint]
) -> Columns:
    """The table's columns. One with impossible magnitudes is emptied, and added to `uncalibrated`."""

    def magnitude(column: str, flux: Floats, band: str) -> Floats:
        values = tile.zero_points[band] - 2.5 * np.log10(np.where(flux > 0, flux, np.nan))
        known = values[np.isfinite(values)]
        if band in tile.stated or not known.size:
            return values
        if POSSIBLE_MAGS[0] < (typical := float(np.median(known))) < POSSIBLE_MAGS[1]:
            return values
        uncalibrated.setdefault(column, NoZeroPoint(tile.location.id, band, typical))
        return np.full(len(values), np.nan)

    names = "x", "y", "radius_px", "ellipticity", "snr", "coverage"
    columns = {name: sources[name] for name in names}
    columns["mag"] = magnitude("mag", sources["flux"], tile.band)
    is_star = are_stars(sources)
    columns["is_star"] = is_star.astype(float)
    columns["in_glare"] = are_in_glare(sources, is_star).astype(float)
    for pair in permutations(tile.zero_points, 2):
        if wavelength_order(pair[0]) < wavelength_order(pair[1]):
            name = "-".join(pair)
            bluer, redder = (magnitude(name, sources[f"aperture {band}"], band) for band in pair)
            columns[name] = bluer - redder
    return columns


def _detect_in_strip(jobs: Sequence[tuple[TileFacts, int, int]], side_px: int) -> Columns:
    """Detect sources in overlapping blocks. Each block keeps those that are centred in its own part."""
    ((facts, top, _),) = jobs
    first, last = max(top - _MARGIN_PX, 0), min(top + BLOCK_PX + _MARGIN_PX, facts.shape[0])
    with open_tile(facts.location, facts.band) as tile:
        image, rms = tile.rows(facts.band, first, last)
        others = {
            band: tile.rows(band, first, last)[0] for band in tile.bands if band != facts.band
        }
    pieces = []
    for left in range(0, facts.shape[1], BLOCK_PX):
        start = max(left - _MARGIN_PX, 0)
        part = np.s_[:, start : left + BLOCK_PX + _MARGIN_PX]
        block = image[part]
        colours = {band: other[part] for band, other in others.items()}
        colours |= {facts.band: block} if others else {}
        if found := detect_sources(block, None if rms is None else rms[part], colours, side_px):
            x, y = found["x"] + start, found["y"] + first
            own = np.round(x) // BLOCK_PX == left // BLOCK_PX
            own &= np.round(y) // BLOCK_PX == top // BLOCK_PX
            found |= {"x": x, "y": y}
            pieces.append({name: values[own] for name, values in found.items()})
    return _joined(pieces)
