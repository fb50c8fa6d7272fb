"""Cut stamps of the chosen objects from survey tiles, into one HDF5 file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lensview.io.images.fits_header import shifted
from lensview.io.images.stack_file import add_columns, add_images, writing_stack
from lensview.io.images.tiles import corner_for, cut_square, open_tile
from lensview.model.arrays import Floats, Ints
from lensview.model.bands import wavelength_order
from lensview.model.errors import LensviewError
from lensview.model.selection import Condition, select
from lensview.model.stamp import MAX_SIDE_PX, MIN_SIDE_PX
from lensview.science.image.noise import rough_sigma
from lensview.workflows.acquire.tile_catalogue import (
    BLOCK_PX,
    DEFAULT_SIDE_PX,
    TileCatalogue,
    TileFacts,
)
from lensview.workflows.parallel.workers import Workers

LEAST_SNR = 30  # a fainter galaxy has no measurable shape
_LEAST_COVERAGE = 0.75  # with less, an edge passes within a quarter of a stamp of the galaxy
_LEAST_SKY_PX = 96  # a smaller square is mostly galaxy
_PIXELS_PER_JOB = 12_000_000  # about 50 MB
_IS_COVERED = Condition("coverage", ">=", f"{_LEAST_COVERAGE}")


@dataclass(frozen=True)
class CutReport:
    found: int
    removed: list[tuple[str, int]]
    written: int

    def __str__(self) -> str:
        lines = [f"{self.found:9,} objects"]
        lines += [f"{-count:9,} {'removed: ' + reason}" for reason, count in self.removed]
        return "\n".join([*lines, f"{self.written:9,} kept"])


def usual_conditions(
    detected: TileCatalogue,
    *,
    keep_stars: bool = False,
    keep_edges: bool = False,
    least_snr: float | None = None,
) -> list[Condition]:
    """The default selection: galaxies that are bright enough to fit, or all of a catalogue."""
    snr = least_snr if least_snr is not None or detected.is_from_catalogue else LEAST_SNR
    conditions = [Condition("snr", ">=", f"{snr:g}")] if snr else []
    if not keep_stars and not detected.is_from_catalogue:
        conditions += [Condition("is_star", "!=", "1"), Condition("in_glare", "!=", "1")]
    if not keep_edges and not detected.is_from_catalogue:
        conditions.append(_IS_COVERED)
    return conditions


def choose(detected: TileCatalogue, conditions: Sequence[Condition]) -> tuple[Ints, CutReport]:
    for condition in conditions:
        if why := detected.uncalibrated.get(detected.table.find([condition.column]) or ""):
            raise why
    kept, removed = select(detected.table, conditions)
    has_stars = np.nansum(detected.table.numbers("is_star"))
    reasons = {"is_star != 1": "stars" if has_stars else "stars (no stellar locus was found)"}
    reasons |= {"in_glare != 1": "in a star's glare", str(_IS_COVERED): "at an edge or a gap"}
    removed = [(reasons.get(text, f"failing {text}"), count) for text, count in removed]
    found = len(kept) + sum(count for _, count in detected.removed)
    return np.flatnonzero(kept), CutReport(found, detected.removed + removed, int(kept.sum()))


def check_side(side_px: int) -> None:
    if not MIN_SIDE_PX <= side_px <= MAX_SIDE_PX:
        raise LensviewError(f"a stamp's side must be {MIN_SIDE_PX} to {MAX_SIDE_PX} px")


def write_stamps(
    detected: TileCatalogue,
    rows: Ints,
    path: Path,
    workers: Workers,
    *,
    side_px: int = DEFAULT_SIDE_PX,
    pixel_arcsec: float | None = None,
) -> None:
    check_side(side_px)
    if not len(rows):
        low, high = np.quantile(np.nan_to_num(detected.table.numbers("mag"), nan=0), [0.05, 0.95])
        raise LensviewError(
            f"the selection keeps nothing; loosen it (most magnitudes are {low:.1f} to {high:.1f})"
        )
    rows = rows[np.lexsort([detected.y[rows], detected.tile[rows]])]
    tile = detected.tile[rows]
    left, top = corner_for(np.array([detected.x[rows], detected.y[rows]]), side_px)
    names = {band for facts in detected.tiles for band in facts.zero_points}
    bands = sorted(names, key=wavelength_order)
    most = max(1, _PIXELS_PER_JOB // (side_px**2 * len(bands)))
    starts = np.flatnonzero(np.diff(tile, prepend=-1) | np.diff(top // BLOCK_PX, prepend=-9))
    jobs = [
        [(detected.tiles[tile[start]], start, left[start:stop], top[start:stop])]
        for first, last in zip(starts, [*starts[1:], len(rows)], strict=True)
        for start in range(first, last, most)
        for stop in [min(start + most, last)]
    ]
    with writing_stack(path, bands) as file:
        shape = len(rows), len(bands), side_px, side_px
        images = add_images(file, "images", shape)
        has_maps = any(facts.has_noise_map for facts in detected.tiles)
        maps = add_images(file, "rms", shape) if has_maps else None
        sky_rms = np.full(shape[:2], np.nan, np.float32)
        done = workers.map("Cutting", _cut, jobs, len(jobs), bands, side_px, is_heavy=True)
        for ((_, start, _, _),), (cut, noise, own_maps) in done:
            part = slice(start, start + len(cut))
            images[part] = cut
            sky_rms[part] = noise
            if maps is not None:
                flat = np.broadcast_to(noise[..., None, None], cut.shape)
                maps[part] = flat if own_maps is None else own_maps
        file["sky_rms"] = sky_rms
        if any(facts.is_stretched for facts in detected.tiles):
            file.attrs["stretch"] = "unknown"
        own = ({facts.zero_points.get(band) for facts in detected.tiles} - {None} for band in bands)
        file.attrs["zero_points"] = [each.pop() if len(each) == 1 else np.nan for each in own]
        file.attrs["unit"] = detected.tiles[0].unit
        file.attrs["pixel_arcsec"] = pixel_arcsec or detected.tiles[0].sky.pixel_arcsec
        corners = zip(tile, left, top, strict=True)
        cards = [shifted(detected.tiles[n].sky, x, y).cards for n, x, y in corners]
        tile_ids = np.array([facts.location.id for facts in detected.tiles], object)
        columns = detected.table.only(rows).columns | {"tile": tile_ids[tile]}
        identity = {name: columns.pop(name) for name in ("id", "ra", "dec")}
        add_columns(file, identity | {"wcs": np.array(cards, object)})
        add_columns(file.create_group("catalogue"), columns)


def _cut(
    jobs: Sequence[tuple[TileFacts, int, Ints, Ints]], bands: Sequence[str], side: int
) -> tuple[Floats, Floats, Floats | None]:
    """The stamps; the noise of each one's sky; and their noise maps if the tile has any."""
    ((facts, _, left, top),) = jobs
    margin = max(_LEAST_SKY_PX - side, 0) // 2
    first = max(int(top.min()) - margin, 0)
    last = min(int(top.max()) + side + margin, facts.shape[0])
    stamps = np.full((len(left), len(bands), side, side), np.nan, np.float32)
    sky_rms = np.full(stamps.shape[:2], np.nan, np.float32)
    maps = stamps.copy() if facts.has_noise_map else None
    with open_tile(facts.location, facts.band) as tile:
        for band in tile.bands:
            image, rms = tile.rows(band, first, last)
            for number, corner in enumerate(zip(left, top - first, strict=True)):
                at = number, bands.index(band)
                stamps[at] = cut_square(image, *corner, side)
                wide_left, wide_top = np.subtract(corner, margin)
                around = cut_square(image, wide_left, wide_top, side + 2 * margin)
                sky_rms[at] = rough_sigma(np.where(around == 0, np.nan, around))
                if maps is not None:
                    maps[at] = sky_rms[at] if rms is None else cut_square(rms, *corner, side)
    return stamps, sky_rms, maps
