"""Learn a PCA basis from a survey's galaxies."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import numpy as np

from lensview.io.atomic import WriteError, write_bytes
from lensview.io.images.stamps import read_pixels
from lensview.io.workspace.basis_file import is_basis_file, load_basis, save_basis
from lensview.model.arrays import Floats
from lensview.model.basis import Basis
from lensview.model.errors import LensviewError
from lensview.model.results import FATAL
from lensview.model.settings import Settings
from lensview.model.stamp import Objects, StampLocation
from lensview.science.image.frame import make_frame
from lensview.science.subtraction.basis import (
    CleanGalaxy,
    build_basis,
    built_in_basis,
    clean_galaxy,
    typical_photon_noise,
)
from lensview.science.subtraction.published import published_basis
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.pipeline.resuming import cache_key
from lensview.workflows.survey.survey import Survey, open_survey

TRAINING_STAMPS = 600  # each costs time before the first score
_USUAL_SIDE_PX = 128
_PUBLISHED_TRAINING_STAMPS = 1000  # as in the paper


def learn_basis(
    survey: Survey,
    workers: Workers | None = None,
    *,
    stamps: int | None = None,
    cache: Path | None = None,
) -> Basis:
    """Learn from at most this many `stamps` of the survey, or of its `basis_from` setting.

    The workspace, or else `cache`, keeps the basis while the training stamps are unchanged.
    """
    if workers is None:
        with Workers() as own:
            return learn_basis(survey, own, stamps=stamps, cache=cache)
    survey.check_analysable()
    basis = stored_basis(survey, stamps, cache)
    basis = basis or _learn(_training_stamps(survey, stamps), survey.settings, workers)
    if folders := _folders(survey, cache):
        keep_basis(basis, folders[0])
        if not _saved_basis(survey):
            with suppress(WriteError):
                pointer = _pointer(survey, folders[1], stamps)
                write_bytes(pointer, basis.name.encode(), durable=False)
    return basis


def keep_basis(basis: Basis, folder: Path) -> None:
    if not (path := folder / f"{basis.name}.h5").exists():
        with suppress(WriteError):  # a full disk need not stop anyone looking
            save_basis(basis, path)


def basis_at_hand(survey: Survey) -> Basis:
    """The survey's own if it has been learnt before, or else the built-in one."""
    with suppress(LensviewError):  # learning it will say what is wrong
        if basis := stored_basis(survey):
            return basis
    return built_in_basis(survey.description.side_px or _USUAL_SIDE_PX)


def basis_if_linear(survey: Survey, workers: Workers) -> Basis | None:
    return None if survey.description.is_stretched else learn_basis(survey, workers)


def stored_basis(
    survey: Survey, stamps: int | None = None, cache: Path | None = None
) -> Basis | None:
    """The basis that `learn_basis` would give, if it is on the disk already."""
    if saved := _saved_basis(survey):
        return load_basis(saved)
    if folders := _folders(survey, cache):
        with suppress(OSError, LensviewError):
            name = _pointer(survey, folders[1], stamps).read_text()
            return load_basis(folders[0] / f"{name}.h5")
    return None


def _folders(survey: Survey, cache: Path | None) -> tuple[Path, Path] | None:
    """The folder for bases, and the folder for the files that say which stamps gave which basis."""
    if survey.workspace:
        return survey.workspace.bases, survey.workspace.cache
    return (cache, cache) if cache else None


def _saved_basis(survey: Survey) -> Path | None:
    paths = [Path(path) for path in survey.settings.basis_from]
    return paths[0] if len(paths) == 1 and is_basis_file(paths[0]) else None


def _training_stamps(survey: Survey, stamps: int | None) -> list[StampLocation]:
    settings = survey.settings
    if settings.basis_from:
        survey = open_survey(settings.basis_from, **asdict(settings.reading), beside=False)
    usual = _PUBLISHED_TRAINING_STAMPS if settings.recipe == "published" else TRAINING_STAMPS
    return sample_of(survey.objects, stamps or usual)


def _pointer(survey: Survey, cache: Path, stamps: int | None) -> Path:
    """A file that names the basis which these training stamps gave."""
    settings = survey.settings
    signatures = [location.signature for location in _training_stamps(survey, stamps)]
    return cache / f"basis-{cache_key(settings.band, settings.recipe, settings.sizes, signatures)}"


def sample_of(objects: Objects, most: int) -> list[StampLocation]:
    """All the objects, or a random choice of them that is the same every time."""
    chosen = np.random.default_rng(0).choice(len(objects), min(most, len(objects)), replace=False)
    return [objects[row] for row in np.sort(chosen).tolist()]


def _learn(locations: Sequence[StampLocation], settings: Settings, workers: Workers) -> Basis:
    stage = "Learning the basis"
    outcomes = workers.each(stage, _clean, locations, settings, if_fatal=lambda _: [FATAL])
    usable = [outcome for outcome in outcomes if not isinstance(outcome, str)]
    if not usable:
        raise LensviewError(f"no stamp is fit to learn a basis from ({outcomes[0]})")
    galaxies, images = zip(*usable, strict=True)
    if settings.recipe == "published":
        return workers.call(published_basis, images, typical_photon_noise(galaxies))
    return workers.call(build_basis, galaxies, settings.sizes)


def _clean(location: StampLocation, settings: Settings) -> tuple[CleanGalaxy, Floats | None] | str:
    """The cleaned galaxy, with its pixels if the recipe needs them; or the reason why it failed."""
    try:
        frame = make_frame(*read_pixels(location, settings.band))
        return clean_galaxy(frame), frame.image if settings.recipe == "published" else None
    except Exception as error:  # one odd stamp must not stop the rest
        return f"{location.id}: {error}"
