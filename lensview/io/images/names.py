"""What the names of files, folders and extensions say about bands and kinds of plane."""

import re
from functools import lru_cache
from typing import NamedTuple

from lensview.io.images import conventions
from lensview.model.reading import whole_word

_ROLE_OF, _ROLE_BESIDE = (
    {word: role for role, words in table.items() for word in words.split()}
    for table in (conventions.ROLE_WORDS, conventions.WORDS_BESIDE_AN_IMAGE)
)
_WEAK_WORDS = set(conventions.WEAK_WORDS.split())
_INSTRUMENT = r"(?:nir|nisp|des|decam|hsc|megacam|cfis|sdss|ps1|panstarrs|lsst|omegacam|band)"
_FILTER = r"[ugrizyjhkbv]|ks|vis|f\d{3}(?:[wmn]|lp)|w[1-4]|(?<=band)\d|(?<=band_)\d"
_BAND = rf"(?:{_INSTRUMENT}[_-]?)?(?:{_FILTER})(?:[_-]?band)?"
_ROLE = "(?:noise|weight|rms|sigma|mask)[_-]map|" + "|".join(
    sorted(_ROLE_OF, key=len, reverse=True)
)
_BAND_WORD, _ROLE_WORD = (
    re.compile(rf"(?:^|[_. -])({word})(?=[_. -]|$)", re.IGNORECASE) for word in (_BAND, _ROLE)
)
_WORD_BESIDE = whole_word(
    "|".join(word.replace("_", "[_ -]") for word in sorted(_ROLE_BESIDE, key=len, reverse=True))
)
_SEPARATOR, _ONES = re.compile(r"[_. -]"), str.maketrans("023456789", "1" * 9)


class Name(NamedTuple):
    rest: str
    band: str = ""
    role: str = ""  # empty if the name does not say
    is_weak: bool = False


@lru_cache(maxsize=4096)
def _may_mean_something(word: str) -> bool:
    """A quick test of whether a word could be a band or a role. Its digits must be replaced by 1."""
    return bool(_BAND_WORD.match(word) or _ROLE_WORD.match(word))


@lru_cache(maxsize=256)
def parse_name(name: str, *, bands: bool = True) -> Name:
    """Take the last band word and the last role word out of a name such as ``J12_g_rms``."""
    if not any(map(_may_mean_something, _SEPARATOR.split(name.translate(_ONES)))):
        return Name(name)
    band = role = word = ""
    while matches := list(_ROLE_WORD.finditer(name)):
        found = re.sub(r"[_-]map", "", matches[-1][1].lower())
        if role in ("", "image"):  # as in x_sci_rms, or x_psf_image
            word = found
            role = _ROLE_OF[found]
        name = without(name, matches[-1])
    if bands and name != "b" and (matches := list(_BAND_WORD.finditer(name))):
        band = re.sub(r"(?i)^band[_-]?|[_-]?band$", "", matches[-1][1])
        name = without(name, matches[-1])
    return Name(name, band, role, word in _WEAK_WORDS)


def without(name: str, match: re.Match[str]) -> str:
    """The name less a matched word and one separator."""
    return name[: match.start()] + name[match.end() + (match.start() == 0) :]


@lru_cache(maxsize=256)
def word_beside_an_image(name: str) -> tuple[str, str] | None:
    """A word such as "model" in the name, and the role that it gives beside an image."""
    match = _WORD_BESIDE.search(name)
    return (match[1], _ROLE_BESIDE[re.sub("[ -]", "_", match[1].lower())]) if match else None


def product_name(name: str) -> Name | None:
    """What the name of a survey's own file says, if it is one."""
    for product in conventions.PRODUCTS:
        if match := product.pattern.fullmatch(name):
            band = (match["band"] or "").replace("-", "_")
            role = product.roles.get(match["kind"] or "", "other")
            return Name(match.expand(product.name), band, role)
    return None


def is_psf(name: str) -> bool:
    """Whether the name of a path, dataset or extension says that it is a PSF."""
    return bool(whole_word("psfs?|psfimage|psfmodel").search(name))
