"""Learn a PCA basis from a survey's galaxies."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from lensview.io.atomic import WriteError, write_bytes
from lensview.io.images.stamps import read_pixels
from lensview.io.workspace.basis_file import is_basis_file, load_basis, save_basis
from lensview.model.arrays import Floats, Ints
from lensview.model.basis import Basis
from lensview.model.errors import LensviewError, NoBasis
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
from lensview.workflows.survey.survey import Survey, open_survey

TRAINING_STAMPS = 600  # each costs time before the first score
_GROWTH = 2  # times as many stamps give a clearly better basis
_BASIS_VERSION = 2  # raise it when the same stamps would give another basis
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

    The workspace, or else `cache`, keeps the basis. It is learnt again only after `forget_basis`,
    or once there are twice as many stamps to learn from.
    """
    if workers is None:
        with Workers() as own:
            return learn_basis(survey, own, stamps=stamps, cache=cache)
    survey.check_analysable()
    folder = _folder(survey, cache)
    basis = stored_basis(survey, stamps, cache)
    if basis is None:
        training = _training_stamps(survey, stamps)
        basis = _learn(training, survey, workers)
        if folder:
            with suppress(WriteError):
                pointer = _pointer(survey, folder, stamps)
                write_bytes(pointer, f"{basis.name} {len(training)}".encode(), durable=False)
    if folder:
        keep_basis(basis, folder)
    return basis


def basis_for_scoring(survey: Survey, workers: Workers, cache: Path | None = None) -> Basis | None:
    """None for pictures, which are scored without one."""
    description = survey.description
    is_pictures = description.is_stretched and not description.doubt
    return None if is_pictures else learn_basis(survey, workers, cache=cache)


def choose_basis(survey: Survey, rows: Ints, workers: Workers) -> Basis:
    """Have the workspace use a basis of these objects, or of a sample of them, however it grows."""
    assert survey.workspace and not survey.settings.basis_from
    chosen = [survey.objects[row] for row in _sample(np.sort(rows), _wanted(survey.settings, None))]
    basis = _learn(chosen, survey, workers)
    folder = survey.workspace.bases
    save_basis(basis, folder / f"{basis.name}.h5")
    write_bytes(_pointer(survey, folder, None), f"{basis.name} inf".encode())
    return basis


def _usual_band(survey: Survey) -> str:
    """Where objects have several bands, one that lacks the usual band is left out of the basis."""
    description = survey.description
    return description.band if len(description.bands) > 1 else ""


def forget_basis(survey: Survey) -> None:
    """Have the workspace learn its basis again. The old one stays, for the labels that name it."""
    if survey.workspace and not _saved_basis(survey):
        pointer = _pointer(survey, survey.workspace.bases, None)
        try:
            pointer.unlink(missing_ok=True)
        except OSError as error:
            raise WriteError(pointer, error) from error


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


def stored_basis(
    survey: Survey, stamps: int | None = None, cache: Path | None = None
) -> Basis | None:
    """The basis that `learn_basis` would give, if it is on the disk already."""
    if saved := _saved_basis(survey):
        return load_basis(saved)
    if folder := _folder(survey, cache):
        with suppress(OSError, ValueError, LensviewError):
            name, count = _pointer(survey, folder, stamps).read_text().split()
            available = min(len(survey.registry.objects), _wanted(survey.settings, stamps))
            if survey.settings.basis_from or available < _GROWTH * float(count):
                return load_basis(folder / f"{name}.h5")
    return None


def _folder(survey: Survey, cache: Path | None) -> Path | None:
    return survey.workspace.bases if survey.workspace else cache


def _saved_basis(survey: Survey) -> Path | None:
    paths = [Path(path) for path in survey.settings.basis_from]
    return paths[0] if len(paths) == 1 and is_basis_file(paths[0]) else None


def _wanted(settings: Settings, stamps: int | None) -> int:
    usual = _PUBLISHED_TRAINING_STAMPS if settings.recipe == "published" else TRAINING_STAMPS
    return stamps or usual


def _training_stamps(survey: Survey, stamps: int | None) -> list[StampLocation]:
    settings = survey.settings
    if settings.basis_from:
        survey = open_survey(settings.basis_from, **asdict(settings.reading), beside=False)
    return sample_of(survey.registry.objects, _wanted(settings, stamps))


def _pointer(survey: Survey, folder: Path, stamps: int | None) -> Path:
    """A file that names the basis in use for these settings, and says how many stamps it had."""
    settings = survey.settings
    key = [_BASIS_VERSION, settings.band, settings.recipe, settings.sizes, stamps]
    key += [settings.roles, settings.pixels]
    if settings.basis_from or not survey.workspace:  # then it is the basis of just these files
        key += [location.signature for location in _training_stamps(survey, stamps)]
    return folder / f"{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}.in-use"


def sample_of(objects: Objects, most: int) -> list[StampLocation]:
    """All the objects, or a random choice of them that is the same every time."""
    return [objects[row] for row in _sample(np.arange(len(objects)), most)]


def _sample(rows: Ints, most: int) -> list[int]:
    chosen = np.random.default_rng(0).choice(len(rows), min(most, len(rows)), replace=False)
    return list(rows[np.sort(chosen)].tolist())


def _learn(locations: Sequence[StampLocation], survey: Survey, workers: Workers) -> Basis:
    band = survey.settings.band or ("" if survey.settings.basis_from else _usual_band(survey))
    settings = replace(survey.settings, band=band)
    stage = "Learning the basis"
    outcomes = workers.each(stage, _clean, locations, settings, if_fatal=lambda _: [FATAL])
    usable = [outcome for outcome in outcomes if not isinstance(outcome, str)]
    if not usable:
        raise NoBasis(f"no stamp is fit to learn a basis from ({outcomes[0]})")
    keys, galaxies, images = zip(*usable, strict=True)
    if settings.recipe == "published":
        basis = workers.call(published_basis, images, typical_photon_noise(galaxies))
    else:
        basis = workers.call(build_basis, galaxies, settings.sizes)
    return replace(basis, members=dict(keys))


def _clean(
    location: StampLocation, settings: Settings
) -> tuple[tuple[str, str], CleanGalaxy, Floats | None] | str:
    """Its key, the cleaned galaxy, and its pixels if the recipe needs them; or why it failed."""
    try:
        stamp = read_pixels(location, settings.band)
        frame = make_frame(stamp.image, stamp.rms)
        pixels = frame.image if settings.recipe == "published" else None
        return (stamp.id, stamp.fingerprint), clean_galaxy(frame), pixels
    except Exception as error:  # one odd stamp must not stop the rest
        return f"{location.id}: {error}"
