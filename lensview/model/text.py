"""Text that every file format can hold."""

import re
import unicodedata

import numpy as np

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_ESCAPED_BYTES = range(0xDC80, 0xDD00)  # how Python holds the bytes of a name that is not UTF-8


def storable(text: str) -> str:
    """The text, with each byte that is not UTF-8 spelt out, as in the file name ``caf%E9``."""

    def spelt(match: re.Match[str]) -> str:
        code = ord(match[0])
        return f"%{code & 0xFF:02X}" if code in _ESCAPED_BYTES else "\ufffd"

    return text if text.isprintable() else _UNSTORABLE.sub(spelt, text)


def grader_key(name: str) -> str:
    """The one spelling of a grader's name, whatever its letter case, spacing or Unicode form."""
    return unicodedata.normalize("NFC", " ".join(storable(name).lower().split()))


def decoded(values: np.ndarray) -> np.ndarray:
    """Bytes or strings as text. They are decoded in one piece, which is several times faster."""
    raw = values.tolist()
    if values.dtype.kind != "S":
        raw = [each if isinstance(each, bytes) else str(each).encode() for each in raw]
    return np.array(b"\0".join(raw).decode(errors="replace").split("\0")[: len(raw)], object)
