"""Look at a few objects' pixels, for planes whose role the user must be asked about."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

from lensview.io.images.bands import Band, Plane
from lensview.io.images.names import parse_name, without
from lensview.io.images.plane_names import middle_of, plane_names, summaries, words_of
from lensview.io.images.planes import bands_of, open_planes
from lensview.io.images.stamps import is_stretched
from lensview.model.arrays import Floats
from lensview.model.errors import BadStamp
from lensview.model.reading import PlaneSummary, UnclearRoles, whole_word
from lensview.model.stamp import Objects, StampLocation
from lensview.science.image.likeness import is_model_of, is_unlike_the_sky, share_of_galaxy

TILE_PX = 350  # few stamps are larger
_MOST_MASKED = 0.8  # of a galaxy; a mask that takes more has been misunderstood
_MOST_VOTES = 3  # pairs of stamps that are read for one word
_IMAGE_WORDS = ("sci", "image", "images", "img", "data")
_NO_BAND = "it is unclear whether {} is an image of the sky"
_REMOVES_GALAXY = (
    "the mask {} would remove the galaxy from most stamps. If it is 1 on good pixels, its role "
    "is valid; if it marks the sources, ignore"
)


class Doubts:
    """Collects what is doubtful in a sample. A doubt counts if most objects with that plane raise it."""

    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()
        self._raised: dict[tuple[str, str], list[StampLocation]] = defaultdict(list)

    def look_at(self, location: StampLocation, planes: Sequence[Plane]) -> None:
        names = dict(zip(planes, plane_names(planes), strict=True))
        self._seen.update(set(names.values()))
        found = _doubtful(list(bands_of(list(planes), location).values()), location)
        for name, cause in dict.fromkeys((names[plane], cause) for plane, cause in found):
            if not location.reading.role_of(name, name):
                self._raised[name, cause].append(location)

    def question(self, objects: Objects, rows: Sequence[int]) -> UnclearRoles | None:
        common = [key for key, each in self._raised.items() if 2 * len(each) > self._seen[key[0]]]
        if not common:
            return _doubtful_twin(objects, rows)
        cause = common[0][1]
        names = [name for name, own in common if own == cause]
        location = self._raised[common[0]][0]
        return UnclearRoles(
            f"in {location.id}, {cause.format(_listed(names))}", names, planes_to_show(location)
        )


def _listed(names: Sequence[str]) -> str:
    return " or ".join(f"extension {name}" if name.isdecimal() else name for name in names)


def planes_to_show(location: StampLocation) -> list[PlaneSummary]:
    with open_planes(location) as planes:
        return summaries(planes)


def _pixels(plane: Plane) -> Floats:
    return plane.expanded(plane.read(middle_of(plane)))


def _doubtful(bands: Sequence[Band], location: StampLocation) -> Iterator[tuple[Plane, str]]:
    for band in bands:
        image = band.image
        mask = band.mask
        noise = band.noise
        if mask:
            flagged = band.flagged(mask, middle_of(mask))
            is_tile = max(image.shape) > TILE_PX
            share = flagged.any() and share_of_galaxy(_pixels(image), flagged, is_tile=is_tile)
            if share > _MOST_MASKED:
                yield mask, _REMOVES_GALAXY
        if noise and not noise.is_said and is_model_of(_pixels(noise), _pixels(image)):
            yield noise, _NO_BAND
    first = bands[0].image
    images = [band.image for band in bands if band.image.file == first.file]
    unexplained = [p for p in images if not (p.is_said or parse_name(p.band).band)]
    if len(images) > 1 and unexplained and not _is_a_picture(bands[0], location):
        pixels = {plane: _pixels(plane) for plane in images}
        likeliest = max(images, key=lambda plane: (plane.is_said, bool((pixels[plane] < 0).any())))
        for plane in unexplained:
            # Its name is neither a band's nor like those of the others, or they would not be numbered.
            has_odd_name = plane.array.name and plane.band.isdecimal() and not plane.number
            if plane is not likeliest and (
                has_odd_name or is_unlike_the_sky(pixels[plane], pixels[likeliest])
            ):
                yield plane, _NO_BAND


def _is_a_picture(band: Band, location: StampLocation) -> bool:
    return is_stretched(band, band.image.read(middle_of(band.image)), location)


def _doubtful_twin(objects: Objects, rows: Sequence[int]) -> UnclearRoles | None:
    """A question about an object such as J1_foo, if there is also J1 and it is of another kind."""
    # The next row too, since evenly spaced ones can all be of one kind.
    names = [objects.ids[min(row + step, len(objects) - 1)] for row in rows for step in (0, 1)]
    words = [{word for word in words_of(name) if word.isalpha()} for name in names]
    common = set.intersection(*words) if words else set()
    usual = {"", *_IMAGE_WORDS}.union(*words)
    twins: dict[str, list[tuple[str, str]]] = {}  # ids and words, by the id of a possible twin
    for name, own in zip(names, words, strict=True):
        for word in sorted(own - common - set(_IMAGE_WORDS)):
            match = whole_word(re.escape(word)).search(name)
            if match and not objects.reading.role_of(word):
                others = (name[: match.start(1)] + w + name[match.end() :] for w in usual - own)
                for twin in (without(name, match), *others):
                    twins.setdefault(twin, []).append((name, word))
    rows_of = objects.rows_named({*twins, *names}) if twins else {}
    votes: dict[str, list[list[PlaneSummary] | None]] = defaultdict(list)
    pairs = {(twin, *each) for twin in twins.keys() & rows_of.keys() for each in twins[twin]}
    shown = cache(lambda name: planes_to_show(objects[rows_of[name]]))
    for twin, name, word in sorted(pairs):
        if len(votes[word]) >= _MOST_VOTES:
            continue
        with suppress(BadStamp):
            theirs, ours = shown(twin), shown(name)
            is_odd = ours[0].pixels.shape == theirs[0].pixels.shape and is_unlike_the_sky(
                ours[0].pixels, theirs[0].pixels
            )
            votes[word].append([*theirs, replace(ours[0], name=word)] if is_odd else None)
    for word, found in votes.items():
        if 2 * len(odd := list(filter(None, found))) > len(found):
            return UnclearRoles(_NO_BAND.format(f"what is named with {word}"), [word], odd[0])
    return None
