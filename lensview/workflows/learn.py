"""Learn a PCA basis from a survey's galaxies."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from lensview.io.atomic import WriteError, write_bytes
from lensview.io.basis_file import is_basis_file, load_basis, save_basis
from lensview.io.stamps import read_stamp
from lensview.model.arrays import Floats
from lensview.model.basis import Basis
from lensview.model.errors import BadStamp, LensviewError
from lensview.model.settings import Settings
from lensview.model.stamp import Objects, Source
from lensview.science.basis import CleanGalaxy, build_basis, clean_galaxy, typical_photon_noise
from lensview.science.frame import make_frame
from lensview.science.published import published_basis
from lensview.workflows.batch import Workers, in_chunks
from lensview.workflows.survey import Survey, open_survey

# Raise this whenever the same input would give another result; it is part of every cache key.
METHOD_VERSION = 1
TRAINING_STAMPS = 600
_PUBLISHED_TRAINING_STAMPS = 1000


def cache_key(*parts: object) -> str:
    return hashlib.sha256(repr((METHOD_VERSION, parts)).encode()).hexdigest()[:16]


def learn_basis(
    survey: Survey, workers: Workers | None = None, *, stamps: int | None = None
) -> Basis:
    """Learn from at most this many `stamps` of the survey, or of its `basis_from` setting.

    A workspace keeps the basis, and gives it back while the training stamps are unchanged.
    """
    if workers is None:
        with Workers() as own:
            return learn_basis(survey, own, stamps=stamps)
    settings = survey.settings
    elsewhere = [Path(path) for path in settings.basis_from]
    if len(elsewhere) == 1 and is_basis_file(elsewhere[0]):
        basis = load_basis(elsewhere[0])
        if survey.workspace:
            with suppress(WriteError):
                save_basis(basis, _basis_path(survey.workspace.bases, basis.name))
        return basis
    stamps = stamps or (
        _PUBLISHED_TRAINING_STAMPS if settings.recipe == "published" else TRAINING_STAMPS
    )
    sources = sample_of(
        open_survey(elsewhere, planes=settings.planes, beside=False).objects
        if elsewhere
        else survey.objects,
        stamps,
    )
    if survey.workspace is None:
        return _learn(sources, settings, workers)

    signatures = [source.signature for source in sources]
    key = cache_key(settings.band, settings.recipe, settings.sizes, signatures)
    pointer, folder = survey.workspace.cache / f"basis-{key}", survey.workspace.bases
    with suppress(OSError, LensviewError):
        return load_basis(_basis_path(folder, pointer.read_text()))
    basis = _learn(sources, settings, workers)
    with suppress(WriteError):  # a full disk need not stop anyone looking
        save_basis(basis, _basis_path(folder, basis.name))
        write_bytes(pointer, basis.name.encode())
    return basis


def sample_of(objects: Objects, most: int) -> list[Source]:
    """All the objects, or a random choice of them that is the same every time."""
    chosen = np.random.default_rng(0).choice(len(objects), min(most, len(objects)), replace=False)
    return [objects[row] for row in np.sort(chosen).tolist()]


def _basis_path(folder: Path, name: str) -> Path:
    return folder / f"{name}.h5"


def _learn(sources: Sequence[Source], settings: Settings, workers: Workers) -> Basis:
    chunks = workers.map(
        "Learning the basis", _clean, in_chunks(sources, 20), len(sources), settings
    )
    outcomes = [outcome for _, cleaned in chunks for outcome in cleaned]
    usable = [outcome for outcome in outcomes if not isinstance(outcome, str)]
    if not usable:
        raise LensviewError(f"no stamp is fit to learn a basis from ({outcomes[0]})")
    galaxies, images = zip(*usable, strict=True)
    if settings.recipe == "published":
        return workers.call(published_basis, images, typical_photon_noise(galaxies))
    return workers.call(build_basis, galaxies, settings.sizes)


def _clean(
    sources: Sequence[Source], settings: Settings
) -> list[tuple[CleanGalaxy, Floats | None] | str]:
    """Each galaxy, with its pixels if the recipe needs them; or why it is of no use."""
    outcomes: list[tuple[CleanGalaxy, Floats | None] | str] = []
    for source in sources:
        try:
            stamp = read_stamp(source, settings.band)
            frame = make_frame(stamp.image, stamp.rms)
            outcomes.append(
                (clean_galaxy(frame), frame.image if settings.recipe == "published" else None)
            )
        except (BadStamp, ValueError, RuntimeError) as error:
            outcomes.append(f"{source.id}: {error}")
    return outcomes
