"""Gather files, or HDF5 datasets, into objects by their names alone."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from lensview.io.images.locator import Part
from lensview.io.images.names import Name, parse_name, product_name, without, word_beside_an_image
from lensview.io.images.readers import stem
from lensview.model.reading import Reading, whole_word

_LETTER_SERIES = re.compile(r"(.*[_. -]|)[acdef]", re.IGNORECASE)


@dataclass
class Group:
    name: str
    folder: str
    members: list[Part] = field(default_factory=list)


class _File(NamedTuple):
    slot: tuple[str, str]  # its folder and name without bands and roles, which one object shares
    part: Part
    base: str  # its name without suffixes
    is_weak: bool
    is_adopted: bool = False  # by the image whose name it has, but for a word such as "model"


def group_by_name(
    paths: Sequence[str], fallback_name: str, reading: Reading
) -> tuple[list[Group], list[str]]:
    """The objects among paths that use "/", and the paths that belong to no image."""
    slots: dict[tuple[str, str], list[_File]] = defaultdict(list)
    for file in _files(paths, reading):
        slots[file.slot].append(file)
    shared = (slot for slot in slots.values() if len(slot) > 1)
    has_bands = any(len({f.part.band for f in slot if f.part.band}) > 1 for slot in shared)
    groups = []
    aside = []
    for (folder, rest), slot in slots.items():
        first = slot[0]
        if len(slot) == 1 and rest and not (first.part.band or first.part.role):  # the usual case
            groups.append(Group(first.base, folder, [first.part]))
            continue
        images = [file for file in slot if file.part.is_image]
        extras = [file.part for file in slot if not file.part.is_image]
        if not images:
            groups += [Group(f.base, folder, [Part(f.part.path)]) for f in slot if f.is_weak]
            aside += [file.part.path for file in slot if not file.is_weak]
        elif len({file.part.band.lower() for file in images}) < len(images):  # a.fits, a.fits.gz
            # Of two maps for two visits, the names do not say which is whose.
            kinds = Counter(kind[:2] for kind in {(f.part.band, f.part.role, f.base) for f in slot})
            aside += [extra.path for extra in extras if kinds[extra.band, extra.role] > 1]
            sure = [extra for extra in extras if kinds[extra.band, extra.role] == 1]
            groups += [
                Group(f.base, folder, [f.part, *(e for e in sure if e.band == f.part.band)])
                for f in images
            ]
        else:
            # img_7 beside psf_7 is img_7, but J7_sci beside J7_rms is J7.
            image = images[0]
            is_whole = sum(not (file.is_adopted and rest) for file in slot) == 1 or (
                len(images) == 1 and rest and image.base.endswith(rest)
            )
            is_alone = is_whole and not (has_bands and image.part.band)
            name = image.base if is_alone and (rest or not folder) else rest
            if not name:
                folder, _, name = folder.rpartition("/")
            groups.append(Group(name or fallback_name, folder, [f.part for f in images] + extras))
    _tell_apart(groups)
    return groups, aside


def _files(paths: Sequence[str], reading: Reading) -> list[_File]:
    split = [path.rpartition("/") for path in paths]
    places = [(folder, stem(name) or name) for folder, _, name in split]
    # In lens_a, lens_b, ... lens_g, the g is no band.
    series = {(folder, m[1]) for folder, base in places if (m := _LETTER_SERIES.fullmatch(base))}

    def parsed(path: str, folder: str, base: str) -> _File:
        place = _parse_folder(folder)
        name = product_name(base) or parse_name(base, bands=(folder, base[:-1]) not in series)
        role = name.role if place.role in ("", "image") else place.role
        part = Part(path, name.band or place.band, role)
        return _File((place.rest, name.rest), part, base, name.is_weak or place.is_weak)

    files = [parsed(path, *place) for path, place in zip(paths, places, strict=True)]
    image_slots = {file.slot for file in files if file.part.is_image}
    # By their names less one word: J1_bar, for a J1_foo whose role the user has stated.
    cousins = defaultdict(set)
    for folder, rest in image_slots if reading.roles else ():
        if reading.role_of(f"{folder}/{rest}") in ("", "image"):
            for word in filter(str.isalpha, re.split(r"[_. -]", rest)):
                cousins[folder, _less(rest, word)].add((folder, rest))
    for number, (file, (folder, base)) in enumerate(zip(files, places, strict=True)):
        stated = reading.rule_for(f"{folder}/{base}") if reading.roles else None
        if not (rule := stated or word_beside_an_image(base) or word_beside_an_image(folder)):
            continue
        word, role = rule
        bare = parsed(file.part.path, _less(folder, word), _less(base, word))
        if stated and bare.slot not in image_slots and len(cousins[bare.slot]) == 1:
            bare = bare._replace(slot=next(iter(cousins[bare.slot])))
        if role != "image" and bare.slot in image_slots and bare.slot != file.slot:
            files[number] = _File(bare.slot, bare.part._replace(role=role), base, False, True)
        elif stated:
            files[number] = _File(file.slot, file.part._replace(role=role), base, False)
    return files


def _less(name: str, word: str) -> str:
    match = whole_word(re.escape(word)).search(name)
    return without(name, match) if match else name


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
