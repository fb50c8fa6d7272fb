"""Write labelled stamps, their residuals and a split, for machine learning."""

import json
import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from itertools import compress
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from lensview import __version__
from lensview.io.atomic import WriteError
from lensview.io.images.stack_file import add_columns, add_images, check_stack_path, writing_stack
from lensview.io.images.stamps import read_stamp
from lensview.model.arrays import Floats, Ints
from lensview.model.bands import wavelength_order
from lensview.model.basis import Basis
from lensview.model.errors import BadStamp, LensviewError, StampChanged
from lensview.model.labels.grades import REJECTED
from lensview.model.results import OK
from lensview.model.settings import Settings
from lensview.model.stamp import StampLocation
from lensview.model.text import storable
from lensview.science.evaluation.splitting import (
    NO_SIDE,
    SPLITS,
)
from lensview.science.image.frame import make_frame
from lensview.science.image.grid_map import GridMap
from lensview.workflows.exchange.catalogue import catalogue_columns
from lensview.workflows.exchange.labelled_survey import CHANGED, LabelledSurvey
from lensview.workflows.exchange.sides import Member, Sides
from lensview.workflows.parallel.workers import Workers, in_chunks
from lensview.workflows.pipeline.candidate import Candidate, corrected
from lensview.workflows.pipeline.resuming import cache_folder, cache_key, resumable_map

_PIXELS_PER_JOB = 2_000_000
_PLANES = ("images", "residuals", "noise")


@dataclass(frozen=True)
class _Outline:
    shape: tuple[int, ...]
    bands: tuple[str, ...]
    fingerprint: str
    position: tuple[float, float]
    pixel_arcsec: float


def export_training_set(
    labelled: LabelledSurvey,
    rows: Ints,
    path: Path,
    workers: Workers,
    *,
    shares: Sequence[float] = (0.8, 0.1, 0.1),
    seed: int = 0,
) -> tuple[str, str]:
    """Write those `rows` that have a vote and still have the pixels that were graded.

    Returns one phrase on what was written, and one with any remarks.
    """
    check_stack_path(path)
    survey = labelled.survey
    rows, outlines, left_out = _usable(labelled, np.sort(rows), workers)
    if not len(rows):
        raise LensviewError("no readable object has a vote yet, so there is nothing to train on")
    record = Sides(survey, shares, seed, path)
    grades = [verdict.grade for verdict in labelled.verdicts(rows)]
    sides = record.assign(_members(labelled, rows, outlines), grades, workers)
    left_out |= dict.fromkeys(rows[sides == NO_SIDE].tolist(), "overlaps two sides")
    outlines = list(compress(outlines, sides != NO_SIDE))
    rows, sides = rows[sides != NO_SIDE], sides[sides != NO_SIDE]
    if not len(rows):
        raise LensviewError("every one of these objects overlaps two sides of the split")
    remarks = ""
    try:
        record.save()
    except WriteError:
        remarks = "; the workspace cannot record the split, so only an export to this file keeps it"
    bands = sorted({band for each in outlines for band in each.bands}, key=wavelength_order)
    shapes = np.array([each.shape for each in outlines])
    size: tuple[int, ...] = len(bands), *shapes.max(axis=0).tolist()
    columns = catalogue_columns(labelled, rows, workers)
    columns.setdefault("by_hand", np.full(len(rows), "", object))
    basis = labelled.computed.basis_if_any
    basis_name = basis.name if basis else ""

    def file_of(job: list[tuple[int, Candidate]]) -> Path:
        places = [(each.location, each.works) for _, each in job]
        files = [(at.signature, at.revision, at.fingerprint, works) for at, works in places]
        return cache / f"{cache_key(files, basis_name, survey.settings, bands, size)}.npz"

    per_job = min(max(_PIXELS_PER_JOB // math.prod(size), 1), 20)
    jobs = list(in_chunks(enumerate(labelled.candidates(rows)), per_job))
    with cache_folder(None, path) as cache, writing_stack(path, bands) as file:
        stacks = {name: add_images(file, name, (len(rows), *size)) for name in _PLANES}
        stacks["mask"] = file.create_dataset(
            "mask",
            (len(rows), *size),
            bool,
            chunks=(1, *size),
            compression="gzip",
            compression_opts=1,
        )
        for job, planes in resumable_map(
            workers, "Subtracting", _planes, jobs, file_of, basis, survey.settings, bands, size
        ):
            for name, stack in stacks.items():
                stack[job[0][0] : job[0][0] + len(job)] = planes[name]
        names = "id", "ra", "dec", "grade", "source", "mean_vote", "by_hand"
        top = {name: columns.pop(name) for name in names}
        add_columns(file, top | {"split": np.array(SPLITS)[sides], "shape": shapes})
        _add_votes(file, labelled, rows)
        _add_left_out(file, labelled, left_out)
        add_columns(file.create_group("catalogue"), columns)
        made = {"basis": basis_name, "split_shares": list(shares), "seed": seed}
        made["lensview"] = __version__
        file.attrs["settings"] = json.dumps(asdict(survey.settings) | made)
        if survey.description.is_stretched:
            file.attrs["stretch"] = "unknown"
        file.attrs["scheme"] = json.dumps(asdict(survey.scheme))
        file.attrs["pixel_arcsec"] = survey.description.pixel_arcsec
    counts = ", ".join(f"{np.count_nonzero(sides == n)} {name}" for n, name in enumerate(SPLITS))
    causes = Counter(cause.partition(":")[0] for cause in left_out.values())
    listed = ", ".join(f"{count} {cause}" for cause, count in causes.most_common())
    note = (
        f"; left out {len(left_out)} labelled object(s), which its group left_out lists: {listed}"
    )
    with_lenses = set(sides[top["grade"] != survey.scheme.lowest].tolist())
    if bare := [name for n, name in enumerate(SPLITS) if shares[n] and n not in with_lenses]:
        remarks += f"; there are no lenses in {' or '.join(bare)}"
    return f"{len(rows)} objects ({counts})", remarks + note * bool(left_out)


def _usable(
    labelled: LabelledSurvey, rows: Ints, workers: Workers
) -> tuple[Ints, list[_Outline], dict[int, str]]:
    """The rows to write, with their outlines; and why each other labelled row is left out."""
    survey = labelled.survey
    left_out = {}
    voted = []
    for row, verdict in zip(rows.tolist(), labelled.verdicts(rows), strict=True):
        if labelled.statuses[row] != OK:
            left_out[row] = labelled.statuses[row]
        elif verdict.grade in survey.scheme.votes:
            voted.append(row)
        elif labelled.is_labelled[row]:
            left_out[row] = "without a vote"
    locations = [survey.objects[row] for row in voted]
    found = workers.each("Reading stamps", _outline, locations, survey.settings.band)
    outlines = {}
    for row, outline in zip(voted, found, strict=True):
        if isinstance(outline, _Outline):
            outlines[row] = outline
        elif outline == StampChanged.CAUSE:
            survey.registry.note_changed(survey.objects[row])
            left_out[row] = CHANGED
        else:
            left_out[row] = outline
    return np.array(list(outlines), int), list(outlines.values()), left_out


def _add_left_out(file: h5py.File, labelled: LabelledSurvey, causes: dict[int, str]) -> None:
    rows = np.array(list(causes), int)
    columns = {
        "id": [labelled.objects.ids[row] for row in causes],
        "grade": [verdict.grade for verdict in labelled.verdicts(rows)],
        "reason": list(map(storable, causes.values())),
    }
    for name, texts in columns.items():
        file[f"left_out/{name}"] = np.array(texts, h5py.string_dtype())


def _members(labelled: LabelledSurvey, rows: Ints, outlines: Sequence[_Outline]) -> list[Member]:
    columns = labelled.columns
    on_tiles: list[Any] = [()] * len(rows)
    if {"tile", "x", "y"} <= set(columns.names) and columns["x"].dtype == columns[
        "y"
    ].dtype == float:
        tiles = map(str, columns["tile"][rows].tolist())
        on_tiles = list(zip(tiles, *(columns[name][rows].tolist() for name in "xy"), strict=True))
    return [
        Member(
            labelled.objects.ids[row],
            each.fingerprint,
            *each.position,
            each.pixel_arcsec,
            math.hypot(*each.shape) / 2,
            *on_tile,
        )
        for row, each, on_tile in zip(rows.tolist(), outlines, on_tiles, strict=True)
    ]


def _add_votes(file: h5py.File, labelled: LabelledSurvey, rows: Ints) -> None:
    """A column for each grader: their grade, how they gave it, and the vote that it cast."""
    scheme = labelled.survey.scheme
    cells = []
    for verdict in labelled.verdicts(rows):
        given = {
            who: (each.grade, each.source) for who, each in verdict.labels.items() if each.grade
        }
        if verdict.source == "mosaic":
            rejecting = (who for who, mark in verdict.marks.items() if mark.grade == REJECTED)
            given = dict.fromkeys(rejecting, (scheme.lowest, "mosaic"))
        cells.append([given.get(grader, ("", "")) for grader in labelled.team])
    table = np.array(cells, object)
    group = file.create_group("votes")
    group["grader"] = list(labelled.team)
    group["grade"], group["source"] = (table[..., n].astype(h5py.string_dtype()) for n in (0, 1))
    group["value"] = np.array(
        [[scheme.votes.get(grade, np.nan) for grade, _ in row] for row in cells], np.float32
    )


def _outline(location: StampLocation, band: str) -> _Outline | str:
    """The stamp's shape, bands and position, or the reason why it cannot be used."""
    try:
        stamp = read_stamp(location, band)
        make_frame(stamp.image, stamp.rms)  # a blank one is left out too
    except BadStamp as error:
        return str(error)
    arcsec = stamp.sky.pixel_arcsec
    return _Outline(stamp.image.shape, stamp.bands, stamp.fingerprint, stamp.position, arcsec)


def _planes(
    jobs: Sequence[tuple[int, Candidate]],
    basis: Basis | None,
    settings: Settings,
    bands: list[str],
    size: tuple[int, ...],
) -> dict[str, Floats]:
    """`_PLANES`, each as (object, band, y, x): centred, on the analysed band's grid, NaN for none.

    The "mask" that comes with them is set wherever a pixel cannot be used.
    """
    planes = np.full((len(_PLANES), len(jobs), *size), np.nan, np.float32)
    defects = np.zeros(planes.shape[1:], bool)
    for number, (_, candidate) in enumerate(jobs):
        stamp, work = candidate.read(settings.band)
        shape = stamp.image.shape
        top, left = (np.array(size[1:]) - np.array(shape)) // 2
        window = np.s_[top : top + shape[0], left : left + shape[1]]
        analysis = (
            corrected(stamp, work, basis, settings) if basis and not stamp.is_stretched else None
        )
        for name in stamp.bands:
            image, residual, noise = planes[:, number, bands.index(name), *window]
            with suppress(BadStamp):
                other = stamp.read_band(name) if stamp.read_band else stamp
                grid = GridMap.registered(stamp, other)
                image[:] = grid.onto_main(other.image, shape) * grid.area
                frame = make_frame(other.image, other.rms)
                sky_noise = 1 if stamp.is_stretched else frame.sigma * grid.area
                has_data = stamp.is_stretched | frame.has_data
                noise[:] = grid.onto_main(np.where(has_data, sky_noise, np.nan), shape)
                if analysis and (fitted := analysis.band(name)):
                    residual[:], noise[:] = (
                        fitted.residual * fitted.sigma,
                        fitted.noise * fitted.sigma,
                    )
                    if name == stamp.band:
                        defects[number, bands.index(name), *window] = analysis.residual.defects
    with np.errstate(all="ignore"):
        mask = defects | ~np.isfinite(planes[0] / planes[2]) | ~np.isfinite(planes[2])
    return dict(zip(_PLANES, planes, strict=True)) | {"mask": mask}
