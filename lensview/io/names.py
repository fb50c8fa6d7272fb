"""What the names of files and extensions say about bands and kinds of plane."""

import re
from collections.abc import Sequence

_FITS_SUFFIX = re.compile(r"\.(fits|fit|fts)(\.(gz|fz|bz2))?$|\.fz$", re.IGNORECASE)
_ROLES = {
    "image": "sci science flux bgsub image img data",
    "rms": "rms err error sigma noise",
    "variance": "var variance",
    "weight": "weight wht invvar ivar",
    "mask": "mask dq flag flags",
    "other": "psf",
}
_ROLE_OF = {word: role for role, words in _ROLES.items() for word in words.split()}
_BEST_BANDS = ("vis", "r", "i", "f814w")


def stem(name: str) -> str | None:
    """The name less its FITS and compression suffixes; None if it has none."""
    match = _FITS_SUFFIX.search(name)
    return name[: match.start()] if match else None


def split_extension_name(name: str) -> tuple[str, str]:
    """The band and the role in a name such as ``NIR_Y_RMS``."""
    band, _, last = name.rpartition("_")
    if role := _ROLE_OF.get(last.lower()):
        return band, role
    return "" if name in ("PRIMARY", "COMPRESSED_IMAGE") else name, "image"


def default_band(bands: Sequence[str]) -> str:
    """The band in which a survey is usually deepest and sharpest."""
    short = [band.lower().rpartition("_")[2] for band in bands]
    return next((bands[short.index(best)] for best in _BEST_BANDS if best in short), bands[0])
