"""Learn a PCA basis from a survey's galaxies."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from lensview.io.atomic import WriteError, write_bytes
from lensview.io.basis_file import load_basis, save_basis
from lensview.io.stamps import read_stamp
from lensview.model.basis import Basis
from lensview.model.errors import BadStamp, LensviewError
from lensview.model.stamp import Objects, Source
from lensview.science.basis import CleanGalaxy, build_basis, clean_galaxy
from lensview.science.frame import make_frame
from lensview.workflows.batch import Workers, in_chunks
from lensview.workflows.survey import Survey, open_survey

# Raise this whenever the same input would give another result; it is part of every cache key.
METHOD_VERSION = 1
TRAINING_STAMPS = 600


def cache_key(*parts: object) -> str:
    return hashlib.sha256(repr((METHOD_VERSION, parts)).encode()).hexdigest()[:16]


def learn_basis(
    survey: Survey, workers: Workers | None = None, *, stamps: int = TRAINING_STAMPS
) -> Basis:
    """Learn from at most this many `stamps` of the survey, or of its `basis_from` setting.

    A workspace keeps the basis, and gives it back while the training stamps are unchanged.
    """
    if workers is None:
        with Workers() as own:
            return learn_basis(survey, own, stamps=stamps)
    band, elsewhere = survey.settings.band, survey.settings.basis_from
    sources = sample_of(open_survey(elsewhere).objects if elsewhere else survey.objects, stamps)
    if survey.workspace is None:
        return _learn(sources, band, workers)

    key = cache_key(band, [source.signature for source in sources])
    pointer, folder = survey.workspace.cache / f"basis-{key}", survey.workspace.bases
    with suppress(OSError, LensviewError):
        return load_basis(_basis_path(folder, pointer.read_text()))
    basis = _learn(sources, band, workers)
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


def _learn(sources: Sequence[Source], band: str, workers: Workers) -> Basis:
    chunks = workers.map("Learning the basis", _clean, in_chunks(sources, 20), len(sources), band)
    outcomes = [outcome for _, cleaned in chunks for outcome in cleaned]
    galaxies = [outcome for outcome in outcomes if isinstance(outcome, CleanGalaxy)]
    if not galaxies:
        raise LensviewError(f"no stamp is fit to learn a basis from ({outcomes[0]})")
    return workers.call(build_basis, galaxies)


def _clean(sources: Sequence[Source], band: str) -> list[CleanGalaxy | str]:
    outcomes: list[CleanGalaxy | str] = []
    for source in sources:
        try:
            stamp = read_stamp(source, band)
            outcomes.append(clean_galaxy(make_frame(stamp.image, stamp.rms)))
        except (BadStamp, ValueError, RuntimeError) as error:
            outcomes.append(f"{source.id}: {error}")
    return outcomes
