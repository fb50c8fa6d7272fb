"""Join the bands of the HSC cutout service, whose file names do not say which belong together."""

from contextlib import suppress
from pathlib import Path

from lensview.io.images.arrays import explaining_errors
from lensview.io.images.conventions import HSC_CUTOUT
from lensview.io.images.grouping import Group
from lensview.io.images.readers import open_container, stem
from lensview.model.errors import BadStamp

_PLACE_CARDS = ("CRVAL1", "CRVAL2", "CRPIX1", "CRPIX2")


def join_hsc_bands(groups: list[Group], root: Path) -> list[Group]:
    """The groups, with cutouts of one place as one. It takes the lowest of their numbers."""
    names = {
        number: match
        for number, group in enumerate(groups)
        if group.name[:1].isdigit() or group.folder
        if (match := HSC_CUTOUT.fullmatch(stem(group.members[0].path.rpartition("/")[2]) or ""))
    }
    bands = {n: (match["band"] or "").lower() or match["narrow"] for n, match in names.items()}
    if len(set(bands.values())) < 2:
        return groups
    firsts: dict[tuple[object, ...], int] = {}
    joined = set()
    for number in sorted(names, key=lambda n: int(names[n][1].partition("-")[0])):
        group = groups[number]
        group.members = [part._replace(band=bands[number]) for part in group.members]
        if not (place := _place(root / group.members[0].path)):
            continue
        first = firsts.setdefault(place, number)
        if bands[number] not in {part.band for part in groups[first].members}:
            groups[first].members += group.members
            groups[first].name = names[first].expand(r"\1\4")
            joined.add(number)
    return [group for number, group in enumerate(groups) if number not in joined]


def _place(path: Path) -> tuple[object, ...]:
    """What cutouts of one place share: all bands of a tract have one pixel grid."""
    with suppress(BadStamp), explaining_errors(), open_container(path) as container:
        image = container.arrays[0]
        return (*image.shape, *(image.header[key] for key in _PLACE_CARDS))
    return ()
