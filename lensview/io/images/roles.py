"""What each array in a file is: which band, and image or noise; and whether it is one object."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lensview.io.images import conventions
from lensview.io.images.arrays import Array
from lensview.io.images.fits_header import card
from lensview.io.images.names import is_psf, parse_name, word_beside_an_image
from lensview.model.reading import Reading

MOST_BANDS = 12  # a cube with more planes and no band names is a stack of objects
_SAME_PLACE_ARCSEC = 2  # cutouts of one object in several bands lie closer than this
_LARGEST_GUESSED_PX = 2048  # a larger array is too slow to read just to learn its role
_PSF_SUM_ERROR = 0.02  # a PSF is normalised to 1, less what its edges cut off


@dataclass(frozen=True, eq=False)
class Layer:
    array: Array
    band: str
    role: str
    is_said: bool  # whether a name, a card or the user gave its role


def layers_of(arrays: Sequence[Array], reading: Reading, file: str) -> list[Layer]:
    """Each array's band and role. A noise map or mask with no band belongs to the image before it."""
    said = _said_roles(arrays, reading, file)
    roles: list[str] = []
    last_image = None
    for array, role in zip(arrays, said, strict=True):
        roles.append(role or _guessed_role(array, last_image))
        last_image = array if roles[-1] == "image" else last_image
    bands = iter(
        _bands([array for array, role in zip(arrays, roles, strict=True) if role == "image"])
    )
    layers = []
    band = ""
    image_name = None
    for array, role, own in zip(arrays, roles, said, strict=True):
        if role == "image":
            band = next(bands)
            image_name = array.name
        named = array.name != image_name and _named_band(array, reading)
        layers.append(Layer(array, named or band, role, bool(own)))
    return layers


def _said_roles(arrays: Sequence[Array], reading: Reading, file: str) -> list[str]:
    """The role that the user, or else its name or header, gives to each array; "" for none."""
    roles = list(map(_marked_role, arrays))
    beside = list(map(_role_beside_an_image, arrays))
    has_image = any(a in ("", "image") and not b for a, b in zip(roles, beside, strict=True))
    for number, array in enumerate(arrays):
        name = array.name.lower()
        is_only_a_word = (word := word_beside_an_image(name)) and word[0] == name
        if has_image or (is_only_a_word and name != conventions.PICTURE_WORD):
            roles[number] = beside[number] or roles[number]
        roles[number] = reading.role_of(array.name, array.key) or roles[number]
    if roles and reading.role_of(file) == "image" and {"", "image"}.isdisjoint(roles):
        roles[0] = "image"
    return roles


def _marked_role(array: Array) -> str:
    """The role in its name or header. Any other overrules "image", which headers copy from the image."""
    header = array.header
    cards = [text for key in conventions.ROLE_CARDS if (text := card(header, key))]
    roles = [
        "psf" if is_psf(text) else parse_name(text).role
        for text in (array.name.replace("/", "_"), *cards)
    ]
    roles += [word[1] for word in map(word_beside_an_image, cards) if word and word[0] in cards]
    former = parse_name(card(header, conventions.FORMER_FILE_CARD))
    roles += [] if former.is_weak else [former.role]
    return next((role for role in roles if role not in ("", "image")), max(roles))


def _role_beside_an_image(array: Array) -> str:
    if card(array.header, "OBJECT") in conventions.GALFIT_PRODUCTS:
        return "other"
    for (key, value), role in conventions.ROLES_BY_CARD.items():
        if card(array.header, key) == value:
            return role
    word = word_beside_an_image(array.name.rpartition("/")[2])
    return word[1] if word and not is_psf(array.name) else ""


def _guessed_role(array: Array, last_image: Array | None) -> str:
    is_bare = not (array.name or card(array.header, "CTYPE1") or card(array.header, "FILTER"))
    if (
        last_image is None
        or not is_bare
        or len(array.shape) > 2
        or max(array.shape) > _LARGEST_GUESSED_PX
    ):
        return "image"
    pixels = array.read(())
    if array.shape != last_image.shape:
        return "psf" if abs(np.nansum(pixels) - 1) < _PSF_SUM_ERROR else "image"
    if np.nanmin(pixels) < 0 or np.nanmin(last_image.read(())) >= 0:
        return "image"
    return "mask" if pixels.dtype.kind in "biu" else "noise"


def _named_band(array: Array, reading: Reading | None = None) -> str:
    """The array's name without its role: NIR_Y for NIR_Y_RMS.

    For an array that is no image, give the `reading`; any word that made it so is then left out too.
    """
    name = array.name.replace("/", "_")
    if reading and (reading.rule_for(array.name, array.key) or word_beside_an_image(name)):
        return parse_name(name).band
    return parse_name(name, bands=False).rest


def _filter(array: Array) -> str:
    words = re.findall(r"[\w-]+", card(array.header, "BAND") or card(array.header, "FILTER"))
    return words[0] if words else ""


def _bands(images: Sequence[Array]) -> list[str]:
    named = [_named_band(array) for array in images]
    filters = [_filter(array) for array in images]
    if len(images) == 1:
        return [named[0] if parse_name(named[0]).band else filters[0]]
    by_word = all(parse_name(name).band for name in named)
    for names in (named, filters) if by_word else (filters, named):
        if all(names) and len(set(names)) == len(names):
            return names
    return [str(number) for number in range(1, len(images) + 1)]


def planes_are(images: Sequence[Layer], *, one_band: bool, has_peers: bool) -> tuple[str, bool]:
    """Whether several extensions, or the planes of a cube, are "bands" or "objects".

    Also says whether the file leaves no doubt. If it gives no hint at all, the answer is empty.
    `one_band` means that the file's name gives its band; `has_peers`, that there are many files.
    """
    arrays = [layer.array for layer in images]
    first = arrays[0]
    if len(first.shape) > 3:
        return "objects" if first.shape[0] > 1 or first.sky_at else "bands", True
    if len(first.shape) == 3:
        count = first.shape[0]
        if (
            count == 1
            or len(first.band_names) == count
            or (first.shape != first.stored_shape and count <= MOST_BANDS)
        ):
            return "bands", True
        if len(arrays) > 1 or (
            parse_name(images[0].band).band and not card(first.header, "CTYPE1")
        ):
            return "objects", False
    else:
        count = len(arrays)
        if count == 1 or all(parse_name(layer.band).band for layer in images):
            return "bands", True
    skies = [array.sky(None) for array in arrays[: MOST_BANDS + 1]]
    places = np.array(
        [
            sky.position(a.shape[-1] / 2, a.shape[-2] / 2)
            for sky, a in zip(skies, arrays, strict=False)
        ]
    )
    if count <= MOST_BANDS and np.isfinite(places).all():
        offsets = (
            ((places - places[0] + 180) % 360 - 180) * [np.cos(np.radians(places[0, 1])), 1] * 3600
        )
        reach = max(_SAME_PLACE_ARCSEC, 0.2 * min(first.shape[-2:]) * skies[0].pixel_arcsec)
        return "bands" if np.abs(offsets).max() < reach else "objects", False
    kinds = {(layer.is_said, "CTYPE1" in layer.array.header) for layer in images}
    if count <= MOST_BANDS and len(kinds) > 1:  # objects would be named and placed alike
        return "bands", False
    if count > MOST_BANDS or one_band or len({array.shape for array in arrays}) > 1:
        return "objects", False
    return "bands" if has_peers else "", False
