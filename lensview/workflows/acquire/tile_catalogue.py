"""List the objects on survey tiles, with the measurements that a selection needs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import permutations
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from lensview.io.images.tiles import is_cut_stamp, open_tile
from lensview.io.tables.positions import has_positions, positions
from lensview.io.tables.reading import read_table
from lensview.model.arrays import Floats, Ints
from lensview.model.bands import wavelength_order
from lensview.model.catalogue import Catalogue
from lensview.model.errors import LensviewError
from lensview.model.sky import SkyMap, position_name, unit_vectors
from lensview.model.stamp import StampLocation
from lensview.science.detectors.tile_sources import Columns, are_stars, detect_sources
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.pipeline.resuming import cache_key, resumable_map
from lensview.workflows.survey.identity import unique_names
from lensview.workflows.survey.survey import Paths, open_survey

BLOCK_PX, _MARGIN_PX = 1024, 96  # the margin holds a large galaxy that lies on a block's edge
_SAME_OBJECT_PX = 3.0  # about a PSF's width
_MEASURED = ("mag", "radius_px", "ellipticity", "snr", "is_star")
Strips = Sequence[tuple[int, int]]  # the tile's number, and the first row
Detect = Callable[[Strips], Columns]


@dataclass(frozen=True, eq=False)
class TileFacts:
    location: StampLocation
    shape: tuple[int, ...]
    sky: SkyMap
    band: str
    zero_points: dict[str, float]  # of every band
    has_noise_map: bool
    unit: str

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


def catalogue_tiles(
    paths: Paths,
    workers: Workers,
    cache: Path,
    *,
    catalogue: Path | None = None,
    band: str = "",
    zero_point: float | None = None,
    planes: str | None = None,
) -> TileCatalogue:
    listed = read_table(catalogue) if catalogue else None
    objects = open_survey(paths, planes=planes, beside=False).objects
    # The stamps of an earlier cut may lie among the tiles.
    sources = [objects[row] for row in range(len(objects))]
    sources = [location for location in sources if not is_cut_stamp(location)] or sources
    tiles = [_facts(location, band, zero_point) for location in sources]
    detect = partial(_detect, tiles, workers, cache)
    if listed is None:
        return _of_detections(tiles, detect)
    return _of_catalogue(tiles, listed, detect)


def _facts(location: StampLocation, band: str, zero_point: float | None) -> TileFacts:
    with open_tile(location, band) as tile:
        zero_points = {
            name: tile.zero_point(name) if zero_point is None else zero_point for name in tile.bands
        }
        has_map = any(each.noise for each in tile.bands.values())
        return TileFacts(location, tile.shape, tile.sky, tile.band, zero_points, has_map, tile.unit)


def _of_detections(tiles: list[TileFacts], detect: Detect) -> TileCatalogue:
    strips = [(n, top) for n, tile in enumerate(tiles) for top in range(0, tile.shape[0], BLOCK_PX)]
    found = detect(strips)
    if not found:
        raise LensviewError("no source was detected; is this an image of the sky?")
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
    return TileCatalogue(tiles, table, tile[kept], x[kept], y[kept], False, removed)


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
        raise LensviewError(
            f"none of the {len(listed)} positions in {listed.origin} lies on these images"
        )
    listed = listed.only(inside)
    tile = tile[inside]
    x = x[inside]
    y = y[inside]

    tops = (np.maximum(y, 0) // BLOCK_PX * BLOCK_PX).astype(int)
    strips = sorted(set(zip(tile.tolist(), tops.tolist(), strict=True)))
    found = detect(strips)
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
    return TileCatalogue(tiles, table, tile, x, y, True, removed)


def _pixels_of(listed: Catalogue, tile: TileFacts, *, is_only_tile: bool) -> tuple[Floats, Floats]:
    if has_positions(listed) and tile.sky.wcs:
        return tile.sky.pixels(*positions(listed))
    for names, first in (("x_image y_image", 1), ("xwin_image ywin_image", 1), ("x y", 0)):
        x, y = map(listed.find, names.split())
        if x and y and is_only_tile:
            return listed.numbers(x) - first, listed.numbers(y) - first
    positions(listed)  # this raises an error that names the missing column
    raise LensviewError(f"{tile.location.id} has no WCS; give pixel positions, in columns x and y")


def _detect(tiles: Sequence[TileFacts], workers: Workers, cache: Path, strips: Strips) -> Columns:
    def file_of(job: list[tuple[TileFacts, int, int]]) -> Path:
        ((facts, top, _),) = job
        key = cache_key(facts.location.signature, facts.location.revision, facts.band, top)
        return cache / f"sources-{key}.npz"

    jobs = [[(tiles[number], top, number)] for number, top in strips]
    done = resumable_map(
        workers, "Detecting sources", _detect_in_strip, jobs, file_of, is_heavy=True
    )
    pieces = {(number, top): piece for ((_, top, number),), piece in done if piece}
    by_tile = [
        _measurements(facts, _joined(mine))
        | {"tile": np.full(sum(len(piece["x"]) for piece in mine), number)}
        for number, facts in enumerate(tiles)
        if (mine := [pieces[strip] for strip in sorted(pieces) if strip[0] == number])
    ]
    return _joined(by_tile)


def _joined(pieces: Sequence[Columns]) -> Columns:
    names = dict.fromkeys(name for piece in pieces for name in piece)
    return {
        n: np.concatenate([piece.get(n, np.nan * piece["x"]) for piece in pieces]) for n in names
    }


def _measurements(tile: TileFacts, sources: Columns) -> Columns:
    def magnitude(flux: Floats, band: str) -> Floats:
        return tile.zero_points[band] - 2.5 * np.log10(np.where(flux > 0, flux, np.nan))

    columns = {name: sources[name] for name in ("x", "y", "radius_px", "ellipticity", "snr")}
    columns["mag"] = magnitude(sources["flux"], tile.band)
    columns["is_star"] = are_stars(sources).astype(float)
    for blue, red in permutations(tile.zero_points, 2):
        if wavelength_order(blue) < wavelength_order(red):
            bluer, redder = (magnitude(sources[f"aperture {band}"], band) for band in (blue, red))
            columns[f"{blue}-{red}"] = bluer - redder
    return columns


def _detect_in_strip(jobs: Sequence[tuple[TileFacts, int, int]]) -> Columns:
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
        if found := detect_sources(block, None if rms is None else rms[part], colours):
            x, y = found["x"] + start, found["y"] + first
            own = np.round(x) // BLOCK_PX == left // BLOCK_PX
            own &= np.round(y) // BLOCK_PX == top // BLOCK_PX
            found |= {"x": x, "y": y}
            pieces.append({name: values[own] for name, values in found.items()})
    return _joined(pieces)
