"""Gather files, or HDF5 datasets, into objects by their names alone."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from lensview.io.images.locator import Part
from lensview.io.images.names import Name, parse_name
from lensview.io.images.readers import stem

_LETTER_SERIES = re.compile(r"(.*[_. -]|)[acdef]", re.IGNORECASE)


@dataclass
class Group:
    name: str
    folder: str
    members: list[Part] = field(default_factory=list)


def group_by_name(paths: Sequence[str], fallback_name: str) -> tuple[list[Group], list[str]]:
    """The objects among paths that use "/", and the paths that are only a PSF, weight or mask."""
    split = [path.rpartition("/") for path in paths]
    stems = [stem(name) or name for _, _, name in split]
    # In lens_a, lens_b, ... lens_g, the g is no band.
    series = {
        (folder, match[1])
        for (folder, _, _), match in zip(split, map(_LETTER_SERIES.fullmatch, stems), strict=True)
        if match
    }
    slots: dict[tuple[str, str], list[tuple[Part, str, bool]]] = defaultdict(list)
    for path, (folder, _, _), base in zip(paths, split, stems, strict=True):
        place = _parse_folder(folder)
        name = parse_name(base, bands=(folder, base[:-1]) not in series)
        role = name.role if place.role in ("", "image") else place.role
        member = Part(path, name.band or place.band, role)
        slots[place.rest, name.rest].append((member, base, name.is_weak or place.is_weak))

    shared = (slot for slot in slots.values() if len(slot) > 1)
    has_bands = any(len({m.band for m, _, _ in slot if m.band}) > 1 for slot in shared)
    groups = []
    aside = []
    for (folder, rest), slot in slots.items():
        first, base, _ = slot[0]
        if (
            len(slot) == 1 and rest and not (first.band or first.role)
        ):  # the usual case, done quickly
            groups.append(Group(base, folder, [first]))
            continue
        images = [(m, base) for m, base, _ in slot if m.role in ("", "image")]
        extras = [m for m, _, _ in slot if m.role not in ("", "image")]
        if not images:
            groups += [Group(base, folder, [Part(m.path)]) for m, base, weak in slot if weak]
            aside += [m.path for m, _, weak in slot if not weak]
        elif len({m.band.lower() for m, _ in images}) < len(images):  # as a.fits and a.fits.gz
            groups += [
                Group(base, folder, [m, *(e for e in extras if e.band == m.band)])
                for m, base in images
            ]
        else:
            # img_7 beside psf_7 is img_7, but J7_sci beside J7_rms is J7.
            is_whole = len(slot) == 1 or (len(images) == 1 and rest and images[0][1].endswith(rest))
            is_alone = is_whole and not (has_bands and images[0][0].band)
            name_of_object = images[0][1] if is_alone and (rest or not folder) else rest
            if not name_of_object:
                folder, _, name_of_object = folder.rpartition("/")
            groups.append(
                Group(name_of_object or fallback_name, folder, [m for m, _ in images] + extras)
            )
    _tell_apart(groups)
    return groups, aside


@lru_cache(maxsize=256)
def _parse_folder(folder: str) -> Name:
    """Take out the folders of a path that only name a band or a role, such as VIS/ or weights/."""
    rest = []
    band = ""
    role = ""
    is_weak = False
    for part in folder.split("/") if folder else ():
        name = parse_name(part)
        if name.rest:
            rest.append(part)
        else:
            band = name.band or band
            role = name.role or role
            is_weak = name.is_weak
    return Name("/".join(rest), band, role, is_weak)


def _tell_apart(groups: list[Group]) -> None:
    """Add the folder's name to names that repeat. With a folder per object, use that name alone."""
    counts = Counter(group.name for group in groups)
    for group in groups:
        if counts[group.name] > 1 and group.folder:
            folder = group.folder.replace("/", "_")
            group.name = (
                folder if len(counts) == 1 and len(groups) > 2 else f"{folder}_{group.name}"
            )
